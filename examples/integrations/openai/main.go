// Openai is an agent with skills on OpenAI's Go SDK and Responses API. It needs OPENAI_API_KEY.
package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/examples/integrations/internal/cli"
)

func main() { cli.Main("OPENAI_API_KEY", openai.ChatModelGPT6Sol, agent) }

func agent(ctx context.Context, c *conversation.Conversation, model, message string) (string, error) {
	client := openai.NewClient()
	params := responses.ResponseNewParams{
		Model:        model,
		Instructions: openai.String("You are a helpful assistant.\n\n" + c.IndexPrompt()),
	}
	for _, t := range c.Tools() {
		var schema map[string]any
		if err := json.Unmarshal(t.InputSchema, &schema); err != nil {
			return "", err
		}
		tool := responses.ToolParamOfFunction(t.Name, schema, false) // strict mode has no optional arguments
		tool.OfFunction.Description = openai.String(t.Description)
		params.Tools = append(params.Tools, tool)
	}
	turn, err := c.UserTurn(ctx, message)
	if err != nil {
		return "", err
	}
	params.Input.OfString = openai.String(message + "\n\n" + turn.Text)

	for range cli.MaxTurns {
		reply, err := client.Responses.New(ctx, params)
		if err != nil {
			return "", err
		}
		var outputs responses.ResponseInputParam
		for _, item := range reply.Output {
			if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
				result, err := c.Call(ctx, call.Name, json.RawMessage(call.Arguments))
				if err != nil {
					return "", err
				}
				output := toolOutput(result)
				output.OfFunctionCallOutput.CallID = openai.String(call.CallID)
				outputs = append(outputs, output)
			}
		}
		if outputs == nil {
			return reply.OutputText(), nil
		}
		params.PreviousResponseID = openai.String(reply.ID)
		params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: outputs}
	}
	return "", errors.New("the model keeps calling tools")
}

// toolOutput returns the answer to a call, with the image or PDF that it read.
func toolOutput(result conversation.Result) responses.ResponseInputItemUnionParam {
	file, ok := cli.AttachmentOf(result)
	if !ok {
		return responses.ResponseInputItemParamOfFunctionCallOutput(result.Text)
	}
	var attached responses.ResponseFunctionCallOutputItemUnionParam
	if file.IsPDF() {
		attached.OfInputFile = &responses.ResponseInputFileContentParam{Filename: openai.String(file.Name), FileData: openai.String(file.URL())}
	} else {
		attached.OfInputImage = &responses.ResponseInputImageContentParam{ImageURL: openai.String(file.URL())}
	}
	return responses.ResponseInputItemParamOfFunctionCallOutput(responses.ResponseFunctionCallOutputItemListParam{
		{OfInputText: &responses.ResponseInputTextContentParam{Text: result.Text}},
		attached,
	})
}
