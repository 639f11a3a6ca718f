package skillmcp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/flight"
)

// tools serves skills_list and skill_view.
type tools struct {
	registry *skills.Registry
	answers  *flight.Budget
	turns    *flight.Pool
}

func addTools(server *mcp.Server, r *skills.Registry, answers *flight.Budget) {
	t := &tools{registry: r, answers: answers, turns: flight.NewPool(maxToolCalls)}
	for _, tool := range t.fresh(r).Tools() {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		}, t.handle)
	}
}

// fresh returns a conversation for one call, since the server cannot know what is
// still in a client's context. Resuming an empty one spares it writing an index.
func (t *tools) fresh(r *skills.Registry) *conversation.Conversation {
	return conversation.New(r, conversation.Options{State: conversation.State{Version: 1}})
}

func (t *tools) handle(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	// The turn lasts until the answer has room, so that no more answers than turns wait for it.
	release, err := t.turns.Take(ctx, 1)
	if err != nil {
		return nil, errBusy
	}
	defer release()
	result, err := t.fresh(t.registry).Call(ctx, req.Params.Name, req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	if err := reserve(ctx, t.answers, req.Session, textSize([]byte(result.Text))); err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError}, nil
}
