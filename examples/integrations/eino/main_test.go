package main

import (
	"testing"

	"github.com/skills/skills/examples/integrations/internal/stub"
)

func TestToolLoop(t *testing.T) {
	stub.Loop(t, "OPENAI",
		`{"choices": [{"message": {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": {"name": "skill_view", "arguments": "ARGS"}}]}}]}`,
		`{"choices": [{"message": {"role": "assistant", "content": "Done."}}]}`,
		`{"image_url":{"url":"data:image/png;base64,DATA"},"type":"image_url"}`,
		`{"file":{"file_data":"data:application/pdf;base64,DATA","filename":"menu.pdf"},"type":"file"}`,
		agent)
}
