package store_test

import (
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestALostHistoryIsCalledNoRecord(t *testing.T) {
	s, _ := kitchen(t)
	OK(t, os.Remove(s.Dir()+"/.audit/tea.jsonl"))
	for name, err := range map[string]error{
		"log":      second(s.Log(t.Context(), "tea")),
		"rollback": second(s.Rollback(t.Context(), "tea", 0)),
	} {
		t.Run(name, func(t *testing.T) {
			is(t, err, skills.ErrNotFound)
			Contains(t, err.Error(), "the store has no record of it")
		})
	}
}
