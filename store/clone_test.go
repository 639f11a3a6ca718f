package store_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// A checkout is a project in a real repository.
type checkout struct {
	*store.Store
	t   *testing.T
	top string
}

func newCheckout(t *testing.T, files Files) checkout {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	s, dir := project(t, files)
	c := checkout{s, t, dir}
	c.git("init", "-b", "main")
	c.commit()
	return c
}

func (c checkout) try(args ...string) (string, error) {
	settings := []string{"-C", c.top, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}
	out, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	return string(out), err
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return out
}

func (c checkout) commit() {
	c.git("add", "-A")
	c.git("commit", "--allow-empty", "-m", "Change")
}

func (c checkout) clone(t *testing.T, options ...string) checkout {
	s, dir := project(t, nil)
	c.git(append([]string{"clone", c.top, dir}, options...)...)
	return checkout{s, t, dir}
}

// branches does one thing on main and another on the branch "other", and ends on main.
func (c checkout) branches(onMain, onOther func()) {
	c.commit()
	c.git("branch", "other")
	onMain()
	c.commit()
	c.git("checkout", "other")
	onOther()
	c.commit()
	c.git("checkout", "main")
}

func (c checkout) reject(e store.Edit) {
	OK(c.t, c.Reject(c.t.Context(), Must(c.Propose(c.t.Context(), e)).ID))
}

// busyCheckout has a skill of each origin, with all that git does not carry.
func busyCheckout(t *testing.T) checkout {
	c := newCheckout(t, Files{
		".gitignore":                           "*.log\n*.jsonl\n.env\n",
		"src/tea/SKILL.md":                     Skill("tea"),
		"src/tea/.editorconfig":                "root = true\n",
		"src/tea/run.sh":                       "echo tea\n",
		".agents/skills/garden/water/SKILL.md": Skill("water"),
		".agents/skills/garden/water/.env":     "A=1\n",
		".agents/skills/garden/water/run.log":  "Ran.\n",
		".agents/skills/garden/water/mine.txt": "Ignored here alone.\n",
		".agents/skills/garden/water/late.txt": "Ignored after it was recorded.\n",
	})
	c.git("rm", "--cached", "*/mine.txt", "*/late.txt")
	Write(t, c.top, Files{".git/info/exclude": "mine.txt\n"})
	OK(t, os.Chmod(c.top+"/src/tea/run.sh", 0o755))
	OK(t, os.Mkdir(c.Dir()+"/garden/water/empty", 0o755))
	Must(c.Install(t.Context(), c.top+"/src", none))
	approve(t, c.Store, addition("garden/water", "notes.md"))
	approve(t, c.Store, creation("kite"))
	approve(t, c.Store, addition("kite", "notes.md"))
	c.reject(creation("never"))
	Write(t, c.top, Files{".gitignore": "*.log\n*.jsonl\n.env\nlate.txt\n"})
	c.commit()
	return c
}

func TestACloneGivesTheSameAnswers(t *testing.T) {
	original := busyCheckout(t)
	for name, options := range map[string][]string{"plain": nil, "with CRLF": {"-c", "core.autocrlf=true"}} {
		t.Run(name, func(t *testing.T) {
			clone := original.clone(t, options...)
			OK(t, os.Chmod(clone.Dir()+"/tea/run.sh", 0o644))
			events := Must(clone.Events(t.Context(), ""))
			Equal(t, events, Must(original.Events(t.Context(), "")))
			Equal(t, len(events), 6)
			for _, skill := range []string{"tea", "garden/water", "kite"} {
				p := provenance(t, clone.Store, skill)
				Equal(t, p, provenance(t, original.Store, skill))
				Equal(t, p.Changed, false)
			}
			_, err := os.Stat(clone.Dir() + "/.store")
			is(t, err, os.ErrNotExist)
		})
	}
}

func TestChangedOutsideReview(t *testing.T) {
	original := busyCheckout(t)
	for name, c := range map[string]struct {
		write  Files
		remove string
		want   bool
	}{
		"an edit":             {write: Files{"notes.md": "Other."}, want: true},
		"an added file":       {write: Files{"more/new.md": "New."}, want: true},
		"a deleted file":      {remove: "notes.md", want: true},
		"a deleted skill":     {remove: "", want: true},
		"all of it ignored":   {write: Files{".gitignore": "*\n", "new.md": "New."}, remove: "notes.md", want: true},
		"an ignored file":     {write: Files{"new.log": "Ran."}, want: true},
		"a withheld file":     {write: Files{"token.json": "{}"}},
		"a cache":             {write: Files{"__pycache__/a.pyc": "x"}},
		"other line ends":     {write: Files{"notes.md": "One.\r\nTwo.\r\n"}},
		"an ignored one, new": {write: Files{"late.txt": "Not as it was approved."}, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			clone := original.clone(t)
			dir := clone.Dir() + "/garden/water"
			Write(t, dir, c.write)
			if c.remove != "" || c.write == nil {
				OK(t, os.RemoveAll(dir+"/"+c.remove))
			}
			Equal(t, provenance(t, clone.Store, "garden/water").Changed, c.want)
		})
	}
}

func TestACloneGoesOn(t *testing.T) {
	c := busyCheckout(t).clone(t, "-c", "core.autocrlf=true")
	ctx := t.Context()
	err := second(c.Rollback(ctx, "kite", 1))
	is(t, err, store.ErrNotKept)
	Equal(t, errors.Is(err, store.ErrPruned), false)

	asCloned := snapshot(c.Dir() + "/kite")
	Equal(t, approve(t, c.Store, addition("kite", "more.md")).Number, 3)
	Equal(t, provenance(t, c.Store, "kite").AgentOnly, true)
	Must(c.Rollback(ctx, "kite", 0))
	Equal(t, snapshot(c.Dir()+"/kite"), asCloned)
	Must(c.Prune(ctx, store.PruneOptions{}))
	is(t, second(c.Rollback(ctx, "kite", 1)), store.ErrNotKept)
	is(t, second(c.Rollback(ctx, "kite", 3)), store.ErrPruned)

	OK(t, c.Remove(ctx, "garden/water", false))
	Write(t, c.top, Files{"src/tea/run.sh": "echo more tea\n"})
	Must(c.Update(ctx, nil, none))
	Equal(t, story(t, c.Store, "tea"), []string{"1 source install", "2 source update"})
	Equal(t, story(t, c.Store, "water"), []string{"1 person written by hand", "2 agent Adds notes.md", "3 person removed"})
}

func TestAHiddenFileInAClone(t *testing.T) {
	original := newCheckout(t, Files{".agents/skills/tea/SKILL.md": Skill("tea"), ".agents/skills/tea/.editorconfig": "root = true\n"})
	approve(t, original.Store, addition("tea", "a.md"))
	approve(t, original.Store, creation("kite"))
	original.commit()
	c := original.clone(t)

	t.Run("is no new version of a person's skill", func(t *testing.T) {
		asCloned := snapshot(c.Dir() + "/tea")
		approve(t, c.Store, addition("tea", "b.md"))
		Equal(t, story(t, c.Store, "tea"), []string{"1 person written by hand", "2 agent Adds a.md", "3 agent Adds b.md"})
		Must(c.Rollback(t.Context(), "tea", 0))
		Equal(t, snapshot(c.Dir()+"/tea"), asCloned)
	})
	t.Run("is a person's work in an agent's skill", func(t *testing.T) {
		Write(t, c.Dir(), Files{"kite/.editorconfig": "root = true\n"})
		approve(t, c.Store, addition("kite", "b.md"))
		Equal(t, provenance(t, c.Store, "kite").AgentOnly, false)
	})
}

func TestAFrozenInstallLeavesAClonesTrailAlone(t *testing.T) {
	c := busyCheckout(t).clone(t)
	OK(t, os.RemoveAll(c.Dir()+"/tea"))
	Must(c.InstallFrozen(t.Context(), none))
	Equal(t, c.git("status", "--porcelain"), "")
}

func TestMergingTrails(t *testing.T) {
	t.Run("different skills, each branch beginning the trail", func(t *testing.T) {
		c := newCheckout(t, nil)
		c.branches(func() { approve(t, c.Store, creation("kite")) }, func() { approve(t, c.Store, creation("tea")) })
		Write(t, c.top, Files{".git/info/attributes": "*.jsonl merge=text\n"}) // as a host that ignores the driver
		c.git("merge", "other")
		Equal(t, len(Must(c.Events(t.Context(), ""))), 2)
	})
	t.Run("two rejections, each branch beginning the file", func(t *testing.T) {
		c := newCheckout(t, nil)
		c.branches(func() { c.reject(creation("kite")) }, func() { c.reject(creation("kite")) })
		c.git("merge", "other")
		Equal(t, len(Must(c.clone(t).Rejections(t.Context()))), 2)
	})
	sameSkill := func(t *testing.T) checkout {
		c := newCheckout(t, nil)
		approve(t, c.Store, creation("kite"))
		c.branches(func() { approve(t, c.Store, addition("kite", "a.md")) }, func() {
			Equal(t, approve(t, c.Store, addition("kite", "b.md")).Number, 2)
			approve(t, c.Store, addition("kite", "c.md"))
			Must(c.Rollback(t.Context(), "kite", 2))
		})
		Equal(t, story(t, c.Store, "kite"), []string{"1 agent It recurs.", "2 agent Adds a.md"})
		return c
	}
	merged := []string{"1 agent It recurs.", "2 agent Adds a.md", "3 agent Adds b.md", "4 agent Adds c.md", "5 agent rolled back to version 3"}
	t.Run("the same skill", func(t *testing.T) {
		c := sameSkill(t)
		c.git("merge", "other")
		Equal(t, story(t, c.clone(t).Store, "kite"), merged)
		Equal(t, provenance(t, c.Store, "kite").Changed, true) // nobody has approved a.md beside b.md
		Equal(t, approve(t, c.Store, addition("kite", "d.md")).Number, 7)
		Equal(t, provenance(t, c.Store, "kite").Changed, false)
	})
	t.Run("the same skill, with one side's files", func(t *testing.T) {
		c := sameSkill(t)
		c.git("merge", "other")
		c.git("rm", "*/b.md")
		p := provenance(t, c.Store, "kite")
		Equal(t, p.Last.Number, 2)
		Equal(t, p.AgentOnly, true)
		Equal(t, approve(t, c.Store, addition("kite", "d.md")).Number, 6)
		Equal(t, Must(c.Rollback(t.Context(), "kite", 0)).Reason, "rolled back to version 2")
	})
	t.Run("the same skill, without the driver", func(t *testing.T) {
		c := sameSkill(t)
		Write(t, c.top, Files{".git/info/attributes": "*.jsonl merge=text\n"})
		out, _ := c.try("merge", "other")
		Contains(t, out, "CONFLICT")
		Equal(t, story(t, c.Store, "kite"), merged)
	})
	t.Run("an agent's branch decides the origin", func(t *testing.T) {
		c := newCheckout(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
		approve(t, c.Store, addition("tea", "a.md"))
		c.branches(func() { approve(t, c.Store, addition("tea", "b.md")) }, func() { Must(c.Rollback(t.Context(), "tea", 1)) })
		c.git("merge", "other")
		Equal(t, strings.Fields(story(t, c.Store, "tea")[3])[1], "person")
		Equal(t, reopen(c.Store).Origin(infoAt(c.Store, "tea")), store.OriginAgent)
	})
}

func TestARollbackHasTheDigestThatItRestores(t *testing.T) {
	original := newCheckout(t, nil)
	first := approve(t, original.Store, creation("kite"))
	original.commit()
	c := original.clone(t, "-c", "core.autocrlf=true")
	asCloned := snapshot(c.Dir() + "/kite")
	approve(t, c.Store, addition("kite", "a.md"))
	for _, number := range []int{1, 3} {
		Equal(t, Must(c.Rollback(t.Context(), "kite", number)).Digest, first.Digest)
		Equal(t, snapshot(c.Dir()+"/kite"), asCloned)
	}
	c.commit()
	for _, s := range []*store.Store{c.Store, c.clone(t).Store, c.clone(t, "-c", "core.autocrlf=true").Store} {
		Equal(t, provenance(t, s, "kite").AgentOnly, true)
	}
}

func TestAHandWrittenVersionThatTwoBranchesRecord(t *testing.T) {
	c := newCheckout(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
	c.branches(func() { approve(t, c.Store, addition("tea", "a.md")) }, func() { approve(t, c.Store, addition("tea", "b.md")) })
	c.git("merge", "other")
	c.git("rm", "*/a.md", "*/b.md") // this one is a revert by hand
	approve(t, c.Store, addition("tea", "c.md"))
	Equal(t, story(t, c.Store, "tea"), []string{
		"1 person written by hand",
		"2 agent Adds a.md",
		"3 person no change: version 1, as another branch recorded it",
		"4 agent Adds b.md",
		"5 person written by hand",
		"6 agent Adds c.md",
	})
}
