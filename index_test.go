package skills_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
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

func long(int) string {
	return "Tunes string instruments. " + strings.Repeat("It knows many things. ", 15) + "Use when a string sounds flat. Do not use for drums."
}

// listing returns the descriptions in a compact index, and the names that have none.
func listing(index skills.Index) (descriptions map[string]string, names []string) {
	descriptions = map[string]string{}
	for line := range strings.SplitSeq(index.Text, "\n") {
		if entry, ok := strings.CutPrefix(line, "- "); ok {
			name, description, _ := strings.Cut(entry, ": ")
			descriptions[name] = description
		}
		if packed, ok := strings.CutPrefix(line, "By name only: "); ok {
			names = strings.Split(packed, ", ")
		}
	}
	return descriptions, names
}

func TestRootsGiveWayInOrder(t *testing.T) {
	r := Load(t, described(2, "own", long), described(20, "team", long), described(200, "public", long))
	for name, c := range map[string]struct {
		budget int
		want   map[string]int
	}{
		"all fit":                     {30_000, map[string]int{"own whole": 2, "team whole": 20, "public whole": 200}},
		"the last is cut":             {10_000, map[string]int{"own whole": 2, "team whole": 20, "public cut": 200}},
		"the last cannot say enough":  {7000, map[string]int{"own whole": 2, "team whole": 20, "public named": 200}},
		"names follow a cut root":     {2550, map[string]int{"own whole": 2, "team cut": 20, "public named": 200}},
		"only the first is described": {1500, map[string]int{"own whole": 2, "team named": 20, "public named": 200}},
	} {
		t.Run(name, func(t *testing.T) {
			descriptions, names := listing(r.Index(skills.IndexOptions{Budget: c.budget}))
			root := func(name string) string { return strings.TrimRight(name, "0123456789") }
			got := map[string]int{}
			for name, description := range descriptions {
				if description == long(0) {
					got[root(name)+" whole"]++
				} else {
					got[root(name)+" cut"]++
				}
			}
			for _, name := range names {
				got[root(name)+" named"]++
			}
			Equal(t, got, c.want)
		})
	}
}

func TestIndexOfALargeCatalog(t *testing.T) {
	r := Load(t, described(5, "own", long), skills.Dir(Data(t, "search/skills")))
	index := r.Index(skills.IndexOptions{SearchTool: "find"})
	descriptions, names := listing(index)
	t.Logf("%d names, %d tokens", len(names), index.Tokens)
	Equal(t, slices.Collect(maps.Values(descriptions)), slices.Repeat([]string{long(0)}, 5))
	Equal(t, names, index.Shortened)
	Equal(t, index.Omitted, nil)
	if index.Tokens >= 25_000/2 {
		t.Errorf("it takes %d tokens", index.Tokens)
	}

	for _, budget := range []int{52_000, 80_000} {
		index = r.Index(skills.IndexOptions{Budget: budget})
		descriptions, _ = listing(index)
		for _, name := range index.Shortened {
			if d := descriptions[name]; skills.EstimateTokens(d) < 15 || strings.HasPrefix(d, "This skill ") {
				t.Errorf("within %d, %s is a stub: %q", budget, name, d)
			}
		}
	}
}

func TestBudgetGivesWayInSteps(t *testing.T) {
	opts := skills.Options{Roots: []skills.Root{described(1, "zither", long), described(99, "bundled", long)}}
	r := Must(skills.New(t.Context(), opts))
	Equal(t, r.Index(skills.IndexOptions{}).Shortened, nil)

	index := r.Index(skills.IndexOptions{Budget: 3800, Pinned: []string{"Bundled050"}, SearchTool: "find"})
	Equal(t, len(index.Shortened), 98)
	Equal(t, strings.Count(index.Text, "Use when a string sounds flat."), 100)
	Contains(t, index.Text, "- zither000: "+long(0), "- bundled050: "+long(0), "98 descriptions are shortened", "find tool", "English keywords")

	index = r.Index(skills.IndexOptions{Budget: 2500, Format: skills.FormatXML})
	Contains(t, index.Text, "<description>"+long(0), "\n<skill><name>bundled098</name></skill>\n")

	opts.Index.Budget = 500
	r = Must(skills.New(t.Context(), opts))
	index = r.Index(opts.Index)
	Equal(t, r.IndexPrompt(), index.Text)
	Contains(t, index.Text, "- zither000: "+long(0), "bundled000, bundled001", "!bundled098", fmt.Sprint(len(index.Omitted), " more skills are not listed"))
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
		descriptions, names := listing(index)
		listed := len(descriptions) + len(names) + strings.Count(index.Text, "<name>")
		n := count(index.Text)
		for fault, found := range map[string]bool{
			"miscounted":  n != index.Tokens,
			"over budget": n > opts.Budget,
			"lost skills": listed+len(index.Omitted) != 150,
			"broken text": !utf8.ValidString(index.Text) || strings.Contains(index.Text, "a<b"),
			"wasted room": len(index.Omitted) > 0 && opts.Budget > 300 && n < opts.Budget*8/10,
			"unfair":      len(descriptions) > 0 && len(names) > 0,
			"stubs": slices.ContainsFunc(index.Shortened, func(name string) bool {
				return descriptions[name] != "" && skills.EstimateTokens(descriptions[name]) < 19
			}),
		} {
			if found {
				t.Fatalf("%s: %+v gave %d tokens and omitted %d:\n%s", fault, opts, n, len(index.Omitted), index.Text)
			}
		}
	}
}

func TestShorteningKeepsWhatTells(t *testing.T) {
	filler := strings.Repeat(" It does more.", 30)
	for description, want := range map[string]string{
		"Knots." + filler + " This skill should be used when the user asks to splice a rope" + filler: "Use to splice a rope",
		"Knots and bends of all kinds. Avoid use when wet." + filler:                                  "Knots and bends",
		"打绳结的工具。" + strings.Repeat("功能很多。", 30) + "当用户要系绳子时使用。":                                       "打绳结的工具。功能很多。 当用户要系绳子",
		"This skill allows agents to splice ropes." + filler:                                          "Splice ropes.",
		"A skill for splicing ropes." + filler:                                                        "Splicing ropes.",
		"A skill tree planner." + filler:                                                              "A skill tree planner.",
		"Knots." + filler + " Use when wet.":                                                          "Knots. It does more.",
	} {
		Contains(t, Load(t, described(50, "s", func(int) string { return description })).Index(skills.IndexOptions{Budget: 1650}).Text, "- s000: "+want)
	}
}
