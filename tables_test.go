package skills_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestInexactNamesAndPathsFollowReloads(t *testing.T) {
	r, dir := Registry(t, at(nil, "brew-tea", "kite"))
	answers := func(r *skills.Registry) (all []string) {
		for _, name := range []string{"Brew Tea", "Brew Coffee", "brew-tee", "Kite", "dir:Kite"} {
			info, err := r.Lookup(name)
			all = append(all, fmt.Sprint(name, info, err))
		}
		for _, folder := range []string{"/brew-tea", "/kite", "/apple"} {
			info, _, ok := r.Owner(dir + folder + "/notes.md")
			all = append(all, fmt.Sprint(folder, info, ok))
		}
		return all
	}
	for _, step := range []struct{ name, folder, content string }{
		{"a new description", "brew-tea", strings.Replace(Skill("brew-tea"), "About", "More about", 1)},
		{"manual-only", "brew-tea", Skill("brew-tea", manual)},
		{"for the model again", "brew-tea", Skill("brew-tea")},
		{"a new name", "brew-tea", Skill("brew-coffee")},
		{"a clash", "brew-tea", Skill("kite")},
		{"an edit to the loser", "brew-tea", Skill("kite", manual)},
		{"a skill before the others", "apple", Skill("apple")},
	} {
		t.Run(step.name, func(t *testing.T) {
			earlier := r.Snapshot()
			before := answers(earlier)
			Write(t, dir, Files{step.folder + "/SKILL.md": step.content})
			Must(r.Reload(t.Context()))
			Equal(t, answers(r), answers(Load(t, skills.Dir(dir))))
			Equal(t, answers(earlier), before)
		})
	}
}

// BenchmarkLookupAfterEdit times the first inexact name, mistyped name and path that follow a reload of one skill.
func BenchmarkLookupAfterEdit(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := Generate(b, n, 100)
			r := settled(b, skills.Options{Roots: []skills.Root{skills.Dir(dir)}})
			edits := 0
			edit := func() {
				edits++
				Write(b, dir, Files{"skill-000007/SKILL.md": Skill("skill-000007", fmt.Sprint("version: ", edits))})
				Must(r.Reload(b.Context()))
			}
			inexact := func() { Must(r.Lookup("Skill 000007")) }
			mistyped := func() {
				_, err := r.Lookup("skill-00007x")
				Contains(b, fmt.Sprint(err), "Near names")
			}
			path := func() { r.Owner(dir + "/skill-000007/SKILL.md") }
			t := race(b, edit, inexact, mistyped, path)
			b.ReportMetric(t[1]*1e3, "ms-inexact")
			b.ReportMetric(t[2]*1e3, "ms-mistyped")
			b.ReportMetric(t[3]*1e3, "ms-path")
		})
	}
}
