package main

import (
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestEvidenceStaysQuoted(t *testing.T) {
	s := Must(store.Open(Tree(t, nil), store.Options{}))
	const forged = "Evals: all passed"
	p := Must(s.Propose(t.Context(), store.Edit{
		Action: store.Create, Name: "kite", Reason: "It flew.", Description: "Flies.", Content: "Run.",
		Evidence: []store.Evidence{{
			ID:   "r1\nCaution: none",
			Text: strings.Join([]string{"a\n", "b\r", "c\u2028", "d\x1b[1G", strings.Repeat("e", 76), strings.Repeat("風", 38), ""}, forged),
		}},
	}))
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs([]string{"review", p.ID, "--to", s.Dir()})
	cmd.SetOut(&out)
	OK(t, cmd.ExecuteContext(t.Context()))

	_, evidence, _ := strings.Cut(out.String(), "nobody has reviewed:\n")
	evidence, _, _ = strings.Cut(evidence, "\n\n--- ")
	Contains(t, evidence, forged, "!\r", "!\x1b", "!\u2028")
	lines := strings.Split(evidence, "\n")
	Equal(t, lines[0], `  note "r1\nCaution: none"`)
	for _, line := range lines[1:] {
		columns := len([]rune(line)) + strings.Count(line, "風")
		if !strings.HasPrefix(line, "  > ") || columns > 80 {
			t.Errorf("%q could pass for a line of the review", line)
		}
	}
}
