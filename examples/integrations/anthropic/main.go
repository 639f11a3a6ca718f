// Anthropic is an agent with skills on Anthropic's Go SDK. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/examples/integrations/internal/cli"
)

func main() { cli.Main("ANTHROPIC_API_KEY", anthropic.ModelClaudeSonnet5_5, agent) }

func agent(ctx context.Context, c *conversation.Conversation, model, message string) (string, error) {
	client := anthropic.NewClient()
	params := anthropic.MessageNewParams{
		Model:     model,
		MaxTokens: 8192,
		System:    []anthropic.TextBlockParam{{Text: "You are a helpful assistant.\n\n" + c.IndexPrompt()}},
	}
	for _, t := range c.Tools() {
		tool := anthropic.ToolParam{Name: t.Name, Description: anthropic.String(t.Description)}
		if err := json.Unmarshal(t.InputSchema, &tool.InputSchema); err != nil {
			return "", err
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &tool})
	}
	turn, err := c.UserTurn(ctx, message)
	if err != nil {
		return "", err
	}
	input := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(message + "\n\n" + turn.Text)}

	for range cli.MaxTurns {
		params.Messages = append(params.Messages, anthropic.NewUserMessage(input...))
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			return "", err
		}
		params.Messages = append(params.Messages, reply.ToParam())
		input = nil
		answer := ""
		for _, block := range reply.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				answer += block.Text
			case anthropic.ToolUseBlock:
				result, err := c.Call(ctx, block.Name, block.Input)
				if err != nil {
					return "", err
				}
				input = append(input, toolResult(block.ID, result))
			}
		}
		if input == nil {
			return answer, nil
		}
	}
	return "", errors.New("the model keeps calling tools")
}

// toolResult returns the answer to a call, with the image or PDF that it read.
func toolResult(id string, result conversation.Result) anthropic.ContentBlockParamUnion {
	block := anthropic.NewToolResultBlock(id, result.Text, result.IsError)
	file, ok := cli.AttachmentOf(result)
	if !ok {
		return block
	}
	var attached anthropic.ToolResultBlockParamContentUnion
	if file.IsPDF() {
		attached.OfDocument = anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: file.Base64()}).OfDocument
	} else {
		attached.OfImage = anthropic.NewImageBlockBase64(file.MediaType, file.Base64()).OfImage
	}
	block.OfToolResult.Content = append(block.OfToolResult.Content, attached)
	return block
}
