package skills_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// at returns files with a skill, named after its folder, in each of dirs.
func at(files Files, dirs ...string) Files {
	if files == nil {
		files = Files{}
	}
	for _, dir := range dirs {
		files[dir+"/SKILL.md"] = Skill(filepath.Base(dir))
	}
	return files
}

func TestWalk(t *testing.T) {
	for title, c := range map[string]struct {
		files        Files
		names, codes string
	}{
		"categories":          {at(nil, "s/home/garden/water", "s/top"), "top water", ""},
		"a skill is a leaf":   {at(nil, "s/kit", "s/kit/inner", "s/kit/.other/skills/x", "s/kit/venv/y"), "kit", ""},
		"the root's own file": {at(nil, "s", "s/child"), "child s", ""},
		"hidden":              {at(nil, "s/kite", "s/.kite-old"), "kite", ""},
		"dependencies":        {at(nil, "s/node_modules/x", "s/tools/venv/lib/y", "s/venv"), "venv", ""},
		"letter case":         {Files{"s/a/skill.md": Skill("a"), "s/b/SKILL.MD": Skill("b")}, "a b", "file-name-case file-name-case"},
		"too deep":            {at(nil, "s/1/2/3/4/5/6/7/a", "s/1/2/3/4/5/6/7/8/b"), "a", "too-deep"},
		"folder as SKILL.md":  {at(Files{"s/odd/SKILL.md/x": ""}, "s/a"), "a", "unreadable"},
		"linked folder":       {at(Files{"s/kite": "-> ../dotfiles/kite"}, "dotfiles/kite"), "kite", ""},
		"absolute link":       {at(Files{"s/kite": "-> $DIR/store/hash/kite"}, "store/hash/kite"), "kite", ""},
		"two paths":           {at(Files{"s/alias": "-> kite", "s/more/alias": "-> ../kite"}, "s/kite"), "kite", ""},
		"loop in a skill":     {at(Files{"s/kite/again": "-> .."}, "s/kite"), "kite", ""},
		"loop in a category":  {at(Files{"s/toys/again": "-> ..", "s/up": "-> .."}, "s/toys/kite", "other"), "kite", "link-loop link-loop"},
		"mutual links":        {at(Files{"s/a/b": "-> ../b", "s/b/a": "-> ../a"}, "s/a/kite"), "kite", ""},
		"link to a file":      {at(Files{"s/README.md": "-> ../notes.md", "notes.md": "x"}, "s/kite"), "kite", ""},
		"link to itself":      {at(Files{"s/self": "-> self"}, "s/kite"), "kite", "broken-link"},
		"linked SKILL.md":     {at(Files{"s/a/SKILL.md": "-> ../../x/kite/SKILL.md", "s/b/SKILL.md": "-> ../a/SKILL.md"}, "x/kite"), "kite", ""},
		"linked Markdown":     {Files{"s/a/SKILL.md": "-> ../a.md", "s/a.md": Skill("a")}, "a", ""},
		"linked hidden file":  {at(Files{"s/a/.notes.md": "x", "s/b/SKILL.md": "-> ../a/.notes.md"}, "s/a"), "a", "link-outside"},
		"linked secret":       {Files{"s/a/SKILL.md": "-> ../../notes.md", "notes.md": "x", "s/b/SKILL.md": "-> ../key", "s/key": "x"}, "", "link-outside link-outside"},
	} {
		t.Run(title, func(t *testing.T) {
			dir := Tree(t, c.files)
			r := Load(t, skills.Dir(dir+"/s"))
			Equal(t, strings.Join(Names(r.List()), " "), c.names)
			if _, err := os.Stat(dir + "/S"); err != nil { // only where names keep their case
				Equal(t, codes(r.Diagnostics()), c.codes)
			}
			for _, info := range r.List() {
				Contains(t, Must(r.Open(info.Name)).Prompt(), "Body of "+info.Name)
			}
		})
	}
}

func TestEntryLimit(t *testing.T) {
	dir := Tree(t, at(nil, "a", "big/1", "big/2", "big/3", "big/4", "z"))
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Limits: skills.Limits{Entries: 5}}))
	Equal(t, Names(r.List()), []string{"a", "z"})
	Equal(t, codes(r.Diagnostics()), "too-many-entries")
}

func TestStandardRoots(t *testing.T) {
	dir := Tree(t, at(Files{"repo/.git": "gitdir: elsewhere", "h": "-> home"},
		"repo/.mine/skills/a", "repo/.agents/skills/a", "repo/.agents/skills/b", "repo/.claude/skills/b", "repo/svc/.codex/skills/c",
		"repo/.agents/skills/c", "repo/.pi/skills/d", "repo/.hermes/skills/e", "repo/.gemini/skills/f", "repo/.opencode/skill/g",
		"repo/skills/plain", ".agents/skills/above", "home/.agents/skills/a", "home/.claude/skills/moved", "claude/skills/h",
		"home/.codex/skills/i", "home/.pi/agent/skills/j", "home/.hermes/skills/k", "home/.openclaw/skills/l",
		"gemini/.gemini/skills/m", "home/.config/opencode/skills/n", "home/.mine/skills/o"))
	Home(t, dir+"/h")
	t.Setenv("CLAUDE_CONFIG_DIR", dir+"/claude")
	t.Setenv("GEMINI_CLI_HOME", dir+"/gemini")
	r := Load(t, skills.StandardRoots(dir+"/repo/svc/api", ".mine/skills")...)
	Equal(t, strings.Join(Names(r.List()), ""), "abcdefghijklmno")
	for name, want := range map[string]string{"a": "repo/.mine", "b": "repo/.agents", "c": "repo/svc", "project:a": "repo/.agents", "user:a": "home/.agents"} {
		Contains(t, Must(r.Lookup(name)).Dir, filepath.Join(dir, want))
	}
	Equal(t, codes(r.Diagnostics()), "shadowed shadowed shadowed shadowed")

	// Outside a repository only the folder itself counts, and the home folder is never a project.
	Equal(t, Names(Load(t, skills.Project(dir+"/claude")).List()), nil)
	Write(t, dir, Files{"home/.git/HEAD": "", "home/app/main.go": ""})
	for _, project := range []string{"/home/app", "/h"} {
		r = Load(t, skills.StandardRoots(dir+project)...)
		Equal(t, Must(r.Lookup("a")).Scope, skills.ScopeUser)
		Equal(t, codes(r.Diagnostics()), "")
	}
}

func TestProjectLinks(t *testing.T) {
	dir := Tree(t, at(Files{
		"p/.claude/skills/kite":         "-> ../../.agents/skills/kite",
		"p/.claude/skills/mine":         "-> $DIR/home/.agents/skills/mine",
		"p/.claude/skills/private":      "-> $DIR/outside/private",
		"p/.claude/skills/one/SKILL.md": "-> $DIR/outside/private/SKILL.md",
		"p/.codex":                      "-> ../outside",
		"home/.claude/skills":           "-> ../../p/.agents/skills",
	}, "p/.agents/skills/kite", "home/.agents/skills/mine", "outside/private", "outside/skills/x"))
	Home(t, dir+"/home")
	r := Load(t, skills.StandardRoots(dir+"/p")...)
	Equal(t, Names(r.List()), []string{"kite", "mine"})
	Equal(t, codes(r.Diagnostics()), "link-outside link-outside link-outside")

	Contains(t, resolve(t, r, "private"), "leads outside the project")
	Equal(t, r.Diagnostics()[1].Path, filepath.Join(dir, "p/.codex/skills"))

	// A folder swapped for a link after discovery meets the same rule.
	OK(t, os.RemoveAll(dir+"/p/.agents/skills/kite"))
	Write(t, dir, Files{"p/.agents/skills/kite": "-> $DIR/outside/private"})
	if s, err := r.Open("kite"); !errors.Is(err, skills.ErrOutside) {
		t.Errorf("Open: %v, %v", s, err)
	}
}

func TestPlugin(t *testing.T) {
	const agentPlugin = `{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "open"}`
	for title, c := range map[string]struct {
		files        Files
		names, codes string
	}{
		"no manifest":   {at(nil, "p/skills/a", "p/other/b"), "p:a", ""},
		"Claude":        {at(Files{"p/.claude-plugin/plugin.json": "\ufeff" + `{"name": "red", "skills": ["./more", "./one"]}`}, "p/skills/a", "p/more/b", "p/one", "p/one/inner"), "red:a red:b red:one", ""},
		"Codex":         {at(Files{"p/.codex-plugin/plugin.json": `{"name": "blue", "skills": "./skills/"}`}, "p/skills/a"), "blue:a", ""},
		"Agent Plugins": {at(Files{"p/plugin.json": agentPlugin, "p/.claude-plugin/plugin.json": `{"name": "x"}`}, "p/skills/a", "p/skills/deep/b"), "open:a", "too-deep"},
		"one skill":     {at(nil, "p", "p/inner"), "p:p", ""},
		"bad JSON":      {at(Files{"p/.claude-plugin/plugin.json": "{\n\"name\": }"}, "p/skills/a"), "p:a", "bad-manifest"},
		"bad field":     {at(Files{"p/.claude-plugin/plugin.json": `{"skills": 3, "name": "red"}`}, "p/skills/a"), "red:a", "bad-plugin"},
		"escapes": {at(Files{"p/.claude-plugin/plugin.json": `{"skills": ["../x", "./l", "./gone"]}`, "p/l": "-> ../x", "p/skills/a": "-> ../../x/a"}, "x/a"),
			"", "bad-plugin bad-plugin bad-plugin link-outside"},
		"marketplace": {at(Files{"p/.claude-plugin/marketplace.json": `{"metadata": {"pluginRoot": "./plugins"}, "plugins": [
			{"name": "docs", "source": "./", "strict": false, "skills": ["./skills/a"]},
			{"name": "art", "source": "./", "skills": ["./skills/b"]},
			{"name": "bare", "source": "tools"},
			{"name": "far", "source": {"source": "github", "repo": "a/b"}}]}`},
			"p/skills/a", "p/skills/b", "p/skills/unlisted", "p/plugins/tools/skills/c"), "art:b bare:c docs:a", "remote-plugins"},
		"Codex marketplace": {at(Files{"p/.agents/plugins/marketplace.json": `{"plugins": [{"name": "x", "source": {"source": "local", "path": "./x"}}]}`}, "p/x/skills/a"), "x:a", ""},
	} {
		t.Run(title, func(t *testing.T) {
			r := Load(t, skills.Plugin(Tree(t, c.files)+"/p"))
			Equal(t, strings.Join(Names(r.List()), " "), c.names)
			Equal(t, codes(r.Diagnostics()), c.codes)
		})
	}
}

func TestInstalledPlugins(t *testing.T) {
	const cache = ".claude/plugins/cache/m/"
	dir := Tree(t, at(Files{
		".claude/plugins/installed_plugins.json": strings.ReplaceAll(`{"version": 2, "plugins": {
			"p@m": [{"scope": "project", "projectPath": "$DIR/other", "installPath": "~p/0.9"}, {"scope": "user", "installPath": "~p/1.1"}],
			"off@m": [{"scope": "user", "installPath": "~off/1"}],
			"shy@m": [{"scope": "user", "installPath": "~shy/1"}],
			"part@m": [{"scope": "user", "installPath": "~part/1"}],
			"here@m": [{"scope": "user", "installPath": "~here/1"}, {"scope": "local", "projectPath": "$DIR/app", "installPath": "~here/2"}]}}`, "~", "$DIR/"+cache),
		".claude/plugins/marketplaces/m/.claude-plugin/marketplace.json": `{"plugins": [{"name": "part", "source": "./", "skills": ["./skills/in"]}]}`,
		cache + "shy/1/.claude-plugin/plugin.json":                       `{"name": "shy", "defaultEnabled": true}`,
		".claude/settings.json":                                          `{"enabledPlugins": {"off@m": true, "here@m": false, "p@m": true, "part@m": ["1"]}}`,
		"app/.claude/settings.json":                                      `{"enabledPlugins": {"off@m": true, "here@m": true}}`,
		"app/.claude/settings.local.json":                                `{"enabledPlugins": {"off@m": false}}`,
	}, cache+"p/0.9/skills/other", cache+"p/1.0/skills/stale", cache+"p/1.1/skills/kite", cache+"off/1/skills/a", cache+"shy/1/skills/a",
		cache+"part/1/skills/in", cache+"part/1/skills/out", cache+"here/1/skills/old", cache+"here/2/skills/new"))
	Home(t, dir)
	r := Load(t, skills.Plugins(dir+"/app"))
	Equal(t, Names(r.List()), []string{"here:new", "p:kite", "part:in"})
	Equal(t, codes(r.Diagnostics()), "plugin-disabled plugin-disabled")
	Equal(t, Names(Load(t, skills.Plugins("")).List()), []string{"off:a", "p:kite", "part:in"})
}

func TestRealPlugins(t *testing.T) {
	for repo, want := range map[string]struct {
		count int
		name  string
	}{
		"anthropics+claude-plugins-official": {57, "telegram:configure"},
		"anthropics+knowledge-work-plugins":  {198, "apollo:enrich-lead"},
		"coreyhaines31+marketingskills":      {47, "marketing-skills:ab-testing"},
		"dotnet+skills":                      {31, "dotnet-ai:technology-selection"},
		"obra+superpowers":                   {14, "superpowers:brainstorming"},
		"supabase+agent-skills":              {1, "postgres-best-practices:supabase-postgres-best-practices"},
	} {
		r := Load(t, skills.Plugin(Data(t, "corpus/trees/"+repo)))
		Equal(t, len(r.List()), want.count)
		Equal(t, Must(r.Lookup(want.name)).Name, want.name)
	}
	dir := Data(t, "corpus/trees/obra+superpowers")
	res := Must(Load(t, skills.Plugin(dir)).Read("subagent-driven-development", "../requesting-code-review/code-reviewer.md"))
	Equal(t, res.Data, Must(os.ReadFile(dir+"/skills/requesting-code-review/code-reviewer.md")))
}

func TestFS(t *testing.T) {
	dir := Tree(t, at(Files{"s/toys/kite/notes.md": "Wind.", "secret": "x"}, "s/toys/kite"))
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	OK(t, errors.Join(w.AddFS(os.DirFS(dir+"/s")), w.Close()))
	Write(t, dir, Files{"s/toys/kite/up": "-> ../../../secret", "s/toys/kite/abs": "-> $DIR/secret"})
	for _, fsys := range []fs.FS{os.DirFS(dir + "/s"), Must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len())))} {
		r := Load(t, skills.FS(fsys).As("team", "bundle"))
		Equal(t, r.List(), []skills.Info{{Name: "kite", ID: "kite", Description: "About kite.", Location: "toys/kite/SKILL.md", Scope: "team", Root: "bundle"}})
		Equal(t, string(Must(r.Read("kite", "notes.md")).Data), "Wind.")
		for _, ref := range []string{"up", "abs", "../../../secret", dir + "/secret"} {
			if res, err := r.Read("kite", ref); err == nil {
				t.Errorf("%s gave %q", ref, res.Data)
			}
		}
		s := Must(r.Open("kite"))
		Contains(t, s.Prompt(), "- notes.md", "!Base directory", "!- up")
		OK(t, fstest.TestFS(s.FS(), "SKILL.md", "notes.md"))
	}
}

// spyFS counts what is read from it, and calls before at each Open.
type spyFS struct {
	fs.FS
	before func(name string) error
	mu     sync.Mutex
	read   map[string]int
}

func (s *spyFS) Open(name string) (fs.File, error) {
	if s.before != nil {
		if err := s.before(name); err != nil {
			return nil, err
		}
	}
	f, err := s.FS.Open(name)
	if err != nil || !strings.HasSuffix(name, ".md") {
		return f, err
	}
	return spyFile{f, s, name}, nil
}

// take returns the bytes read from each file since the last call.
func (s *spyFS) take() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	read := s.read
	s.read = nil
	return read
}

type spyFile struct {
	fs.File
	spy  *spyFS
	name string
}

func (f spyFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	f.spy.mu.Lock()
	defer f.spy.mu.Unlock()
	if f.spy.read == nil {
		f.spy.read = map[string]int{}
	}
	f.spy.read[f.name] += n
	return n, err
}

func TestDiscoveryReadsOnlyHeaders(t *testing.T) {
	var opened sync.Map
	spy := &spyFS{
		FS:     fstest.MapFS{"kite/SKILL.md": {Data: []byte(Skill("kite") + strings.Repeat("x", 10<<20))}, "kite/references/a.md": {}},
		before: func(name string) error { opened.Store(name, true); return nil },
	}
	r := Load(t, skills.FS(spy))
	Equal(t, spy.take(), map[string]int{"kite/SKILL.md": 1024})
	if _, ok := opened.Load("kite/references"); ok {
		t.Error("discovery entered a skill")
	}
	spy.before = func(name string) error { t.Errorf("opened %s after discovery", name); return nil }
	Must(r.Lookup("Kite"))
	Contains(t, r.IndexPrompt(), "kite")
}

func TestSlowFS(t *testing.T) {
	files := fstest.MapFS{}
	for i := range 200 {
		files[fmt.Sprint(i, "/SKILL.md")] = &fstest.MapFile{Data: []byte(Skill(fmt.Sprint("s", i)))}
	}
	slow := skills.FS(&spyFS{FS: files, before: func(string) error { time.Sleep(time.Second); return nil }})
	synctest.Test(t, func(t *testing.T) { // the clock is simulated
		start := time.Now()
		Equal(t, len(Load(t, slow).List()), 200)
		if trips := time.Since(start) / time.Second; trips > 30 {
			t.Errorf("200 skills took %d round trips in a row", trips)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
		defer cancel()
		if _, err := skills.New(ctx, skills.Options{Roots: []skills.Root{slow}}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("past its deadline New gave %v", err)
		}
	})
}

func TestNewFails(t *testing.T) {
	dir := Tree(t, Files{"file": ""})
	denied := &spyFS{FS: fstest.MapFS{}, before: func(string) error { return fs.ErrPermission }}
	for i, opts := range []skills.Options{
		{Roots: []skills.Root{{}}},
		{Roots: []skills.Root{skills.Dir("")}},
		{Roots: []skills.Root{skills.FS(nil)}},
		{Roots: []skills.Root{skills.FS(denied)}},
		{Roots: []skills.Root{skills.Dir(dir + "/file")}},
		{Roots: []skills.Root{skills.Plugin(dir + "/file")}},
		{Limits: skills.Limits{Depth: -1}},
		{Index: skills.IndexOptions{Format: 9}},
	} {
		if _, err := skills.New(t.Context(), opts); err == nil {
			t.Errorf("options %d were accepted", i)
		}
	}
	r := Load(t, skills.Dir(dir+"/later"), skills.Plugin(dir+"/later"), skills.Project(dir+"/later"))
	Equal(t, r.IndexPrompt()+codes(r.Diagnostics()), "")
	Equal(t, r.Folders()[0], skills.Folder{Path: filepath.Join(dir, "later"), Scope: skills.ScopeCustom, Root: "dir"})
}
