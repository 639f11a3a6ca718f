package store_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestToolPassesFaultsOn(t *testing.T) {
	fsys := NewFlaky(Files{"kite/SKILL.md": Skill("kite")})
	tool := Must(store.Open(Tree(t, nil), store.Options{})).Tool(store.ToolOptions{})
	c := conversation.New(Load(t, skills.FS(fsys)), conversation.Options{Tools: []conversation.Tool{tool}})
	fsys.Refuse("")
	args := `{"action": "create", "name": "kite", "reason": "It worked.", "description": "Flies.", "content": "Run."}`
	result, err := c.Call(t.Context(), "skill_manage", json.RawMessage(args))
	if !errors.Is(err, skills.ErrUnavailable) {
		t.Errorf("got %q and the error %v", result.Text, err)
	}
}
