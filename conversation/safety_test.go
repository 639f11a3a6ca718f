package conversation_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestArgumentsHaveLimits(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": Skill("kite")}, conversation.Options{})
	long := func(n int) string { return `"` + strings.Repeat("a/", n) + `"` }
	for title, call := range map[string]struct{ tool, args, want string }{
		"path":          {"skill_view", `{"name": "kite", "path": ` + long(40_000) + `}`, `"path" is too long: the limit is 4096`},
		"name":          {"skill_view", `{"name": ` + long(600) + `}`, `"name" is too long`},
		"arguments":     {"skill_view", `{"name": "kite", "arguments": ` + long(600_000) + `}`, `"arguments" is too long`},
		"query":         {"skills_list", `{"query": ` + long(40_000) + `}`, `"query" is too long`},
		"capital key":   {"skill_view", `{"name": "kite", "PATH": ` + long(3000) + `}`, `"path" is too long`},
		"repeated key":  {"skill_view", `{"name": "kite", "path": ` + long(3000) + `, "path": null}`, `"path" is too long`},
		"a huge call":   {"skills_list", `{"query": ` + long(9<<20) + `}`, "a call may have 16 MiB"},
		"within limits": {"skill_view", `{"name": "kite", "path": "` + strings.Repeat("茶", 50) + `", "arguments": ` + long(9000) + `}`, "not found"},
	} {
		t.Run(title, func(t *testing.T) {
			result := Must(c.Call(t.Context(), call.tool, json.RawMessage(call.args)))
			Equal(t, result.IsError, true)
			Contains(t, result.Text, call.want)
		})
	}
}
