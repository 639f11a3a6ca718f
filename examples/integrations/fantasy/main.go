// Fantasy is an agent with skills on charm.land/fantasy, with an Anthropic model. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/examples/integrations/internal/cli"
)

func main() { cli.Main("ANTHROPIC_API_KEY", "claude-sonnet-5-5", agent) }

func agent(ctx context.Context, c *conversation.Conversation, model, message string) (string, error) {
	provider, err := anthropic.New(anthropic.WithAPIKey(os.Getenv("ANTHROPIC_API_KEY")), anthropic.WithBaseURL(os.Getenv("ANTHROPIC_BASE_URL")))
	if err != nil {
		return "", err
	}
	chat, err := provider.LanguageModel(ctx, model)
	if err != nil {
		return "", err
	}
	// A fault ends the run through its context, so that the model is never shown one.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &session{c: c, fail: fail}
	tools, err := s.tools()
	if err != nil {
		return "", err
	}
	turn, err := c.UserTurn(ctx, message)
	if err != nil {
		return "", err
	}
	loop := fantasy.NewAgent(chat,
		fantasy.WithSystemPrompt("You are a helpful assistant.\n\n"+c.IndexPrompt()),
		fantasy.WithTools(tools...),
		fantasy.WithStopConditions(fantasy.StepCountIs(cli.MaxTurns)),
	)
	reply, err := loop.Generate(ctx, fantasy.AgentCall{Prompt: message + "\n\n" + turn.Text, PrepareStep: s.attach})
	if fault := context.Cause(ctx); fault != nil {
		return "", fault
	}
	if err != nil {
		return "", err
	}
	if last := reply.Steps[len(reply.Steps)-1]; len(last.Content.ToolCalls()) > 0 {
		return "", errors.New("the model keeps calling tools")
	}
	return reply.Response.Content.Text(), nil
}

// A session is what the tools of one run share.
type session struct {
	c     *conversation.Conversation
	fail  context.CancelCauseFunc
	files sync.Map // a call's ID to the fantasy.FilePart that it read
}

func (s *session) tools() ([]fantasy.AgentTool, error) {
	var tools []fantasy.AgentTool
	for _, t := range s.c.Tools() {
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		if err := json.Unmarshal(t.InputSchema, &schema); err != nil {
			return nil, err
		}
		info := fantasy.ToolInfo{Name: t.Name, Description: t.Description, Parameters: schema.Properties, Required: schema.Required}
		tools = append(tools, &skillTool{session: s, info: info})
	}
	return tools, nil
}

// attach puts each file in a user's message after the answer that read it. In the
// answer itself, fantasy would send a PDF as an image, which the API refuses.
func (s *session) attach(ctx context.Context, step fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
	var messages []fantasy.Message
	for _, message := range step.Messages {
		messages = append(messages, message)
		if files := s.filesOf(message); files != nil {
			messages = append(messages, fantasy.Message{Role: fantasy.MessageRoleUser, Content: files})
		}
	}
	return ctx, fantasy.PrepareStepResult{Messages: messages}, nil
}

func (s *session) filesOf(message fantasy.Message) (files []fantasy.MessagePart) {
	for _, part := range message.Content {
		answer, ok := fantasy.AsMessagePart[fantasy.ToolResultPart](part)
		if !ok {
			continue
		}
		if file, ok := s.files.Load(answer.ToolCallID); ok {
			files = append(files, file.(fantasy.FilePart))
		}
	}
	return files
}

// A skillTool is one of a conversation's tools, as fantasy wants it.
type skillTool struct {
	*session
	info    fantasy.ToolInfo
	options fantasy.ProviderOptions
}

func (t *skillTool) Info() fantasy.ToolInfo                          { return t.info }
func (t *skillTool) ProviderOptions() fantasy.ProviderOptions        { return t.options }
func (t *skillTool) SetProviderOptions(opts fantasy.ProviderOptions) { t.options = opts }

func (t *skillTool) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	result, err := t.c.Call(ctx, call.Name, json.RawMessage(call.Input))
	if err != nil {
		t.fail(err)
		return fantasy.ToolResponse{}, err
	}
	if result.IsError {
		return fantasy.NewTextErrorResponse(result.Text), nil
	}
	if file, ok := cli.AttachmentOf(result); ok {
		t.files.Store(call.ID, fantasy.FilePart{Filename: file.Name, MediaType: file.MediaType, Data: file.Data})
	}
	return fantasy.NewTextResponse(result.Text), nil
}
