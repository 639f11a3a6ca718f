package skills_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func summary(c skills.Change) string {
	return fmt.Sprint(Names(c.Added), Names(c.Updated), Names(c.Removed))
}

func TestReload(t *testing.T) {
	r, dir := Registry(t, at(nil, "a", "b", "c"))
	view := r.Filter(func(info skills.Info) bool { return info.Name != "b" && !info.ManualOnly })
	Equal(t, Must(r.Reload(t.Context())).Empty(), true)
	Write(t, dir, at(Files{"a/SKILL.md": Skill("a") + "More.", "b/SKILL.md": Skill("b") + "More.", "c/SKILL.md": Skill("c", manual)}, "d"))
	Equal(t, summary(Must(view.Reload(t.Context()))), "[d] [a] [c]")
	Equal(t, Names(r.List()), []string{"a", "b", "c", "d"})

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	OK(t, os.RemoveAll(dir+"/d"))
	if _, err := r.Reload(ctx); !errors.Is(err, context.Canceled) || len(r.List()) != 4 {
		t.Errorf("a cancelled reload gave %v and left %v", err, Names(r.List()))
	}
}

func TestReloadSeesALinkInAnEmptyAgentsFolder(t *testing.T) {
	dir := Tree(t, at(Files{"a/agents/other": "", "policy": "policy: {allow_implicit_invocation: false}"}, "a"))
	time.Sleep(50 * time.Millisecond) // a file that is any fresher is read again whatever its stamps say
	r := Load(t, skills.Dir(dir))
	Write(t, dir, Files{"a/agents/openai.yaml": "-> ../../policy"})
	Equal(t, summary(Must(r.Reload(t.Context()))), "[] [a] []")
}

// memory returns an FS root whose files can be set while it is read, on the simulated clock.
func memory() (spy *spyFS, set func(name, content string)) {
	var current atomic.Pointer[fstest.MapFS]
	current.Store(&fstest.MapFS{})
	spy = &spyFS{FS: opener(func(name string) (fs.File, error) { return current.Load().Open(name) })}
	return spy, func(name, content string) {
		next := fstest.MapFS{name: {Data: []byte(content), ModTime: time.Now()}}
		for name, file := range *current.Load() {
			if next[name] == nil {
				next[name] = file
			}
		}
		current.Store(&next)
	}
}

type opener func(string) (fs.File, error)

func (o opener) Open(name string) (fs.File, error) { return o(name) }

func TestReloadReadsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, set := memory()
		set("a/SKILL.md", Skill("a"))
		set("b/SKILL.md", Skill("b"))
		r := Load(t, skills.FS(spy))
		set("b/SKILL.md", strings.Replace(Skill("b"), "About", "Again", 1)) // the same size, in the same tick
		time.Sleep(time.Minute)
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [b] []")
		spy.take()
		set("a/SKILL.md", Skill("a")+strings.Repeat("x", 10))
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [a] []")
		Equal(t, spy.take(), map[string]int{"a/SKILL.md": len(Skill("a")) + 10})
	})
}

func TestSkillSavedWhileItIsReadIsReadAgain(t *testing.T) {
	before := Skill("kite", "metadata: {openclaw: {requires: {bins: [wind]}}}")
	dir := Tree(t, Files{"kite/SKILL.md": before})
	// Discovery asks the host about a program after it has read the header, and before it closes the file.
	save := sync.OnceFunc(func() { Write(t, dir, Files{"kite/SKILL.md": strings.Replace(before, "About", "All about", 1)}) })
	host := skills.Host{HasProgram: func(string) bool { save(); return true }}
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, HideUnmet: true, Host: host}))

	Contains(t, r.List()[0].Description, "All about")
	Equal(t, Names(Must(r.Reload(t.Context())).Updated), nil)
}

func TestHalfWrittenSkillIsKeptForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, set := memory()
		set("a/SKILL.md", Skill("a", manual))
		r := Load(t, skills.FS(spy))
		set("a/SKILL.md", "---\nname: a\ndescription: Ab")
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [] []")
		Equal(t, codes(r.Diagnostics()), skills.CodeHeld)
		time.Sleep(time.Second)
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [a] []")
		Equal(t, codes(r.Diagnostics()), skills.CodeUnclosedHeader)
	})
}

func TestPollingBacksOffAndSaysSoOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, set := memory()
		long := Skill("a") + strings.Repeat("x", 20_000)
		set("a/SKILL.md", long)
		var log bytes.Buffer
		var scans atomic.Int32
		spy.before = func(name string) error {
			if name == "a/agents" {
				scans.Add(1)
			}
			return nil
		}
		opts := skills.Options{Roots: []skills.Root{skills.FS(spy)}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		w := startWatch(Must(skills.New(t.Context(), opts)), opts)
		time.Sleep(time.Minute)
		if n := scans.Load(); n > 40 {
			t.Errorf("%d scans in an idle minute", n)
		}
		Equal(t, codes(w.Diagnostics()), "polling")

		set("a/SKILL.md", long) // only its time changes
		time.Sleep(3 * time.Second)
		Equal(t, w.take(), nil)
		set("a/SKILL.md", long[:len(long)-1]+"y")
		time.Sleep(3 * time.Second)
		Equal(t, w.take(), []string{"~a"})
		w.stop()
		Equal(t, strings.Count(log.String(), "\n"), 1)
		Equal(t, codes(w.Diagnostics()), "")
	})
}

func TestWatchersShareReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, set := memory()
		opts := skills.Options{Roots: []skills.Root{skills.FS(spy)}, PollInterval: time.Hour}
		r := Must(skills.New(t.Context(), opts))
		ctx, cancel := context.WithCancel(t.Context())
		release := make(chan struct{})
		var slow []string
		go func() {
			OK(t, r.Watch(ctx, func(c skills.Change) {
				Must(r.Reload(ctx)) // re-entrant
				<-release
				slow = append(slow, summary(c))
			}))
		}()
		synctest.Wait()
		view := startWatch(r.Filter(func(info skills.Info) bool { return info.Name != "b" }), opts)
		defer view.stop()
		for _, name := range []string{"a", "b", "c"} {
			synctest.Wait()
			set(name+"/SKILL.md", Skill(name))
			Must(r.Reload(ctx))
		}
		close(release)
		synctest.Wait()
		Equal(t, slow, []string{"[a] [] []", "[b c] [] []"})
		Equal(t, view.take(), []string{"+a", "+c"})

		cancel() // the other Watch takes over
		synctest.Wait()
		set("d/SKILL.md", Skill("d"))
		time.Sleep(2 * time.Hour)
		Equal(t, view.take(), []string{"+d"})
	})
}

func TestWatchFollowsInstalledPlugins(t *testing.T) {
	bothWays(t, func(t *testing.T, poll time.Duration) {
		enabled := Files{".claude/settings.json": `{"enabledPlugins": {"p@m": true}}`}
		dir := Tree(t, at(enabled, "cache/1/skills/old", "cache/2/skills/new"))
		Home(t, dir)
		opts := skills.Options{Roots: skills.StandardRoots(""), PollInterval: poll}
		w := startWatch(Must(skills.New(t.Context(), opts)), opts)
		defer w.stop()
		const record = ".claude/plugins/installed_plugins.json"
		for _, step := range []struct{ file, content, names string }{
			{record, `{"plugins": {"p@m": [{"installPath": "$DIR/cache/1"}]}}`, "[p:old]"},
			{record, `{"plugins": {"p@m": [{"installPath": "$DIR/cache/2"}]}}`, "[p:new]"},
			{".claude/settings.json", `{"enabledPlugins": {"p@m": false}}`, "[]"},
		} {
			Write(t, dir, Files{step.file: step.content})
			Eventually(t, func() string { return cmp.Diff(step.names, fmt.Sprint(Names(w.List()))) })
		}
	})
}

func TestWatchSeesChangesAmidOtherWrites(t *testing.T) {
	r, dir := Registry(t, at(nil, "busy"))
	w := startWatch(r, skills.Options{})
	defer w.stop()
	var wg sync.WaitGroup
	var done atomic.Bool
	defer wg.Wait()
	defer done.Store(true)
	wg.Go(func() {
		for !done.Load() {
			Must(0, os.WriteFile(dir+"/log", []byte("x"), 0o644))
		}
	})
	for _, name := range []string{"a", "b"} {
		Write(t, dir, at(nil, name))
		Eventually(t, func() string { return cmp.Diff(name, r.List()[len(r.List())/3].Name) })
	}
}

func TestWatchLeavesNothing(t *testing.T) {
	r, dir := Registry(t, at(nil, "a"))
	held := func() (goroutines, descriptors int) {
		if runtime.GOOS == "windows" { // it has no /dev/fd, and under Wine that is Wine's own
			return runtime.NumGoroutine(), 0
		}
		open, _ := os.ReadDir("/dev/fd")
		return runtime.NumGoroutine(), len(open)
	}
	goroutines, descriptors := held()
	for i := range 5 {
		w := startWatch(r, skills.Options{})
		Write(t, dir, at(nil, fmt.Sprint("n", i)))
		Eventually(t, func() string { return cmp.Diff(i+2, len(r.List())) })
		w.stop()
	}
	Eventually(t, func() string {
		if g, d := held(); g > goroutines || d > descriptors { // the first count may have had some that were ending
			return fmt.Sprintf("%d more goroutines, %d more descriptors", g-goroutines, d-descriptors)
		}
		return ""
	})
}

// An edit through a hard link sends no event, so it shows only once everything is compared.
func TestWatchReadsOnlyWhatEventsName(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere, more changes lead to the whole comparison")
	}
	dir := Tree(t, at(Files{"s/link": "-> ../away/link"}, "s/a", "s/m", "s/unseen", "s/deep/x", "away/link", "away/moved"))
	OK(t, os.Link(dir+"/s/unseen/SKILL.md", dir+"/hard"))
	opts := skills.Options{Roots: []skills.Root{skills.Dir(dir + "/s")}}
	w := startWatch(Must(skills.New(t.Context(), opts)), opts)
	defer w.stop()
	expect := func(want ...string) {
		t.Helper()
		var got []string
		Eventually(t, func() string {
			got = append(got, w.take()...)
			slices.Sort(got)
			return cmp.Diff(want, slices.Compact(got))
		})
	}
	edit := func(path, text string) { OK(t, os.WriteFile(dir+"/"+path, []byte(text), 0o644)) }
	for _, text := range []string{"Once.", "Twice."} { // the second comes after the watcher's first scan
		edit("s/a/SKILL.md", Skill("a")+text)
		expect("~a")
	}
	edit("hard", Skill("unseen")+"More.")

	edit("s/a/SKILL.md", Skill("a")+"In place.")
	expect("~a")
	edit("s/m/.tmp", Skill("m")+"Renamed over.")
	OK(t, os.Rename(dir+"/s/m/.tmp", dir+"/s/m/SKILL.md"))
	expect("~m")
	edit("away/link/SKILL.md", Skill("link")+"Behind a link.")
	expect("~link")
	Write(t, dir, Files{"s/m/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"})
	expect("~m")
	edit("s/m/agents/openai.yaml", "policy: {allow_implicit_invocation: true}")
	expect("~m")
	OK(t, os.Rename(dir+"/away/moved", dir+"/s/deep/moved"))
	expect("+moved")
	OK(t, os.Rename(dir+"/s/deep/moved", dir+"/away/moved"))
	expect("-moved")
	OK(t, os.Rename(dir+"/away/moved", dir+"/s/moved"))
	expect("+moved")
	edit("s/moved/SKILL.md", Skill("moved")+"Its watch has followed it.")
	expect("~moved")
	OK(t, os.Rename(dir+"/s/a", dir+"/away/a"))
	expect("-a")

	OK(t, os.Mkdir(dir+"/s/category", 0o755))
	expect("~unseen")
	Eventually(t, w.differs)
}

var (
	operations = flag.Int("operations", 1500, "file operations in TestRandomChanges")
	changeSeed = flag.Uint64("change-seed", 5, "the seed of TestRandomChanges")
)

// A shuffler changes files at random. An operation fails if what it needs is not there, which is as good as any other.
type shuffler struct {
	*rand.Rand
	dir string
}

func newShuffler(t *testing.T) shuffler {
	return shuffler{rand.New(rand.NewPCG(*changeSeed, 6)), Tree(t, nil)}
}

func (s shuffler) roots() []skills.Root {
	return []skills.Root{skills.Dir(s.dir + "/p/one"), skills.Dir(s.dir + "/two")}
}

func (s shuffler) pick(from ...string) string { return from[s.IntN(len(from))] }

func (s shuffler) content() []byte {
	name := s.pick("a", "b", "c", "d", "e", "f", "one:a", "two:b")
	return []byte(Skill(name, "when_to_use: "+s.pick("rain", "wind", "snow: or hail")))
}

// anything also changes categories, links and the roots themselves.
func (s shuffler) anything() {
	folder := func() string {
		return filepath.Join(s.dir, s.pick("p/one", "p/one", "two", "away"), s.pick("", "", "x", "x/y"), s.pick("a", "b", "c", "d", "x"))
	}
	switch at := folder(); s.IntN(20) {
	default:
		_ = errors.Join(os.MkdirAll(at, 0o755), os.WriteFile(at+"/SKILL.md", s.content(), 0o644))
	case 0, 1, 2:
		_ = errors.Join(os.WriteFile(at+"/.tmp", s.content(), 0o644), os.Rename(at+"/.tmp", at+"/SKILL.md"))
	case 3, 4:
		_ = os.Remove(at + "/SKILL.md")
	case 5, 6:
		_ = os.RemoveAll(at)
	case 7, 8, 9:
		_ = os.Rename(at, folder())
	case 10, 11:
		_ = errors.Join(os.Symlink(folder(), at+".tmp"), os.Rename(at+".tmp", at), os.Remove(at+".tmp"))
	case 12:
		_ = errors.Join(os.Remove(at+"/SKILL.md"), os.Symlink(folder()+"/SKILL.md", at+"/SKILL.md"))
	case 13:
		top := filepath.Join(s.dir, s.pick("p", "p/one", "two", "away"))
		_ = errors.Join(os.Rename(top, s.dir+"/swap"), os.Rename(s.dir+"/spare", top), os.Rename(s.dir+"/swap", s.dir+"/spare"))
	}
}

// skillsOnly keeps nearly always to what Watch follows without comparing everything.
func (s shuffler) skillsOnly() {
	folder := func() string {
		return filepath.Join(s.dir, s.pick("p/one", "p/one", "p/one/x", "two", "away"), s.pick("a", "b", "c", "d", "e", "f", "g", "h"))
	}
	policy := []byte("policy: {allow_implicit_invocation: " + s.pick("true", "false") + "}")
	switch at := folder(); s.IntN(20) {
	default:
		_ = errors.Join(os.MkdirAll(at, 0o755), os.WriteFile(at+"/SKILL.md", s.content(), 0o644))
	case 0, 1:
		_ = errors.Join(os.WriteFile(at+"/.tmp", s.content(), 0o644), os.Rename(at+"/.tmp", at+"/SKILL.md"))
	case 2, 3, 4:
		_ = os.RemoveAll(at)
	case 5, 6, 7, 8:
		_ = os.Rename(at, folder())
	case 9, 10, 11:
		_ = errors.Join(os.Mkdir(at+"/agents", 0o755), os.WriteFile(at+"/agents/openai.yaml", policy, 0o644))
	case 12:
		_ = os.Rename(at+"/agents", folder()+"/agents")
	case 13:
		if s.IntN(10) == 0 { // so that some are found by both roots
			_ = os.Symlink(folder(), at)
		}
	}
}

// TestRandomChanges changes files at random while others read. After each burst
// the registry must come to equal a fresh load.
func TestRandomChanges(t *testing.T) {
	t.Run("anything", func(t *testing.T) {
		bothWays(t, func(t *testing.T, poll time.Duration) { changeAtRandom(t, poll, shuffler.anything, 25) })
	})
	t.Run("skills only", func(t *testing.T) { changeAtRandom(t, 0, shuffler.skillsOnly, 6) })
}

func changeAtRandom(t *testing.T, poll time.Duration, change func(shuffler), burst int) {
	if runtime.GOOS == "windows" { // Watch always polls there, and its own pace would take minutes
		poll = 5 * time.Millisecond
	}
	s := newShuffler(t)
	opts := skills.Options{Roots: s.roots(), PollInterval: poll}
	w := startWatch(Must(skills.New(t.Context(), opts)), opts)
	defer w.stop()
	var wg sync.WaitGroup
	var done atomic.Bool
	defer wg.Wait()
	defer done.Store(true)
	wg.Go(func() {
		for !done.Load() {
			w.IndexPrompt()
			for _, info := range w.List() {
				if skill, err := w.Open(info.Name); err == nil {
					skill.Prompt()
				}
			}
			runtime.Gosched()
		}
	})
	for i := 1; i <= *operations; i++ {
		change(s)
		if s.IntN(max(burst, *operations/2000)) == 0 || i == *operations {
			Eventually(t, w.differs)
		}
	}
}

func TestLoggerGetsJustTheNewDiagnostics(t *testing.T) {
	s := newShuffler(t)
	var log bytes.Buffer
	r := Must(skills.New(t.Context(), skills.Options{Roots: s.roots(), Logger: slog.New(slog.NewJSONHandler(&log, nil))}))
	type record struct{ Msg, Code, Skill, Path string }
	for range 400 {
		before := r.Diagnostics()
		s.anything()
		s.skillsOnly()
		log.Reset()
		Must(r.Reload(t.Context()))
		want := map[record]int{}
		for _, d := range r.Diagnostics() {
			if !slices.Contains(before, d) {
				want[record{d.Message, d.Code, d.Skill, d.Path}]++
			}
		}
		got := map[record]int{}
		for line := range bytes.Lines(log.Bytes()) {
			var logged record
			OK(t, json.Unmarshal(line, &logged))
			got[logged]++
		}
		Equal(t, got, want)
	}
}

func TestLoggerHearsOfTheBudgetEachTimeItIsPassed(t *testing.T) {
	dir := Generate(t, 600, 10)
	var log bytes.Buffer
	opts := skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	opts.Index.Budget = Load(t, opts.Roots...).Index(skills.IndexOptions{Budget: -1}).Tokens + 100
	r := Must(skills.New(t.Context(), opts))
	long := "---\nname: z\ndescription: " + strings.Repeat("word ", 190) + "\n---\n"
	for _, step := range []struct {
		content string
		logged  int
	}{{long, 1}, {long + "Still over.", 1}, {Skill("z"), 1}, {long, 2}} {
		Write(t, dir, Files{"z/SKILL.md": step.content})
		Must(r.Reload(t.Context()))
		Equal(t, strings.Count(log.String(), "descriptions are shortened"), step.logged)
	}
}
