package main

import (
	"testing"

	"github.com/skills/skills/examples/integrations/internal/stub"
)

func TestToolLoop(t *testing.T) {
	stub.Loop(t, "OPENAI",
		`{"id": "r", "output": [{"type": "function_call", "call_id": "call_1", "name": "skill_view", "arguments": "ARGS"}]}`,
		`{"id": "r", "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}]}`,
		`{"image_url":"data:image/png;base64,DATA","type":"input_image"}`,
		`{"file_data":"data:application/pdf;base64,DATA","filename":"menu.pdf","type":"input_file"}`,
		agent)
}
