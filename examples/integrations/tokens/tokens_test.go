// Package tokens_test holds the library's estimates against a real tokenizer, o200k_base.
package tokens_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tiktoken-go/tokenizer"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

var o200k = Must(tokenizer.Get(tokenizer.O200kBase))

func count(s string) int { return Must(o200k.Count(s)) }

func isChinese(info skills.Info) bool {
	han := 0
	for _, r := range info.Description {
		if unicode.Is(unicode.Han, r) {
			han++
		}
	}
	return han*6 > len(info.Description)
}

func TestOverfullIndexKeepsItsBudget(t *testing.T) {
	flat := Load(t, skills.Dir(Data(t, "corpus/flat")))
	for name, r := range map[string]*skills.Registry{
		"English": Load(t, skills.Dir(Data(t, "search/skills"))), "Chinese": flat.Filter(isChinese), "mixed": flat,
	} {
		least, most := 1.0, 0.0
		for _, budget := range []int{300, 1000, 2000, 4000, 8000, 16_000, 25_000, 60_000} {
			for _, format := range []skills.Format{skills.FormatCompact, skills.FormatXML} {
				index := r.Index(skills.IndexOptions{Budget: budget, Format: format})
				if len(index.Shortened)+len(index.Omitted) == 0 {
					continue
				}
				used := float64(count(index.Text)) / float64(budget)
				most = max(most, used)
				if len(index.Omitted) > 0 { // otherwise it may rightly leave room unspent
					least = min(least, used)
				}
				exact := r.Index(skills.IndexOptions{Budget: budget, Format: format, CountTokens: count})
				if used > 1 || least < 0.6 || count(exact.Text) > budget {
					t.Errorf("%s, format %d, budget %d: %.2f used, and %d tokens with the counter", name, format, budget, used, count(exact.Text))
				}
			}
		}
		t.Logf("%s: %.0f%% to %.0f%% of the budget", name, 100*least, 100*most)
	}
}

func TestMarkupIsFourTokensASkillAtMost(t *testing.T) {
	r := Load(t, skills.Dir(Data(t, "search/skills")))
	markup, n := count(r.Index(skills.IndexOptions{Budget: -1}).Text), 0.0
	for _, info := range r.List() {
		if !info.ManualOnly {
			markup -= count(info.Name) + count(strings.Join(strings.Fields(info.Description+" "+info.WhenToUse), " "))
			n++
		}
	}
	if t.Logf("%.1f tokens a skill", float64(markup)/n); float64(markup)/n > 4 {
		t.Fail()
	}
}

func TestSavingOfTheThreeLevels(t *testing.T) {
	var roots []skills.Root
	for _, dir := range Must(filepath.Glob(Data(t, "corpus/trees") + "/*")) {
		roots = append(roots, skills.Plugin(dir))
	}
	r := Load(t, roots...)
	index := count(r.Index(skills.IndexOptions{Budget: -1}).Text)
	var bodies, files []int
	for _, info := range r.List() {
		s := Must(r.OpenAsUser(info.Name))
		bodies = append(bodies, count(s.Body))
		OK(t, fs.WalkDir(s.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
			if path != "SKILL.md" && strings.HasSuffix(path, ".md") {
				files = append(files, count(string(Must(fs.ReadFile(s.FS(), path)))))
			}
			return err
		}))
	}
	sum := func(xs []int) (n int) {
		for _, x := range xs {
			n += x
		}
		return n
	}
	median := func(xs []int) int { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
	t.Logf("%d skills: index %d; bodies %d (median %d); references %d (median %d)", len(bodies), index, sum(bodies), median(bodies), sum(files), median(files))
	if index*10 > sum(bodies) {
		t.Error("the index saves under 90% of the bodies")
	}
}
