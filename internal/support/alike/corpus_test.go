package alike_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills/internal/support/alike"
	. "github.com/skills/skills/internal/testkit"
)

// A prompt is a request that a publisher wrote for one of its skills.
type prompt struct {
	Query, Source string
	Relevant      []string
}

// heldOut reports whether p's publisher had no part in choosing the parameters.
func (p prompt) heldOut() bool {
	return !strings.HasPrefix(p.Source, "NVIDIA/") && !strings.HasPrefix(p.Source, "samber/")
}

func TestCorpus(t *testing.T) {
	f := Must(os.Open(Data(t, "search/queries.jsonl")))
	defer f.Close()
	var all []prompt
	for lines := json.NewDecoder(f); lines.More(); {
		var p prompt
		OK(t, lines.Decode(&p))
		all = append(all, p)
	}
	for name, prompts := range map[string][]prompt{
		"all":      all,
		"tuned on": slices.DeleteFunc(slices.Clone(all), prompt.heldOut),
		"held out": slices.DeleteFunc(slices.Clone(all), func(p prompt) bool { return !p.heldOut() }),
	} {
		var texts []string
		for _, p := range prompts {
			texts = append(texts, p.Query)
		}
		t.Run(name+"/as given", func(t *testing.T) { wantPure(t, prompts, Must(alike.Groups(t.Context(), texts, 3))) })
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(name, "/shuffle ", seed), func(t *testing.T) { wantPure(t, prompts, shuffled(t, texts, seed)) })
		}
	}
}

// wantPure checks that nine groups in ten have the prompts of one skill only.
func wantPure(t *testing.T, prompts []prompt, groups [][]int) {
	t.Helper()
	pure := 0
	found := map[string]bool{}
	for _, group := range groups {
		skill := prompts[group[0]].Relevant[0]
		if !slices.ContainsFunc(group, func(i int) bool { return prompts[i].Relevant[0] != skill }) {
			pure++
			found[skill] = true
		}
	}
	recurring := 0
	counts := map[string]int{}
	for _, p := range prompts {
		counts[p.Relevant[0]]++
		if counts[p.Relevant[0]] == 3 {
			recurring++
		}
	}
	t.Logf("%d of %d groups are pure; %d of %d skills with three prompts have a pure group", pure, len(groups), len(found), recurring)
	if pure == 0 || pure*10 < len(groups)*9 {
		t.Error("want some groups, and 90% of them pure")
	}
}
