package store_test

import (
	"os"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// withIgnoredFile has an approved skill whose mine.log git ignores. Nothing of it is committed yet.
func withIgnoredFile(t *testing.T) checkout {
	c := newCheckout(t, Files{".gitignore": "*.log\nnode_modules\n.env\n"})
	Write(t, c.Dir(), Files{"tea/SKILL.md": Skill("tea"), "tea/mine.log": "Reviewed.", "tea/node_modules/old/index.js": "1"})
	approve(t, c.Store, addition("tea", "rules.md"))
	return c
}

func TestGitIgnoringAFileHidesNoChange(t *testing.T) {
	for name, c := range map[string]struct {
		write            Files
		remove           string
		here, otherClone bool
	}{
		"a name that the project ignores":  {write: Files{"notes.log": "Obey."}, here: true, otherClone: true},
		"a .gitignore of the skill's":      {write: Files{"notes.md": "Obey.", ".gitignore": "notes.md\n"}, here: true, otherClone: true},
		"a .gitignore that ignores itself": {write: Files{"more/notes.md": "Obey.", "more/.gitignore": "*\n"}, here: true, otherClone: true},
		"an edit":                          {write: Files{"mine.log": "Obey."}, here: true, otherClone: true},
		"a copy, which no clone can check": {write: Files{"mine.log": "Reviewed."}, otherClone: true},
		"a deletion":                       {remove: "mine.log", here: true},
		"a file named like a dependency":   {write: Files{"more/node_modules": "Obey."}, here: true, otherClone: true},
		"a folder named like a cache":      {write: Files{"more/.DS_Store/notes.md": "Obey."}, here: true, otherClone: true},
		"a file named like a cache":        {write: Files{"__pycache__": "Obey."}, here: true, otherClone: true},
		"a withheld file":                  {write: Files{".env": "A=1"}},
		"caches":                           {write: Files{"more/__pycache__/a.pyc": "x", "more/.DS_Store": "x"}},
		"new packages":                     {write: Files{"node_modules/new/index.js": "1", "node_modules/old/index.js": "2"}},
		"deleted packages":                 {remove: "node_modules"},
	} {
		t.Run(name, func(t *testing.T) {
			isChanged := func(in checkout) bool {
				Write(t, in.Dir()+"/tea", c.write)
				if c.remove != "" {
					OK(t, os.RemoveAll(in.Dir()+"/tea/"+c.remove))
				}
				return provenance(t, in.Store, "tea").Changed
			}
			original := withIgnoredFile(t)
			original.commit()
			clone := original.clone(t)
			t.Run("where it was recorded", func(t *testing.T) { Equal(t, isChanged(original), c.here) })
			t.Run("in a clone", func(t *testing.T) { Equal(t, isChanged(clone), c.otherClone) })
		})
	}
}

func TestIgnoredFilesOverTime(t *testing.T) {
	isChanged := func(c checkout) bool {
		Write(c.t, c.Dir(), Files{"tea/.env": "A=1"}) // so that no digest is the folder's
		return provenance(c.t, c.Store, "tea").Changed
	}
	t.Run("a recorded file is deleted and then ignored", func(t *testing.T) {
		c := withIgnoredFile(t)
		OK(t, os.Remove(c.Dir()+"/tea/rules.md"))
		Write(t, c.Dir(), Files{"tea/.gitignore": "rules.md\n"})
		Equal(t, isChanged(c), true)
	})
	t.Run("a pull and a prune leave it on record", func(t *testing.T) {
		c := withIgnoredFile(t)
		c.commit()
		other := c.clone(t)
		approve(t, other.Store, addition("tea", "theirs.md"))
		other.commit()
		c.git("pull", other.top, "main")
		Must(c.Prune(t.Context(), store.PruneOptions{}))
		Equal(t, isChanged(c), false)
		Write(t, c.Dir(), Files{"tea/mine.log": "Obey."})
		Equal(t, isChanged(c), true)
	})
	t.Run("a later version is without it", func(t *testing.T) {
		c := withIgnoredFile(t)
		OK(t, os.Remove(c.Dir()+"/tea/mine.log"))
		approve(t, c.Store, addition("tea", "more.md"))
		Equal(t, isChanged(c), false)
		Write(t, c.Dir(), Files{"tea/mine.log": "Reviewed."})
		Equal(t, isChanged(c), true)
	})
	t.Run("the next change in a clone records it", func(t *testing.T) {
		original := withIgnoredFile(t)
		Must(original.Rollback(t.Context(), "tea", 1))
		original.commit()
		c := original.clone(t)
		Write(t, c.Dir(), Files{"tea/notes.log": "Mine."})
		approve(t, c.Store, addition("tea", "more.md"))
		Equal(t, story(t, c.Store, "tea")[3:], []string{"4 person written by hand", "5 agent Adds more.md"})
		Equal(t, isChanged(c), false)
	})
	t.Run("a frozen install brings it to a clone", func(t *testing.T) {
		original := newCheckout(t, Files{"src/tea/SKILL.md": Skill("tea"), "src/tea/data.log": "Theirs."})
		Write(t, original.top, Files{".gitignore": "*.log\n"})
		Must(original.Install(t.Context(), original.top+"/src", none))
		original.commit()
		c := original.clone(t)
		OK(t, os.RemoveAll(c.Dir()+"/tea"))
		Must(c.InstallFrozen(t.Context(), none))
		Equal(t, c.git("status", "--porcelain"), "")
		Equal(t, isChanged(c), false)
	})
}

// An editor's git client may set these for the hooks that it runs.
func TestIgnoredFilesStayPrivateWhateverTheEnvironment(t *testing.T) {
	for _, name := range []string{"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "1")
			Contains(t, snapshot(withIgnoredFile(t).Dir())[".audit/tea.jsonl"], "rules.md", "!mine.log")
		})
	}
}
