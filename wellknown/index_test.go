package wellknown_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

// A largeSite serves more skills than are swept at each request, and notes which of them are looked at.
type largeSite struct {
	t        *testing.T
	dir      string
	registry *skills.Registry
	handler  *wellknown.Handler
	hidden   sync.Map // names that the filter refuses
	opened   sync.Map
}

const largeCount = 250

func newLargeSite(t *testing.T) *largeSite {
	files := Files{"lender/SKILL.md": Skill("lender"), "lender/notes.md": "Lent.", "s1/notes.md": "-> ../lender/notes.md"}
	for i := 1; i < largeCount; i++ {
		name := fmt.Sprint("s", i)
		files[name+"/SKILL.md"] = Skill(name)
	}
	s := &largeSite{t: t, dir: Tree(t, files)}
	s.registry = Load(t, skills.FS(watchedFS{os.DirFS(s.dir).(fs.ReadLinkFS), &s.opened}))
	view := s.registry.Filter(func(info skills.Info) bool {
		_, hidden := s.hidden.Load(info.Name)
		return !hidden
	})
	s.handler = wellknown.NewHandler(view, wellknown.Options{})
	return s
}

type watchedFS struct {
	fs.ReadLinkFS
	opened *sync.Map
}

func (w watchedFS) Open(name string) (fs.File, error) {
	skill, _, _ := strings.Cut(name, "/")
	w.opened.Store(skill, true)
	return w.ReadLinkFS.Open(name)
}

func (s *largeSite) edit(files Files) {
	Write(s.t, s.dir, files)
	Must(s.registry.Reload(s.t.Context()))
}

// index returns the entries by name, and the skills that were looked at for them.
func (s *largeSite) index() (entries map[string]wellknown.Entry, lookedAt []string) {
	time.Sleep(time.Millisecond) // a bubble's clock moves only when it is told to
	s.opened.Clear()
	var index struct{ Skills []wellknown.Entry }
	OK(s.t, json.Unmarshal(get(s.handler, "index.json").Body.Bytes(), &index))
	for name := range s.opened.Range {
		lookedAt = append(lookedAt, name.(string))
	}
	slices.Sort(lookedAt)
	entries = map[string]wellknown.Entry{}
	for _, e := range index.Skills {
		entries[e.Name] = e
	}
	return entries, lookedAt
}

func TestALargeIndexReadsOnlyWhatChanged(t *testing.T) {
	for _, c := range []struct {
		name, skill, text string
		count             int
	}{
		{"body", "s7", Skill("s7") + "More.", largeCount},
		{"description", "s7", "---\nname: s7\ndescription: Another.\n---\n", largeCount},
		{"new skill", "new", Skill("new"), largeCount + 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site := newLargeSite(t)
				site.index()
				_, lookedAt := site.index()
				Equal(t, lookedAt, nil)

				site.edit(Files{c.skill + "/SKILL.md": c.text})
				entries, lookedAt := site.index()
				Equal(t, lookedAt, []string{c.skill})
				Equal(t, len(entries), c.count)
				Equal(t, entries[c.skill].Digest, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.text))))
				Equal(t, get(site.handler, entries[c.skill].URL).Body.String(), c.text)
			})
		})
	}
}

func TestReloadsDoNotPutOffASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newLargeSite(t)
		entries, _ := site.index()
		Write(t, site.dir, Files{"s7/notes.md": "No reload sees this."})
		for i := range 3 {
			time.Sleep(400 * time.Millisecond)
			site.edit(Files{"s8/SKILL.md": Skill("s8") + fmt.Sprint(i)})
			entries, _ = site.index()
		}
		Equal(t, entries["s7"].Type, "archive")
	})
}

// A client may ask for a digest that it has from a lock file, or from another replica.
func TestALargeIndexShowsWhatADownloadFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newLargeSite(t)
		site.index()
		Write(t, site.dir, Files{"s7/notes.md": "ghp_" + "q7Lm2Zx9Rt4Vb8Nc1Kd5Wf3Hs6Jp0GyTeUaM", "s8/notes.md": "No reload sees this."})
		for _, name := range []string{"s7", "s8"} {
			get(site.handler, name+"/0123456789abcdef/SKILL.md")
		}
		entries, lookedAt := site.index()
		Equal(t, lookedAt, nil)
		Equal(t, entries["s7"], wellknown.Entry{})
		Equal(t, entries["s8"].Type, "archive")
	})
}

func TestAWithdrawnSkillLeavesThoseThatLinkToIt(t *testing.T) {
	for name, withdraw := range map[string]func(*largeSite){
		"filtered out": func(s *largeSite) { s.hidden.Store("lender", true) },
		"manual-only": func(s *largeSite) {
			s.edit(Files{"lender/SKILL.md": Skill("lender", "disable-model-invocation: true")})
		},
		"manual-only for Codex": func(s *largeSite) {
			s.edit(Files{"lender/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site := newLargeSite(t)
				entries, _ := site.index()
				Equal(t, entries["s1"].Type, "archive")

				withdraw(site)
				entries, _ = site.index()
				Equal(t, len(entries), largeCount-1)
				Equal(t, entries["s1"].Type, "skill-md")
			})
		})
	}
}

// Once files have settled, a check goes by their times and does not open the skill.
func TestASettledSkillIsStillFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		edit Files
		want string
	}{
		"its description":  {Files{"kite/SKILL.md": "---\nname: kite\ndescription: Another.\n---\n"}, "Another."},
		"a new file":       {Files{"kite/wind.md": "North."}, "kite.tar.gz"},
		"made manual-only": {Files{"kite/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"}, "!kite"},
	} {
		t.Run(name, func(t *testing.T) {
			r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
			h := wellknown.NewHandler(r, wellknown.Options{})
			settledIndex := func() string {
				awaitSettled(t, r, "kite")
				return get(h, "index.json").Body.String()
			}
			Equal(t, settledIndex(), settledIndex())
			Write(t, dir, c.edit)
			Contains(t, settledIndex(), c.want)
		})
	}
}

func TestAFilterJudgesTheHeaderThatIsServed(t *testing.T) {
	r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
	strict := false
	view := r.Filter(func(info skills.Info) bool { return !strict || info.Description != "Private." })
	h := wellknown.NewHandler(view, wellknown.Options{})
	Write(t, dir, Files{"kite/SKILL.md": "---\nname: kite\ndescription: Private.\n---\n"}) // with no reload
	awaitSettled(t, r, "kite")
	Contains(t, get(h, "index.json").Body.String(), "Private.")
	strict = true
	Contains(t, get(h, "index.json").Body.String(), "!Private.")
}

func awaitSettled(t *testing.T, r *skills.Registry, name string) {
	Eventually(t, func() string {
		if _, ok := r.SkillStamp(t.Context(), name); !ok {
			return "the files are too fresh"
		}
		return ""
	})
}
