package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func reopen(s *store.Store) *store.Store {
	return Must(store.Open(s.Dir(), store.Options{User: "tester"}))
}

// story returns a line for each of a skill's versions.
func story(t *testing.T, s *store.Store, name string) (lines []string) {
	t.Helper()
	for _, v := range Must(s.Log(t.Context(), name)) {
		lines = append(lines, fmt.Sprint(v.Number, " ", v.Origin, " ", v.Reason))
	}
	return lines
}

func TestATrailAsPeopleSaveIt(t *testing.T) {
	for name, save := range map[string]func(lines []string) string{
		"reversed":         func(l []string) string { return l[1] + "\n" + l[0] + "\n" },
		"repeated":         func(l []string) string { return strings.Join(slices.Concat(l, l), "\n\n") },
		"CRLF and a BOM":   func(l []string) string { return "\ufeff" + strings.Join(l, "\r\n") + "\r\n" },
		"no last line end": func(l []string) string { return strings.Join(l, "\n") },
		"conflict markers": func(l []string) string {
			return "<<<<<<< HEAD\n" + l[0] + "\n||||||| base\n=======\n" + l[1] + "\n>>>>>>> b\n"
		},
		"an unknown field":  func(l []string) string { return l[0] + "\n" + `{"note": 1, ` + l[1][1:] + "\n" },
		"a BOM on one line": func(l []string) string { return l[0] + "\n\ufeff" + l[1] + "\n" },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := project(t, nil)
			approve(t, s, creation("kite"))
			approve(t, s, addition("kite", "a.md"))
			want := Must(s.Log(t.Context(), "kite"))
			lines := strings.Split(strings.TrimSpace(snapshot(s.Dir())[".audit/kite.jsonl"]), "\n")
			Write(t, s.Dir(), Files{".audit/kite.jsonl": save(lines)})
			Equal(t, Must(s.Log(t.Context(), "kite")), want)
			Equal(t, approve(t, s, addition("kite", "b.md")).Number, 3)
			Equal(t, provenance(t, s, "kite").AgentOnly, true)
		})
	}
}

func TestADamagedTrail(t *testing.T) {
	for name, c := range map[string]struct {
		line func(good string) string
		want string
	}{
		"cut short":         {func(good string) string { return good[:40] }, "damaged"},
		"no record":         {func(string) string { return `{"format": 1}` }, "damaged"},
		"a newer format":    {func(string) string { return `{"format": 2, "version": []}` }, "format 2"},
		"an unknown origin": {func(good string) string { return strings.Replace(good, `"origin":"source"`, `"origin":"\u001b[2J"`, 1) }, "damaged"},
		"a path for digest": {func(good string) string { return strings.Replace(good, `"digest":"sha256:`, `"digest":"../`, 1) }, "damaged"},
		"another approver":  {func(good string) string { return strings.Replace(good, "tester", "other", 1) }, "contradicts"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := kitchen(t)
			Equal(t, s.Origin(infoAt(s, "tea")), store.OriginSource)
			good := snapshot(s.Dir())[".audit/tea.jsonl"]
			Write(t, s.Dir(), Files{".audit/tea.jsonl": good + c.line(good)})
			log, err := s.Log(t.Context(), "tea")
			Equal(t, len(log), 1)
			Contains(t, fmt.Sprint(err), "tea.jsonl:2", c.want)
			Equal(t, reopen(s).Origin(infoAt(s, "tea")), store.OriginAgent)
			Contains(t, fmt.Sprint(changes[0](t.Context(), s, dir)), c.want)
			approve(t, s, creation("kite")) // it stops no other skill
		})
	}
}

func TestOriginSeesATrailThatIsEditedInPlace(t *testing.T) {
	s, _ := kitchen(t)
	longAgo := time.Now().Add(-time.Hour)
	for _, path := range []string{s.Dir() + "/.audit", s.Dir() + "/../../skills-lock.json"} {
		OK(t, os.Chtimes(path, longAgo, longAgo))
	}
	Equal(t, s.Origin(infoAt(s, "tea")), store.OriginSource)
	Write(t, s.Dir(), Files{".audit/tea.jsonl": "{"})
	Eventually(t, func() string { return strings.TrimPrefix(string(s.Origin(infoAt(s, "tea"))), "agent") })
}

func TestAStrangersTrail(t *testing.T) {
	for name, files := range map[string]Files{
		"a linked file":   {".agents/skills/.audit/tea.jsonl": "-> ../../../outside/tea.jsonl"},
		"a linked folder": {".agents/skills/.audit": "-> ../../outside"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := project(t, files)
			Write(t, dir, Files{"outside/tea.jsonl": "", ".agents/skills/tea/SKILL.md": Skill("tea")})
			Contains(t, fmt.Sprint(second(s.Log(t.Context(), "tea"))), "is a link")
			Contains(t, fmt.Sprint(s.Remove(t.Context(), "tea", true)), "is a link")
			Equal(t, s.Origin(infoAt(s, "tea")), store.OriginAgent)
			Equal(t, snapshot(dir+"/outside"), Files{"tea.jsonl": ""})
		})
	}
	t.Run("too large", func(t *testing.T) {
		s, _ := kitchen(t)
		OK(t, os.Truncate(s.Dir()+"/.audit/tea.jsonl", 65<<20))
		is(t, second(s.Log(t.Context(), "tea")), skills.ErrTooLarge)
	})
}

func TestTheTrailHasNoSecretAndNoMachinePath(t *testing.T) {
	top := Tree(t, Files{"private-place/tea/SKILL.md": Skill("tea")})
	dir := top + "/a/b/project"
	token := "ghp_" + "Zq8Lm3Xv7Rt2Kp9Wn4Yb6Hc1Jd5Fg0Sa3UeT"
	s := Must(store.Open(dir+"/.agents/skills", store.Options{}))
	Must(s.Install(t.Context(), top+"/private-place/tea", none))
	e := creation("kite")
	e.Reason = "Used " + token + " at https://me:hunter2@example.com/?key=sesame"
	approve(t, s, e)
	Contains(t, fmt.Sprint(snapshot(s.Dir()+"/.audit")), "Used ", "…/tea", "!"+token, "!hunter2", "!sesame", "!private-place")

	OK(t, s.Remove(t.Context(), "tea", false))
	Must(s.Rollback(t.Context(), "tea", 0))
	Equal(t, locked(dir, "tea")["source"], "../../../private-place/tea")
	Contains(t, fmt.Sprint(snapshot(s.Dir()+"/.audit")), "!private-place")
}

// releasedStore opens the kept sample of a store from before the audit trail, without its unfinished change.
func releasedStore(t *testing.T) *store.Store {
	dir := Tree(t, nil)
	OK(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	OK(t, os.Rename(dir+"/records", dir+"/.store"))
	OK(t, os.Remove(dir+"/.store/journal.json"))
	Write(t, dir, Files{"tea/SKILL.md": Skill("tea") + "One."})
	return Must(store.Open(dir, store.Options{User: "tester"}))
}

func TestAReleasedStoreIsCarriedOver(t *testing.T) {
	s, ctx := releasedStore(t), t.Context()
	files := snapshot(s.Dir())
	log := Must(s.Log(ctx, "tea"))
	before := provenance(t, s, "tea")
	Must(s.Events(ctx, ""))
	Must(s.Prune(ctx, store.PruneOptions{DryRun: true}))
	Equal(t, snapshot(s.Dir()), files)

	approve(t, s, creation("jam"))
	trail := snapshot(s.Dir())[".audit/tea.jsonl"]
	// As after a crash between writing the trail and moving the file.
	Write(t, s.Dir(), Files{".store/history/tea.json": files[".store/history/tea.json"]})
	Equal(t, Must(s.Log(ctx, "tea")), log)
	approve(t, s, creation("bread"))
	Equal(t, snapshot(s.Dir())[".audit/tea.jsonl"], trail)

	OK(t, os.RemoveAll(s.Dir()+"/.store"))
	Write(t, s.Dir(), Files{"tea/SKILL.md": strings.ReplaceAll(files["tea/SKILL.md"], "\n", "\r\n")})
	Equal(t, Must(s.Log(ctx, "tea"))[0].Digest, log[0].Digest)
	Equal(t, provenance(t, reopen(s), "tea").Changed, false)
	Equal(t, before.Changed, false)
}

func TestTheKeptSampleOfATrail(t *testing.T) {
	dir := Tree(t, nil)
	OK(t, os.CopyFS(dir, os.DirFS("testdata/trail1")))
	OK(t, os.Rename(filepath.Join(dir, "audit"), filepath.Join(dir, ".audit")))
	s := Must(store.Open(dir, store.Options{}))
	Equal(t, story(t, s, "water"), []string{"1 person written by hand", "2 agent Adds notes.md", "3 agent Unused.", "4 agent rolled back to version 2"})
	p := provenance(t, s, "garden/water")
	Equal(t, p.Last.ApprovedBy, "tester")
	p.Last = store.Version{}
	Equal(t, p, store.Provenance{Name: "garden/water", Origin: store.OriginAgent})
	approved := Must(s.Log(t.Context(), "water"))[1]
	Equal(t, approved.Evidence, []string{"r1", "r2"})
	Equal(t, approved.Waived, []string{"broken-link"})
	Equal(t, approved.Why, "The chart follows.")
	rejected := Must(s.Rejections(t.Context()))[0]
	Equal(t, []string{rejected.Name, string(rejected.Action), rejected.Why}, []string{"kite", "create", "Too narrow."})

	Write(t, dir, Files{"garden/water/notes.md": "One.\r\nTwo.\r\n"}) // only the files' hashes can match now
	Equal(t, provenance(t, s, "garden/water").Changed, false)
}

func TestASlowClockKeepsTheOrder(t *testing.T) {
	s, _ := project(t, nil)
	approve(t, s, creation("kite"))
	synctest.Test(t, func(t *testing.T) { // in which the year is 2000
		approve(t, reopen(s), addition("kite", "a.md"))
	})
	Equal(t, story(t, s, "kite"), []string{"1 agent It recurs.", "2 agent Adds a.md"})
	Equal(t, Must(s.Events(t.Context(), ""))[1].Version.Number, 2)
}
