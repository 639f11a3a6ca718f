package skills_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// mixedSkills has every step-th of 30 names. Some are manual-only and some have paths, and which ones depends on step.
func mixedSkills(step int) Files {
	files := Files{}
	for i := 0; i < 30; i += step {
		var header []string
		if (i+step)%5 == 0 {
			header = append(header, "disable-model-invocation: true")
		}
		if (i+step)%2 == 0 {
			header = append(header, `paths: "*.go"`)
		}
		name := fmt.Sprint("s", i)
		files[name+"/SKILL.md"] = Skill(name, header...)
	}
	return files
}

func TestShortListsAgreeWithList(t *testing.T) {
	base, dir := Registry(t, mixedSkills(2))
	hidden := "s4"
	filtered := base.Filter(func(info skills.Info) bool { return info.Name != hidden })
	views := map[string]*skills.Registry{
		"whole":    base,
		"filtered": filtered,
		"layered":  Must(filtered.Layer(t.Context(), skills.Dir(Tree(t, mixedSkills(3))))),
	}
	check := func(when string) {
		for name, r := range views {
			t.Run(when+"/"+name, func(t *testing.T) {
				want := slices.DeleteFunc(r.List(), func(info skills.Info) bool { return info.ManualOnly })
				var paged []skills.Info
				for offset := 0; offset < 40; offset += 5 {
					page, total := r.ListPage(offset, 5)
					Equal(t, total, len(want))
					paged = append(paged, page...)
				}
				Equal(t, paged, want)
				Equal(t, r.ListWithPaths(), slices.DeleteFunc(want, func(info skills.Info) bool { return info.Paths == nil }))
			})
		}
	}
	check("at first")
	hidden = ""
	check("once the filter has changed")
	Write(t, dir, Files{"a/SKILL.md": Skill("a", `paths: "*.md"`)})
	Must(base.Reload(t.Context()))
	check("after a reload")
}

func TestListPageTakesAnyNumbers(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
	for name, c := range map[string]struct {
		offset, limit int
		want          []string
	}{
		"negative offset": {-1, 1, []string{"kite"}},
		"negative limit":  {0, -1, nil},
		"huge limit":      {1, math.MaxInt, []string{"tea"}},
		"huge offset":     {math.MaxInt, math.MaxInt, nil},
	} {
		t.Run(name, func(t *testing.T) {
			page, _ := r.ListPage(c.offset, c.limit)
			Equal(t, Names(page), c.want)
		})
	}
}
