package skills_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func described(n int, prefix string, description func(i int) string) skills.Root {
	files := fstest.MapFS{}
	for i := range n {
		name := fmt.Sprintf("%s%03d", prefix, i)
		files[name+"/SKILL.md"] = &fstest.MapFile{Data: []byte("---\nname: " + name + "\ndescription: " + description(i) + "\n---\nBody.")}
	}
	return skills.FS(files)
}

func TestBudgetGivesWayInSteps(t *testing.T) {
	long := func(int) string {
		return "Tunes string instruments. " + strings.Repeat("It knows many things. ", 15) + "Use when a string sounds flat. Do not use for drums."
	}
	opts := skills.Options{Roots: []skills.Root{described(1, "zither", long), described(99, "bundled", long)}}
	r := Must(skills.New(t.Context(), opts))
	Equal(t, r.Index(skills.IndexOptions{}).Shortened, nil)

	index := r.Index(skills.IndexOptions{Budget: 3200, Pinned: []string{"Bundled050"}, SearchTool: "find"})
	Equal(t, []int{len(index.Shortened), len(index.Omitted), strings.Count(index.Text, "Use when a string sounds flat.")}, []int{99, 0, 100})
	Contains(t, index.Text, "- zither000: Tunes string instruments.", "- bundled050: "+long(0), "99 descriptions are shortened", "find tool")

	index = r.Index(skills.IndexOptions{Budget: 900})
	Contains(t, index.Text, "- zither000: Use when a string", "- bundled098\n")
	Equal(t, index.Omitted, nil)

	opts.Index.Budget = 500
	r = Must(skills.New(t.Context(), opts))
	index = r.Index(opts.Index)
	Equal(t, r.IndexPrompt(), index.Text)
	Contains(t, index.Text, "- zither000\n", "!bundled098", fmt.Sprint(len(index.Omitted), " more skills are not listed"))
	Equal(t, index.Omitted[len(index.Omitted)-1], "bundled098")
	Equal(t, codes(r.Diagnostics()), "index-over-budget")
	Equal(t, Must(r.Open("bundled098")).Description, long(0))
	Equal(t, found(r.Search("bundled098", 1)), []string{"bundled098"})
}

func TestBudgetHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	pieces := []string{"Flies kites. ", "查询天气，", "当用户问天气时使用。", "Use when it is windy ", "a<b & c ", "🪁 ", "supercalifragilistic", "and "}
	r := Load(t, described(150, "s", func(int) string {
		s := "A "
		for range random.IntN(40) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}))
	for range 400 {
		opts := skills.IndexOptions{Budget: 1 + random.IntN(1<<random.IntN(16)), Format: skills.Format(random.IntN(2))}
		count := skills.EstimateTokens
		if scale := 1 + random.IntN(12); random.IntN(2) == 0 {
			count = func(s string) int { return len(s) / scale }
			opts.CountTokens = count
		}
		index := r.Index(opts)
		over := len(index.Shortened)+len(index.Omitted) > 0
		listed := strings.Count(index.Text, "\n- s") + strings.Count(index.Text, "<name>")
		if n := count(index.Text); n != index.Tokens || n > opts.Budget || over && opts.Budget > 300 && n < opts.Budget*8/10 ||
			listed+len(index.Omitted) != 150 || !utf8.ValidString(index.Text) || strings.Contains(index.Text, "a<b") {
			t.Fatalf("%+v gave %d tokens and omitted %d:\n%s", opts, n, len(index.Omitted), index.Text)
		}
	}
}

func TestShorteningKeepsWhatTells(t *testing.T) {
	filler := strings.Repeat(" It does more.", 30)
	for description, want := range map[string]string{
		"Knots." + filler + " This skill should be used when the user asks to splice a rope" + filler: "Use to splice a rope",
		"Knots and bends of all kinds. Avoid use when wet." + filler:                                  "Knots and bends",
		"打绳结的工具。" + strings.Repeat("功能很多。", 30) + "当用户要系绳子时使用。":                                       "当用户要系绳子",
	} {
		Contains(t, Load(t, described(50, "s", func(int) string { return description })).Index(skills.IndexOptions{Budget: 1200}).Text, "- s000: "+want)
	}
}
