package conversation_test

import (
	"encoding/json"
	"testing"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestUntrustedStays(t *testing.T) {
	r, _ := Registry(t, Files{"dig/SKILL.md": Skill("dig", "context: fork")})
	subagentOf := func(c *conversation.Conversation) *conversation.Conversation {
		fork := Must(c.UserTurn(t.Context(), "/dig")).Loads[0].Fork
		return conversation.New(r, conversation.Options{InFork: fork})
	}
	// Each case marks a conversation, and returns one that must then be untrusted.
	for name, after := range map[string]func(c *conversation.Conversation) *conversation.Conversation{
		"a second mark": func(c *conversation.Conversation) *conversation.Conversation {
			c.MarkUntrusted("a page")
			c.MarkUntrusted("another page")
			return c
		},
		"a compaction": func(c *conversation.Conversation) *conversation.Conversation {
			c.MarkUntrusted("a page")
			Must(c.Restore(t.Context()))
			return c
		},
		"a stored state": func(c *conversation.Conversation) *conversation.Conversation {
			c.MarkUntrusted("a page")
			var state conversation.State
			OK(t, json.Unmarshal(Must(json.Marshal(c.State())), &state))
			return conversation.New(r, conversation.Options{State: state})
		},
		"down to a subagent": func(c *conversation.Conversation) *conversation.Conversation {
			c.MarkUntrusted("a page")
			return subagentOf(c)
		},
		"up from a subagent": func(c *conversation.Conversation) *conversation.Conversation {
			subagentOf(c).MarkUntrusted("a page")
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := conversation.New(r, conversation.Options{Forks: true})
			Equal(t, c.Untrusted(), "")
			Equal(t, after(c).Untrusted(), "a page")
		})
	}
}
