package withhold_test

import (
	"testing"

	"github.com/skills/skills/internal/core/withhold"
)

func TestOrdinaryNamesCostNoAllocation(t *testing.T) {
	for _, name := range []string{"scripts/run.py", "references/token-refresh.md", "assets/tokens.json", "data/2024-01-01/a table of results (1).yaml"} {
		if n := testing.AllocsPerRun(10, func() { withhold.InSkill(name) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
