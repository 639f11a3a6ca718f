// Eino is an agent with skills on cloudwego/eino, with an OpenAI model. It needs OPENAI_API_KEY.
package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/cloudwego/eino-ext/components/model/openai"
	acl "github.com/cloudwego/eino-ext/libs/acl/openai"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/examples/integrations/internal/cli"
)

func main() { cli.Main("OPENAI_API_KEY", "gpt-6-sol", agent) }

func agent(ctx context.Context, c *conversation.Conversation, model, message string) (string, error) {
	chat, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		APIKey: os.Getenv("OPENAI_API_KEY"), BaseURL: os.Getenv("OPENAI_BASE_URL"), Model: model,
	})
	if err != nil {
		return "", err
	}
	files := new(attachments)
	config := &react.AgentConfig{ToolCallingModel: chat, MaxStep: 2 * cli.MaxTurns}
	config.ToolsConfig.UnknownToolsHandler = func(ctx context.Context, name, args string) (string, error) {
		return skillTool{c, files, conversation.Tool{Name: name}}.InvokableRun(ctx, args)
	}
	for _, t := range c.Tools() {
		config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, skillTool{c, files, t})
	}
	loop, err := react.NewAgent(ctx, config)
	if err != nil {
		return "", err
	}
	turn, err := c.UserTurn(ctx, message)
	if err != nil {
		return "", err
	}
	reply, err := loop.Generate(ctx, []*schema.Message{
		schema.SystemMessage("You are a helpful assistant.\n\n" + c.IndexPrompt()),
		schema.UserMessage(message + "\n\n" + turn.Text),
	}, react.WithChatModelOptions(acl.WithRequestPayloadModifier(files.insert)))
	if err != nil {
		return "", err
	}
	return reply.Content, nil
}

// A skillTool is one of a conversation's tools, as eino wants it.
type skillTool struct {
	c     *conversation.Conversation
	files *attachments
	conversation.Tool
}

func (t skillTool) Info(context.Context) (*schema.ToolInfo, error) {
	var input jsonschema.Schema
	err := json.Unmarshal(t.InputSchema, &input)
	return &schema.ToolInfo{Name: t.Name, Desc: t.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(&input)}, err
}

// InvokableRun returns a model's mistake as text: an error would end eino's run.
func (t skillTool) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	result, err := t.c.Call(ctx, t.Name, json.RawMessage(args))
	if file, ok := cli.AttachmentOf(result); ok {
		t.files.byCall.Store(compose.GetToolCallID(ctx), file)
	}
	return result.Text, err
}
