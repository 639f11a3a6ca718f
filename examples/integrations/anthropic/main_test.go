package main

import (
	"testing"

	"github.com/skills/skills/examples/integrations/internal/stub"
)

func TestToolLoop(t *testing.T) {
	stub.Loop(t, "ANTHROPIC",
		`{"id": "m", "type": "message", "role": "assistant", "stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "call_1", "name": "skill_view", "input": ARGS}]}`,
		`{"id": "m", "type": "message", "role": "assistant", "stop_reason": "end_turn", "content": [{"type": "text", "text": "Done."}]}`,
		`{"source":{"data":"DATA","media_type":"image/png","type":"base64"},"type":"image"}`,
		`{"source":{"data":"DATA","media_type":"application/pdf","type":"base64"},`,
		agent)
}
