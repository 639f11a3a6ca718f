package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/skills/skills/conversation"
)

// A record is all that is kept of a conversation, so any replica can take its next turn.
type record struct {
	Turns    int                `json:"turns"`
	Messages []message          `json:"messages"`
	Skills   conversation.State `json:"skills"`
}

type message struct {
	Role string    `json:"role"` // "user", "assistant" or "tool"
	Text string    `json:"text,omitempty"`
	Call *toolCall `json:"call,omitempty"`
}

type toolCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// chat takes one turn. After a fault nothing is saved, so the caller can send the message again.
func (s *service) chat(ctx context.Context, r request) (any, error) {
	registry, err := s.registry(ctx, r.tenant)
	if err != nil {
		return nil, err
	}
	rec, err := s.tables.load(ctx, r.tenant, r.conversation)
	if err != nil {
		return nil, err
	}
	c := conversation.New(registry, conversation.Options{State: rec.Skills, OnEventContext: s.traceEvent})

	added, err := c.UserTurn(ctx, string(r.body))
	if err != nil {
		return nil, err
	}
	rec.Messages = append(rec.Messages, message{Role: "user", Text: strings.TrimSpace(string(r.body) + "\n\n" + added.Text)})
	reply := scriptedModel(c.IndexPrompt(), rec.Messages)
	for reply.Call != nil {
		result, err := c.Call(ctx, reply.Call.Name, reply.Call.Args)
		if err != nil {
			return nil, err
		}
		rec.Messages = append(rec.Messages, reply, message{Role: "tool", Text: result.Text})
		reply = scriptedModel(c.IndexPrompt(), rec.Messages)
	}

	rec.Messages = append(rec.Messages, reply)
	rec.Skills = c.State()
	rec.Turns++
	return reply, s.tables.save(ctx, r.tenant, r.conversation, rec)
}

// scriptedModel stands in for a model. It loads a skill for "use NAME", searches for
// "find WORDS", and repeats what the tool said. To anything else it shows its system prompt.
func scriptedModel(system string, messages []message) message {
	last := messages[len(messages)-1]
	if last.Role == "tool" {
		return message{Role: "assistant", Text: last.Text}
	}
	call := func(tool string, args map[string]string) message {
		encoded, _ := json.Marshal(args) // strings always encode
		return message{Role: "assistant", Call: &toolCall{tool, encoded}}
	}
	line, _, _ := strings.Cut(last.Text, "\n")
	switch verb, rest, _ := strings.Cut(line, " "); verb {
	case "use":
		return call(conversation.ViewTool, map[string]string{"name": rest})
	case "find":
		return call(conversation.ListTool, map[string]string{"query": rest})
	}
	return message{Role: "assistant", Text: `Say "use NAME" or "find WORDS".` + "\n\n" + system}
}
