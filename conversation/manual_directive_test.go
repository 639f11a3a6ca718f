package conversation_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/testkit"
)

func TestOnlyTheUserRunsAManualSkillsDirectives(t *testing.T) {
	project := testkit.Tree(t, testkit.Files{".claude/commands/ship.md": "Result: !`deploy $1`"})
	var ran []string
	c := conversation.New(testkit.Load(t, skills.Project(project)), conversation.Options{
		Directives: func(_ context.Context, d skills.Directive) (string, error) {
			ran = append(ran, d.Command)
			return "done", nil
		},
	})
	testkit.Must(c.UserTurn(t.Context(), "/ship staging"))
	again := testkit.Must(c.Call(t.Context(), "skill_view", json.RawMessage(`{"name": "ship", "arguments": "prod"}`)))
	testkit.Equal(t, again.IsError, false)
	testkit.Equal(t, ran, []string{"deploy 'staging'"})
}
