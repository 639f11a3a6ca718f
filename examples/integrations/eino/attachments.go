package main

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/cloudwego/eino/schema"

	"github.com/skills/skills/examples/integrations/internal/cli"
)

// Chat Completions takes only text from a tool, so a file goes in a user's message
// after the tools' answers. eino's OpenAI model refuses a part that is a PDF, so
// that message is put into the request's JSON.

// attachments has the files that tool calls have read.
type attachments struct {
	byCall sync.Map // a call's ID to its cli.Attachment
}

type object = map[string]any

// insert returns the body of a request for history, with the files in it.
func (a *attachments) insert(_ context.Context, history []*schema.Message, body []byte) ([]byte, error) {
	var request map[string]json.RawMessage
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	var sent []json.RawMessage // one for each of history
	if err := json.Unmarshal(request["messages"], &sent); err != nil {
		return nil, err
	}
	var messages []any
	var parts []object
	for i, message := range history {
		messages = append(messages, sent[i])
		if file, ok := a.byCall.Load(message.ToolCallID); ok {
			parts = append(parts, contentPart(file.(cli.Attachment)))
		}
		moreAnswers := i+1 < len(history) && history[i+1].Role == schema.Tool
		if parts != nil && !moreAnswers {
			messages = append(messages, object{"role": "user", "content": parts})
			parts = nil
		}
	}
	encoded, err := json.Marshal(messages)
	if err != nil {
		return nil, err
	}
	request["messages"] = encoded
	return json.Marshal(request)
}

func contentPart(file cli.Attachment) object {
	if file.IsPDF() {
		return object{"type": "file", "file": object{"filename": file.Name, "file_data": file.URL()}}
	}
	return object{"type": "image_url", "image_url": object{"url": file.URL()}}
}
