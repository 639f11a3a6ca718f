package store_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// A person who approved a grant for a script has approved that script, and no later one.
func TestTheFilesOfASkillWithGrantsWaitForReview(t *testing.T) {
	const approved = "echo steep\n"
	draft := Tree(t, Files{"SKILL.md": Skill("tea", "allowed-tools: Bash(sh scripts/*)"), "scripts/brew.sh": approved})
	for title, c := range map[string]struct {
		edit  string
		waits bool
	}{
		"its body":         {`"action": "patch", "old_string": "Body", "new_string": "Text"`, false},
		"a patched script": {`"action": "patch", "path": "scripts/brew.sh", "old_string": "steep", "new_string": "boil"`, true},
		"a new script":     {`"action": "write_file", "path": "scripts/pour.sh", "content": "echo pour"`, true},
	} {
		t.Run(title, func(t *testing.T) {
			ctx := t.Context()
			s := Must(store.Open(Tree(t, nil), store.Options{}))
			first, _, err := s.ProposeDraft(ctx, store.Draft{Dir: draft, Reason: "It worked."})
			OK(t, err)
			Must(s.Approve(ctx, first.ID, false))

			tools := []conversation.Tool{s.Tool(store.ToolOptions{AutoApply: true})}
			chat := conversation.New(Load(t, skills.Dir(s.Dir())), conversation.Options{Tools: tools})
			result := Must(chat.Call(ctx, "skill_manage", json.RawMessage(`{"name": "tea", "reason": "It is better.", `+c.edit+"}")))
			if !c.waits {
				Contains(t, result.Text, "Done")
				return
			}

			pending := Must(s.Proposals(ctx))
			if len(pending) != 1 {
				t.Fatalf("%d proposals are pending, want 1. The tool said: %s", len(pending), result.Text)
			}
			Contains(t, pending[0].Caution, "allowed-tools")
			scripts := filepath.Join(s.Dir(), "tea", "scripts")
			Equal(t, len(Must(os.ReadDir(scripts))), 1)
			Equal(t, string(Must(os.ReadFile(filepath.Join(scripts, "brew.sh")))), approved)
		})
	}
}
