package skills_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
)

// backendAddress is in every error of a flakyStore, and must never reach a model.
const backendAddress = "db.example:5432"

var errRefused = errors.New("dial " + backendAddress + ": connection refused")

// A flakyStore is files without times, which can be served as an fs.FS or as a
// source. It asks a hook before each call, and that may fail or stall it.
type flakyStore struct {
	mu    sync.Mutex
	files fstest.MapFS // replaced, never changed
	hook  func(call string) error
}

func newFlakyStore(files Files) *flakyStore {
	s := &flakyStore{files: fstest.MapFS{}}
	for name, content := range files {
		s.put(name, content)
	}
	return s
}

// put writes a file, or removes it if content is "".
func (s *flakyStore) put(name, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = maps.Clone(s.files)
	s.files[name] = &fstest.MapFile{Data: []byte(content)}
	if content == "" {
		delete(s.files, name)
	}
}

// intercept sets the hook, which gets calls such as "open a/SKILL.md". Nil removes it.
func (s *flakyStore) intercept(hook func(call string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// fail makes every call return err. Nil ends that.
func (s *flakyStore) fail(err error) { s.intercept(func(string) error { return err }) }

// stall holds the calls that contain part until the test ends, whatever their context.
func (s *flakyStore) stall(t *testing.T, part string) {
	s.intercept(func(call string) error {
		if strings.Contains(call, part) {
			<-t.Context().Done()
		}
		return nil
	})
}

// callsOf returns the distinct calls that work makes.
func (s *flakyStore) callsOf(work func()) []string {
	var mu sync.Mutex
	calls := map[string]bool{}
	s.intercept(func(call string) error {
		mu.Lock()
		defer mu.Unlock()
		calls[call] = true
		return nil
	})
	defer s.intercept(nil)
	work()
	return slices.Sorted(maps.Keys(calls))
}

func (s *flakyStore) ask(op, name string) (fstest.MapFS, error) {
	s.mu.Lock()
	files := s.files
	hook := s.hook
	s.mu.Unlock()
	if hook == nil {
		return files, nil
	}
	return files, hook(op + " " + name)
}

func (s *flakyStore) Open(name string) (fs.File, error) {
	files, err := s.ask("open", name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	return &flakyFile{File: f, store: s, name: name}, nil
}

// List gives no revisions, so every reload reads every skill.
func (s *flakyStore) List(context.Context, string) (source.Listing, error) {
	files, err := s.ask("List", "")
	if err != nil {
		return source.Listing{}, err
	}
	var listing source.Listing
	for name := range files {
		if path.Base(name) == source.SkillFile {
			listing.Items = append(listing.Items, source.Item{Key: path.Dir(name)})
		}
	}
	return listing, nil
}

func (s *flakyStore) Files(_ context.Context, key, _ string) (fs.FS, error) {
	if _, err := s.ask("Files", key); err != nil {
		return nil, err
	}
	return fs.Sub(s, key)
}

// A flakyFile gives a few bytes before its reads can fail, so that they do so midway.
type flakyFile struct {
	fs.File
	store *flakyStore
	name  string
	begun bool
}

func (f *flakyFile) Read(p []byte) (int, error) {
	if !f.begun {
		f.begun = true
		return f.File.Read(p[:min(len(p), 12)])
	}
	if _, err := f.store.ask("read", f.name); err != nil {
		return 0, err
	}
	return f.File.Read(p)
}

func (f *flakyFile) Stat() (fs.FileInfo, error) {
	if _, err := f.store.ask("stat", f.name); err != nil {
		return nil, err
	}
	return f.File.Stat()
}

func (f *flakyFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if _, err := f.store.ask("list", f.name); err != nil {
		return nil, err
	}
	dir, ok := f.File.(fs.ReadDirFile)
	if !ok {
		return nil, errors.New("not a folder")
	}
	return dir.ReadDir(n)
}

type rootOfStore func(*flakyStore) skills.Root

func storeAsFS(s *flakyStore) skills.Root     { return skills.FS(s) }
func storeAsSource(s *flakyStore) skills.Root { return skills.From(s) }

// overBothStores runs a test over an fs.FS and over a source, on the simulated clock.
func overBothStores(t *testing.T, run func(t *testing.T, root rootOfStore)) {
	for name, root := range map[string]rootOfStore{"fs": storeAsFS, "source": storeAsSource} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { run(t, root) }) })
	}
}

func wantCause(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

// wantOutage checks an error that a model may be shown.
func wantOutage(t *testing.T, what string, err error) {
	t.Helper()
	wantCause(t, what, err, skills.ErrUnavailable)
	if errors.Is(err, skills.ErrNotFound) {
		t.Errorf("%s: %v is ErrNotFound", what, err)
	}
	Contains(t, fmt.Sprint(what, ": ", err), "!"+backendAddress)
}

func skillsOfEveryKind(dir string) Files {
	return Files{
		dir + "plain/SKILL.md":             Skill("plain"),
		dir + "plain/docs/notes.md":        "Notes that are longer than the first read.",
		dir + "manual/SKILL.md":            Skill("manual", manual),
		dir + "codex/SKILL.md":             Skill("codex"),
		dir + "codex/agents/openai.yaml":   "policy:\n  allow_implicit_invocation: false\n",
		dir + "styled/SKILL.md":            Skill("styled"),
		dir + "styled/agents/openai.yaml":  "interface:\n  display_name: Styled\n",
		dir + "office/letter/SKILL.md":     Skill("letter"),
		dir + "office/old/ledger/SKILL.md": Skill("ledger"),
	}
}

// Each call that a healthy store gets is made to fail in turn, in each of these ways.
var outageCauses = map[string]error{
	"refused":           errRefused,
	"cut short":         io.ErrUnexpectedEOF,
	"connection closed": fmt.Errorf("get %s: %w", backendAddress, io.EOF),
	"its own deadline":  fmt.Errorf("query %s: %w", backendAddress, context.DeadlineExceeded),
	"our own error":     fmt.Errorf("route to %s: %w", backendAddress, skills.ErrNotFound),
}

func failEachCall(t *testing.T, store *flakyStore, work func(), check func(t *testing.T)) {
	calls := store.callsOf(work)
	if len(calls) == 0 {
		t.Fatal("the store got no call")
	}
	for _, failing := range calls {
		for name, cause := range outageCauses {
			t.Run(failing+"/"+name, func(t *testing.T) {
				store.intercept(func(call string) error {
					if call == failing {
						return cause
					}
					return nil
				})
				defer store.intercept(nil)
				check(t)
			})
		}
	}
}

func TestNoFailedCallIsADeletion(t *testing.T) {
	plugin := skillsOfEveryKind("skills/")
	plugin[".claude-plugin/plugin.json"] = `{"name": "kit", "skills": ["./extra"]}`
	plugin["extra/bonus/SKILL.md"] = Skill("bonus")
	for name, test := range map[string]struct {
		files Files
		root  rootOfStore
	}{
		"fs":     {skillsOfEveryKind(""), storeAsFS},
		"plugin": {plugin, storeAsFS},
		"source": {skillsOfEveryKind(""), storeAsSource},
	} {
		t.Run(name, func(t *testing.T) {
			store := newFlakyStore(test.files)
			r := Load(t, test.root(store))
			want := r.List()
			failEachCall(t, store, func() { Must(r.Reload(t.Context())) }, func(t *testing.T) {
				for range 2 { // the second starts from what the first kept
					change, err := r.Reload(t.Context())
					wantCause(t, "Reload", err, skills.ErrUnavailable)
					Equal(t, summary(change), "[] [] []")
					Equal(t, r.List(), want)
					Contains(t, codes(r.Diagnostics()), skills.CodeUnavailable)
				}
				store.intercept(nil)
				Equal(t, summary(Must(r.Reload(t.Context()))), "[] [] []")
				Equal(t, codes(r.Diagnostics()), "")
			})
		})
	}
}

// A revisedStore lists revisions, so that discovery reads no further than a header.
type revisedStore struct{ *flakyStore }

func (s revisedStore) List(ctx context.Context, since string) (source.Listing, error) {
	listing, err := s.flakyStore.List(ctx, since)
	for i := range listing.Items {
		listing.Items[i].Revision = "1"
	}
	return listing, err
}

func TestNoFailedCallSpoilsAFirstLoad(t *testing.T) {
	for name, root := range map[string]rootOfStore{
		"fs":        storeAsFS,
		"revisions": func(s *flakyStore) skills.Root { return skills.From(revisedStore{s}) },
	} {
		t.Run(name, func(t *testing.T) {
			store := newFlakyStore(skillsOfEveryKind(""))
			opts := skills.Options{Roots: []skills.Root{root(store)}}
			var healthy *skills.Registry
			failEachCall(t, store, func() { healthy = Load(t, opts.Roots...) }, func(t *testing.T) {
				r, err := skills.New(t.Context(), opts)
				if err != nil {
					wantCause(t, "New", err, skills.ErrUnavailable)
					return
				}
				Equal(t, r.Incomplete(), true)
				Contains(t, codes(r.Diagnostics()), skills.CodeUnavailable)
				for _, info := range r.List() {
					Equal(t, info, Must(healthy.Lookup(info.Name)))
				}
				store.intercept(nil)
				Must(r.Reload(t.Context()))
				Equal(t, r.List(), healthy.List())
			})
		})
	}
}

func TestNoFailedCallMisleadsAModel(t *testing.T) {
	uses := map[string]func(r *skills.Registry) error{
		"open":            func(r *skills.Registry) error { return errorOf(r.Open("plain")) },
		"open by sidecar": func(r *skills.Registry) error { return errorOf(r.OpenAsUser("codex")) },
		"read a file":     func(r *skills.Registry) error { return errorOf(r.Read("plain", "docs/notes.md")) },
		"read a folder":   func(r *skills.Registry) error { return errorOf(r.Read("plain", "docs")) },
		"read another's":  func(r *skills.Registry) error { return errorOf(r.Read("styled", "../plain/docs/notes.md")) },
	}
	for kind, root := range map[string]rootOfStore{"fs": storeAsFS, "source": storeAsSource} {
		for name, use := range uses {
			t.Run(kind+"/"+name, func(t *testing.T) {
				store := newFlakyStore(skillsOfEveryKind(""))
				r := Load(t, root(store))
				failEachCall(t, store, func() { OK(t, use(r)) }, func(t *testing.T) { wantOutage(t, name, use(r)) })
			})
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestOutageOfAWholeRoot(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		down := newFlakyStore(skillsOfEveryKind(""))
		up := newFlakyStore(nil)
		r := Load(t, root(down), root(up))
		down.fail(errRefused)
		up.put("new/SKILL.md", Skill("new"))

		change, err := r.Reload(t.Context())
		wantCause(t, "Reload", err, skills.ErrUnavailable)
		wantCause(t, "Reload", err, errRefused)
		Equal(t, summary(change), "[new] [] []")
		Equal(t, r.Incomplete(), true)

		time.Sleep(24 * time.Hour)
		wantCause(t, "a later Reload", errorOf(r.Reload(t.Context())), skills.ErrUnavailable)
		Equal(t, len(r.List()), 7)
		wantOutage(t, "Open", errorOf(r.Open("plain")))
		wantOutage(t, "Read", errorOf(r.Read("plain", "docs/notes.md")))
		wantCause(t, "Layer", errorOf(r.Layer(t.Context(), root(down))), skills.ErrUnavailable)

		matches, err := r.SearchContext(t.Context(), "about ledger", 1)
		wantOutage(t, "Search", err)
		Equal(t, found(matches), []string{"ledger"})

		down.fail(nil)
		OK(t, errorOf(r.SearchContext(t.Context(), "about ledger", 1)))
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [] []")
		Equal(t, r.Incomplete(), false)
	})
}

func TestAbsenceAndRefusalRemoveAtOnce(t *testing.T) {
	for _, cause := range []error{fs.ErrNotExist, fs.ErrPermission} {
		for part, removed := range map[string]string{"kite": "[] [] [kite]", "": "[] [] [kite sail]"} {
			t.Run(cause.Error()+"/"+part, func(t *testing.T) {
				overBothStores(t, func(t *testing.T, root rootOfStore) {
					store := newFlakyStore(at(nil, "kite", "sail"))
					r := Load(t, root(store))
					store.intercept(func(call string) error {
						if strings.Contains(call, part) {
							return fmt.Errorf("%s: %w", backendAddress, cause)
						}
						return nil
					})
					Contains(t, errorOf(r.Open("kite")).Error(), "!"+backendAddress)
					Equal(t, summary(Must(r.Reload(t.Context()))), removed)
					err := errorOf(r.Open("kite"))
					wantCause(t, "Open", err, skills.ErrNotFound)
					Contains(t, err.Error(), "!"+backendAddress)
				})
			})
		}
	}
}

func TestWatchBacksOffAndRecovers(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		store := newFlakyStore(at(nil, "kite"))
		opts := skills.Options{Roots: []skills.Root{root(store)}, PollInterval: time.Hour}
		r := Must(skills.New(t.Context(), opts))
		var attempts sync.Map // the clock stands still within one
		store.intercept(func(string) error {
			attempts.Store(time.Now(), true)
			return errRefused
		})
		attemptsIn := func(d time.Duration) (n int) {
			time.Sleep(d)
			for range attempts.Range {
				n++
			}
			attempts.Clear()
			return n
		}
		w := startWatch(r, opts)
		defer w.stop()
		if n := attemptsIn(time.Second); n < 3 {
			t.Errorf("only %d attempts in the first second", n)
		}
		if n := attemptsIn(time.Minute); n > 20 {
			t.Errorf("%d attempts in the next minute", n)
		}
		Equal(t, w.take(), nil)

		store.put("sail/SKILL.md", Skill("sail"))
		store.fail(nil)
		time.Sleep(6 * time.Second)
		Equal(t, w.take(), []string{"+sail"})
		Equal(t, codes(r.Diagnostics()), "")
	})
}

func TestStalledRootDelaysNothingElse(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		stalled := newFlakyStore(at(nil, "slow"))
		healthy := newFlakyStore(at(nil, "kite"))
		opts := skills.Options{Roots: []skills.Root{root(stalled), root(healthy)}, PollInterval: time.Second}
		r := Must(skills.New(t.Context(), opts))
		stalled.stall(t, "")
		w := startWatch(r, opts)
		defer w.stop()
		go r.Search("anything", 1) // holds the stalled root's index until the test ends
		synctest.Wait()

		healthy.put("sail/SKILL.md", Skill("sail"))
		time.Sleep(2 * time.Second)
		Equal(t, w.take(), []string{"+sail"})

		start := time.Now()
		without := r.Filter(func(info skills.Info) bool { return info.Name != "slow" })
		tenant := Must(without.Layer(t.Context(), root(newFlakyStore(at(nil, "own")))))
		Equal(t, found(Must(tenant.SearchContext(t.Context(), "body sail", 1))), []string{"sail"})
		Must(tenant.Reload(t.Context()))
		Must(r.Open("kite"))
		Contains(t, r.IndexPrompt(), "- slow:")
		Equal(t, time.Since(start), 0)

		time.Sleep(time.Minute) // long enough for silence to count as an outage
		Equal(t, codes(r.Diagnostics()), skills.CodeUnavailable)
		Equal(t, Names(r.List()), []string{"kite", "sail", "slow"})
	})
}

func TestContextEndsEveryCall(t *testing.T) {
	const patience = 50 * time.Millisecond
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		store := newFlakyStore(skillsOfEveryKind(""))
		r := Load(t, root(store))
		store.stall(t, "")
		opts := skills.Options{Roots: []skills.Root{root(store)}}
		for name, call := range map[string]func(ctx context.Context) error{
			"New":        func(ctx context.Context) error { return errorOf(skills.New(ctx, opts)) },
			"Layer":      func(ctx context.Context) error { return errorOf(r.Layer(ctx, root(store))) },
			"Reload":     func(ctx context.Context) error { return errorOf(r.Reload(ctx)) },
			"Open":       func(ctx context.Context) error { return errorOf(r.OpenContext(ctx, "plain")) },
			"OpenAsUser": func(ctx context.Context) error { return errorOf(r.OpenAsUserContext(ctx, "manual")) },
			"Read":       func(ctx context.Context) error { return errorOf(r.ReadContext(ctx, "plain", "docs/notes.md")) },
			"Search":     func(ctx context.Context) error { return errorOf(r.SearchContext(ctx, "plain", 1)) },
			"Watch":      func(ctx context.Context) error { return errors.Join(r.Watch(ctx, nil), ctx.Err()) },
		} {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			start := time.Now()
			wantCause(t, name, call(ctx), context.DeadlineExceeded)
			if took := time.Since(start); took != patience {
				t.Errorf("%s took %v", name, took)
			}
			cancel()
		}
		Equal(t, len(r.List()), 6)
	})
}

func TestSearchOutOfTimeKeepsWhatItRead(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		store := newFlakyStore(Files{"quick/SKILL.md": Skill("quick") + "Walrus.", "slow/SKILL.md": Skill("slow") + "Narwhal."})
		r := Load(t, root(store))
		store.stall(t, "slow")
		for query, want := range map[string][]string{"walrus": {"quick"}, "about slow": {"slow"}, "narwhal": nil} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			matches, err := r.SearchContext(ctx, query, 1)
			cancel()
			wantCause(t, query, err, context.DeadlineExceeded)
			Equal(t, found(matches), want)
		}
		calls := store.callsOf(func() {
			Equal(t, found(Must(r.SearchContext(t.Context(), "narwhal", 1))), []string{"slow"})
		})
		Contains(t, fmt.Sprint(calls), "slow", "!quick")
	})
}

func TestPromptAndRenderReadNothing(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		store := newFlakyStore(skillsOfEveryKind(""))
		skill := Must(Load(t, root(store)).Open("plain"))
		calls := store.callsOf(func() {
			Contains(t, skill.Prompt(), "Body of plain.", "docs/notes.md")
			Contains(t, skill.Render(skills.RenderOptions{}), "Body of plain.", "docs/notes.md")
		})
		Equal(t, calls, nil)
	})
}

func TestEditOfEqualSizeWithoutTimes(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		start := Skill("kite") + strings.Repeat("filler ", 2000)
		store := newFlakyStore(Files{"kite/SKILL.md": start + "walrus"})
		r := Load(t, root(store))
		Equal(t, found(r.Search("walrus", 1)), []string{"kite"})
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [] []")

		store.put("kite/SKILL.md", start+"badger")
		Equal(t, summary(Must(r.Reload(t.Context()))), "[] [kite] []")
		Equal(t, found(r.Search("badger", 1)), []string{"kite"})
		Equal(t, found(r.Search("walrus", 1)), nil)
	})
}

func TestPanicInAFileSystemReachesTheCaller(t *testing.T) {
	store := NewFlaky(at(nil, "kite"))
	r := Load(t, skills.FS(store))
	store.Before(func(string) error { panic("the driver is broken") })

	defer func() { Equal(t, recover(), "the driver is broken") }()
	_, _ = r.OpenContext(t.Context(), "kite") // it does not return
}

func TestOutageIsNotTakenForAMissingSkillByParse(t *testing.T) {
	store := NewFlaky(at(nil, "kite"))
	store.Refuse("kite/agents")
	skill, _, err := skills.Parse(store, "kite")
	if skill != nil || err == nil || errors.Is(err, skills.ErrNotFound) {
		t.Errorf("got %v and %v, want the storage's failure", skill, err)
	}
}
