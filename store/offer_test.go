package store_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// skillFolders returns the folders of a store that hold a skill.
func skillFolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	for _, e := range entries {
		if e.IsDir() && e.Name() != ".store" && e.Name() != ".audit" {
			names = append(names, e.Name())
		}
	}
	return names
}

func TestWhatASourceOffers(t *testing.T) {
	const theirLock = `{"version": 1, "skills": {"Lent Out": {"source": "a/b", "sourceType": "github", "computedHash": "0"}}}`
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
	for name, c := range map[string]struct {
		source    Files
		pick      string
		installed []string
		named     []string // "!" for what is not
		byName    string   // a further skill that @name reaches
		fails     bool
	}{
		"a dangling .venv": {
			source:    Files{"a/SKILL.md": Skill("a"), "a/.venv": "-> /nowhere/venv", "b/SKILL.md": Skill("b")},
			installed: []string{"a", "b"}, named: []string{"a/.venv: it is not copied"},
		},
		"a dangling link among dependencies": {
			source:    Files{"a/SKILL.md": Skill("a"), "a/node_modules/.bin/x": "-> ../gone/x"},
			installed: []string{"a"}, named: []string{"a/node_modules/.bin/x"},
		},
		"a skill beside the top one": {
			source:    Files{"SKILL.md": Skill("top"), "skills/two/SKILL.md": Skill("two")},
			installed: []string{"top"}, named: []string{"skills/two/SKILL.md: it is inside the skill top; add @two"}, byName: "two",
		},
		"hidden folders": {
			source:    Files{"skills/.system/a/SKILL.md": Skill("a"), "skills/.drafts/b/SKILL.md": Skill("b"), "node_modules/c/SKILL.md": Skill("c")},
			installed: []string{"a"}, named: []string{"add @b", "!node_modules"}, byName: "b",
		},
		"nothing but a hidden one": {
			source: Files{".drafts/b/SKILL.md": Skill("b")},
			named:  []string{"add @b"}, byName: "b", fails: true,
		},
		"skills that it only installed": {
			source: Files{
				"skills/own/SKILL.md": Skill("own"), ".claude/skills/mine/SKILL.md": Skill("mine"),
				".agents/skills/lent-out/SKILL.md": Skill("Lent Out"), "skills-lock.json": theirLock,
			},
			installed: []string{"mine", "own"}, named: []string{"only installed it", "add @lent-out"}, byName: "lent-out",
		},
		"its own skill, which its lock file has too": {
			source:    Files{"skills/lent-out/SKILL.md": Skill("Lent Out"), "skills-lock.json": theirLock},
			installed: []string{"lent-out"}, named: []string{"!only installed"},
		},
		"references": {
			source: Files{
				"skills/a/SKILL.md": Skill("a") + "[x](../../references/list.md), `${CLAUDE_PLUGIN_ROOT}/bin/go.sh`, ../b/SKILL.md, " +
					"../../nothing.md and tools/run.py.",
				"skills/a/refs/deep.md": "See ../SKILL.md and ../../../shared/my%20notes.md.",
				"skills/b/SKILL.md":     Skill("b"), "references/list.md": "", "shared/my notes.md": "", "tools/run.py": "",
			},
			installed: []string{"a", "b"},
			named: []string{
				"../../references/list.md", "${CLAUDE_PLUGIN_ROOT}/bin/go.sh", "tools/run.py", "refs/deep.md: it refers to ../../../shared/my%20notes.md",
				"!../b/SKILL.md", "!nothing.md", "!../SKILL.md",
			},
		},
		"a sibling that is not taken": {
			source: Files{"a/SKILL.md": Skill("a", "requires_skills: [b]") + "Read ../b/SKILL.md.", "b/SKILL.md": Skill("b")},
			pick:   "@a", installed: []string{"a"}, named: []string{"refers to ../b/SKILL.md", "requires the skill b"},
		},
		"a sibling that gets another folder": {
			source:    Files{"a/SKILL.md": Skill("a", "requires_skills: [bee]") + "Read ../b/SKILL.md.", "b/SKILL.md": Skill("bee")},
			installed: []string{"a", "bee"}, named: []string{"refers to ../b/SKILL.md", "!requires"},
		},
		"LFS pointers": {
			source:    Files{"a/SKILL.md": Skill("a"), "a/m.bin": pointer, "a/crlf.png": strings.ReplaceAll(pointer, "\n", "\r\n"), "a/about.md": "On " + pointer},
			installed: []string{"a"}, named: []string{"a/m.bin: it is a git LFS pointer", "a/crlf.png", "!about.md"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := project(t, nil)
			source := Tree(t, c.source)
			report, err := s.Install(t.Context(), source+c.pick, none)
			Equal(t, err != nil, c.fails)
			Equal(t, skillFolders(s.Dir()), c.installed)
			Contains(t, strings.Join(report.Skipped, "\n"), c.named...)
			if c.byName == "" {
				return
			}
			Must(s.Install(t.Context(), source+"@"+c.byName, none))
			Contains(t, fmt.Sprint(skillFolders(s.Dir())), c.byName)
			untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
		})
	}
}

// untouchedBy checks that do succeeds, and changes no skill.
func untouchedBy(t *testing.T, s *store.Store, do func() (store.Report, error)) {
	t.Helper()
	before := skillFolders(s.Dir())
	report, err := do()
	OK(t, err)
	for _, change := range report.Changes {
		if change.Diff != "" {
			t.Errorf("%s changes:\n%.500s", change.Name, change.Diff)
		}
	}
	Equal(t, skillFolders(s.Dir()), before)
}

func TestKeysAreNames(t *testing.T) {
	for key, folder := range map[string]string{
		"Convex Best Practices": "convex-best-practices",
		"ui/ux: v2.1_beta":      "ui-ux-v2.1_beta",
		"café":                  "caf",
	} {
		t.Run(folder, func(t *testing.T) {
			text := "---\nname: \"" + key + "\"\ndescription: One.\n---\n"
			s, dir := project(t, Files{
				"src/x/SKILL.md": text, ".agents/skills/" + folder + "/SKILL.md": text,
				"skills-lock.json": cliLock(key, "SKILL.md"+text),
			})
			Equal(t, s.Origin(Load(t, skills.Dir(s.Dir())).List()[0]), store.OriginSource)
			untouchedBy(t, s, func() (store.Report, error) { return s.Install(t.Context(), dir+"/src", none) })

			for _, name := range []string{key, folder} {
				Write(t, dir, Files{"src/x/SKILL.md": text + name})
				Must(s.Update(t.Context(), []string{name}, none))
				Equal(t, snapshot(s.Dir()+"/"+folder), Files{"SKILL.md": text + name})
				Equal(t, skillFolders(s.Dir()), []string{folder})
				Equal(t, lockedKeys(dir), []string{key})
			}
			OK(t, s.Remove(t.Context(), key, false))
			Equal(t, lockedKeys(dir), nil)
			Must(s.Rollback(t.Context(), folder, 0))
			Equal(t, lockedKeys(dir), []string{key})
		})
	}
}

func TestNamesOutsideASCIIKeepApart(t *testing.T) {
	s, dir := project(t, Files{"src/a/SKILL.md": Skill("茶 道"), "src/b/SKILL.md": Skill("凧 揚"), "src/c/SKILL.md": Skill("舟")})
	Must(s.Install(t.Context(), dir+"/src", none))
	Equal(t, len(skillFolders(s.Dir())), 3)
	Equal(t, lockedKeys(dir), []string{"凧 揚", "舟", "茶 道"})
	untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
}

// The release wrote the folder as the key.
func TestFolderAsKey(t *testing.T) {
	text := Skill("my_skill")
	digest := sha256.Sum256(fmt.Appendf(nil, "\"SKILL.md\" false false %x\n", sha256.Sum256([]byte(text))))
	lock := strings.Replace(cliLock("my-skill", "SKILL.md"+text), `"source"`, fmt.Sprintf(`"skillPath": "x/SKILL.md", "contentDigest": "sha256:%x", "source"`, digest), 1)
	s, dir := project(t, Files{"src/x/SKILL.md": text, "src/x/.DS_Store": "d", ".agents/skills/my-skill/SKILL.md": text, "skills-lock.json": lock})
	untouchedBy(t, s, func() (store.Report, error) { return s.InstallFrozen(t.Context(), none) })
	untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
	Equal(t, string(Must(os.ReadFile(dir+"/skills-lock.json"))), lock)
	untouchedBy(t, s, func() (store.Report, error) { return s.Install(t.Context(), dir+"/src", none) })
}

// cliLock returns the skills CLI's lock file for one skill of ./src. hashed is its paths and contents, in order.
func cliLock(key, hashed string) string {
	return fmt.Sprintf(`{"version": 1, "skills": {%q: {"source": "./src", "sourceType": "local", "computedHash": "%x"}}}`, key, sha256.Sum256([]byte(hashed)))
}

func TestWhatTheCLIInstalled(t *testing.T) {
	text := Skill("tea")
	for name, c := range map[string]struct {
		source, copied Files
		hashed         string
	}{
		"metadata.json":    {source: Files{"metadata.json": "{}"}, hashed: "metadata.json{}"},
		"one further down": {source: Files{"a/metadata.json": "{}"}, hashed: "a/metadata.json{}"},
		"a link":           {source: Files{"a.md": "a", "b.md": "-> a.md"}, copied: Files{"a.md": "a", "b.md": "a"}, hashed: "a.mda"},
		"a linked folder":  {source: Files{"a/x": "x", "b": "-> a"}, copied: Files{"a/x": "x", "b/x": "x"}, hashed: "a/xx"},
		".DS_Store":        {source: Files{".DS_Store": "d"}, copied: Files{".DS_Store": "d"}, hashed: ".DS_Stored"},
		"__pycache__":      {source: Files{"__pycache__/a.pyc": "p"}, hashed: "__pycache__/a.pycp"},
	} {
		t.Run(name, func(t *testing.T) {
			lock := cliLock("tea", c.hashed+"SKILL.md"+text)
			s, dir := project(t, Files{"src/tea/SKILL.md": text, ".agents/skills/tea/SKILL.md": text, "skills-lock.json": lock})
			Write(t, dir+"/src/tea", c.source)
			Write(t, s.Dir()+"/tea", c.copied)
			untouchedBy(t, s, func() (store.Report, error) { return s.InstallFrozen(t.Context(), none) })
			untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
			Equal(t, string(Must(os.ReadFile(dir+"/skills-lock.json"))), lock)

			Write(t, dir, Files{"src/tea/SKILL.md": text + "new", ".agents/skills/tea/SKILL.md": text + "mine"})
			is(t, second(s.Update(t.Context(), nil, none)), store.ErrConflict)
			Write(t, dir, Files{".agents/skills/tea/SKILL.md": text})
			OK(t, second(s.Update(t.Context(), nil, none)))
			Equal(t, snapshot(s.Dir() + "/tea")["SKILL.md"], text+"new")
		})
	}
}

func TestMovedUpstream(t *testing.T) {
	for name, c := range map[string]struct {
		now  Files
		path string // in the lock file
	}{
		"into skills":             {Files{"skills/kite/SKILL.md": Skill("kite") + "new"}, "skills/kite/SKILL.md"},
		"another takes its place": {Files{"kite/SKILL.md": Skill("boat"), "toys/k/SKILL.md": Skill("kite") + "new"}, "toys/k/SKILL.md"},
		"to the top":              {Files{"SKILL.md": Skill("kite") + "new"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := project(t, Files{"src/kite/SKILL.md": Skill("kite")})
			Must(s.Install(t.Context(), dir+"/src", none))
			OK(t, os.RemoveAll(dir+"/src/kite"))
			Write(t, dir+"/src", c.now)
			Must(s.Update(t.Context(), nil, none))
			Equal(t, snapshot(s.Dir()+"/kite"), Files{"SKILL.md": Skill("kite") + "new"})
			Equal(t, locked(dir, "kite")["skillPath"], c.path)
		})
	}
}

func TestNamesakes(t *testing.T) {
	first := "---\nname: tea\ndescription: First.\n---\n"
	other := "---\nname: tea\ndescription: Second.\n---\n"
	s, dir := project(t, Files{
		"src/a/tea/SKILL.md": first, "src/b/tea/SKILL.md": other, ".agents/skills/tea/SKILL.md": other,
		"skills-lock.json": cliLock("tea", "SKILL.md"+other),
	})
	untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
	untouchedBy(t, s, func() (store.Report, error) { return s.Install(t.Context(), dir+"/src", none) })
	Write(t, dir, Files{"src/b/tea/SKILL.md": other + "new"})
	Must(s.Update(t.Context(), nil, none))
	Equal(t, snapshot(s.Dir()+"/tea"), Files{"SKILL.md": other + "new"})
}

func TestSubmodulesAreNamed(t *testing.T) {
	url, commit := repository(t, Files{"skills/a/SKILL.md": Skill("a")})
	dir := strings.TrimPrefix(url, "file://")
	for _, p := range []string{"skills/more", "skills/a/lib"} {
		OK(t, os.Mkdir(dir+"/"+p, 0o755))
		OK(t, exec.Command("git", "-C", dir, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+","+p).Run())
	}
	commit(nil)
	s, _ := project(t, nil)
	report := Must(s.Install(t.Context(), url, none))
	Contains(t, strings.Join(report.Skipped, "\n"), "skills/more: it is a submodule", "skills/a/lib: it is a submodule")
}

func lockedKeys(dir string) []string {
	var lock struct{ Skills map[string]json.RawMessage }
	data, _ := os.ReadFile(dir + "/skills-lock.json") // none is an empty lock
	_ = json.Unmarshal(data, &lock)
	return slices.Sorted(maps.Keys(lock.Skills))
}

func TestUnreadableSkillCostsNoOther(t *testing.T) {
	for name, link := range map[string]string{"broken": "-> gone.md", "outside": "-> ../../private.md"} {
		t.Run(name, func(t *testing.T) {
			s, dir := project(t, Files{"src/a/SKILL.md": Skill("a"), "src/a/x.md": link, "src/b/SKILL.md": Skill("b"), "private.md": "p"})
			is(t, second(s.Install(t.Context(), dir+"/src", none)), skills.ErrOutside)
			Equal(t, skillFolders(s.Dir()), []string{"b"})
		})
	}
}
