package store_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// privateFiles are of each kind that stays out of the trail, where *.log is ignored.
func privateFiles(secret string) Files {
	return Files{".env": secret, ".notes/plan.md": secret, "refs/token.json": secret, "run.log": secret}
}

// hashesIn returns what the trail has that is made from a skill's files.
func hashesIn(t *testing.T, s *store.Store) (hashes []string) {
	for _, e := range Must(s.Events(t.Context(), "")) {
		if e.Version != nil {
			hashes = append(hashes, e.Version.Digest+string(e.Version.Lock))
		} else {
			hashes = append(hashes, e.Rejection.Digest)
		}
	}
	return hashes
}

func TestTheTrailTellsNothingOfPrivateFiles(t *testing.T) {
	for name, work := range map[string]func(c checkout, private Files){
		"approved and rejected": func(c checkout, private Files) {
			Write(c.t, c.Dir(), Files{"tea/SKILL.md": Skill("tea")})
			Write(c.t, c.Dir()+"/tea", private)
			approve(c.t, c.Store, addition("tea", "a.md"))
			c.reject(addition("tea", "b.md"))
		},
		"carried by an update": func(c checkout, private Files) {
			Must(c.Install(c.t.Context(), c.top+"/src", none))
			Write(c.t, c.Dir()+"/tea", private)
			Write(c.t, c.top, Files{"src/tea/a.md": "A"})
			Must(c.Update(c.t.Context(), nil, none))
		},
		"installed with them": func(c checkout, private Files) {
			Write(c.t, c.top+"/src/tea", Files{".env": private[".env"]})
			Must(c.Install(c.t.Context(), c.top+"/src", none))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var hashes [][]string
			for _, secret := range []string{"one", "two"} {
				c := newCheckout(t, Files{".gitignore": "*.log\n.env\n", "src/tea/SKILL.md": Skill("tea")})
				work(c, privateFiles(secret))
				hashes = append(hashes, hashesIn(t, c.Store))
				Contains(t, snapshot(c.Dir())[".audit/tea.jsonl"], "SKILL.md", "!.env", "!.notes", "!token.json", "!run.log")
				c.commit()
				clone := c.clone(t)
				Equal(t, Must(clone.Events(t.Context(), "")), Must(c.Events(t.Context(), "")))
				Equal(t, provenance(t, clone.Store, "tea").Changed, false)

				whole, entry := snapshot(c.Dir()+"/tea"), locked(c.top, "tea")
				OK(t, c.Remove(t.Context(), "tea", true))
				Must(c.Rollback(t.Context(), "tea", 0))
				Equal(t, snapshot(c.Dir()+"/tea"), whole)
				Equal(t, locked(c.top, "tea"), entry)
			}
			Equal(t, hashes[0], hashes[1])
		})
	}
}

func TestAChangeToOnlyAPrivateFileLosesNothing(t *testing.T) {
	for name, edited := range map[string]string{"edited": "A=2", "deleted": ""} {
		t.Run(name, func(t *testing.T) {
			for n, reached := 2, true; reached; n++ {
				s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea"), ".agents/skills/tea/.env": "A=1"})
				approve(t, s, addition("tea", "a.md"))
				OK(t, os.Remove(s.Dir()+"/tea/.env"))
				if edited != "" {
					Write(t, s.Dir(), Files{"tea/.env": edited})
				}
				stop := store.FailAt(n, true)
				_ = s.Remove(t.Context(), "tea", true) // it may fail at any write
				reached = stop()
				_ = s.Remove(t.Context(), "tea", true) // or have happened
				Must(s.Prune(t.Context(), store.PruneOptions{Keep: 9}))
				Equal(t, len(story(t, s, "tea")), 4)
				for number, want := range map[int]string{2: "A=1", 3: edited} {
					Must(s.Rollback(t.Context(), "tea", number))
					Equal(t, snapshot(s.Dir())["tea/.env"], want)
				}
			}
		})
	}
}

func TestAReleasedStoreKeepsItsSecrets(t *testing.T) {
	s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea"), ".agents/skills/tea/.env": "A=1"})
	exact := Must(s.Propose(t.Context(), addition("tea", "a.md"))).Digest // whose files are now kept
	pruned := "sha256:" + strings.Repeat("5", 64)
	Write(t, s.Dir(), Files{".store/history/tea.json": fmt.Sprintf(`{"format": 1, "versions": [
		{"time": "2025-01-01T00:00:00Z", "origin": "agent", "reason": "First", "digest": %q, "pruned": true},
		{"time": "2025-01-02T00:00:00Z", "origin": "agent", "reason": "Set PASSWORD=sesame", "digest": %q}]}`, pruned, exact)})
	before := Must(s.Log(t.Context(), "tea"))
	OK(t, s.Remove(t.Context(), "tea", true))
	Equal(t, Must(s.Log(t.Context(), "tea"))[:2], before)
	Contains(t, snapshot(s.Dir())[".audit/tea.jsonl"], "!"+exact, "!"+pruned, "!sesame")
	Contains(t, snapshot(s.Dir())[".store/carried/tea.json"], "PASSWORD=sesame")
	is(t, second(s.Rollback(t.Context(), "tea", 1)), store.ErrPruned)
	Must(s.Rollback(t.Context(), "tea", 2))
	Equal(t, snapshot(s.Dir())["tea/.env"], "A=1")

	// As after a crash before the old file was moved, and with other digests now.
	whole := story(t, s, "tea")
	OK(t, os.RemoveAll(s.Dir()+"/.store/versions"))
	Write(t, s.Dir(), Files{".store/history/tea.json": snapshot(s.Dir())[".store/carried/tea.json"]})
	Equal(t, story(t, s, "tea"), whole)
}

func TestFreeTextInTheTrail(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const same = ""
	for name, c := range map[string]struct{ text, want string }{
		"a variable":         {"Ran with PASSWORD=sesame set", "Ran with PASSWORD=… set"},
		"a field":            {"Use password: sesame to get in", "Use password: … to get in"},
		"a header":           {"Sent authorization: basic abc", "Sent authorization: …"},
		"the home folder":    {"Read " + home + "/notes, in " + home + ".", "Read ~/notes, in ~."},
		"another folder":     {"Read " + home + "-old/notes", same},
		"a sentence":         {"The password is wrong when the token has expired.", same},
		"one with a colon":   {"Handle an expired token: retry once, then stop.", same},
		"a header and colon": {"Explain authorization: who may deploy.", same},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == same {
				c.want = c.text
			}
			s, _ := project(t, Files{".agents/skills/.store/history/tea.json": fmt.Sprintf(
				`{"format": 1, "versions": [{"origin": "agent", "reason": %q}]}`, c.text)})
			Equal(t, Must(s.Log(t.Context(), "tea"))[0].Reason, c.want)
			e := creation("kite")
			e.Reason = c.text
			OK(t, second(s.Decide(t.Context(), Must(s.Propose(t.Context(), e)).ID, store.Decision{Reason: c.text})))
			rejected := Must(s.Rejections(t.Context()))[0]
			Equal(t, []string{approve(t, s, e).Reason, rejected.Reason, rejected.Why}, []string{c.want, c.want, c.want})
		})
	}
}
