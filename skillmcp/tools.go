package skillmcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/flight"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
	"github.com/skills/skills/internal/support/toolargs"
)

// tools serves skills_list and skill_view.
type tools struct {
	gate    *gate
	answers *flight.Budget
	turns   *flight.Pool
}

func addTools(server *mcp.Server, g *gate, answers *flight.Budget) {
	t := &tools{gate: g, answers: answers, turns: flight.NewPool(maxToolCalls)}
	for _, tool := range t.fresh(g.registry).Tools() {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		}, t.handle)
	}
}

// fresh returns a conversation for one call, since the server cannot know what is
// still in a client's context. That is cheap as long as r is one of the gate's two views.
func (t *tools) fresh(r *skills.Registry) *conversation.Conversation {
	return conversation.New(r, conversation.Options{Approve: t.gate.approve})
}

func (t *tools) handle(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	view := t.gate.registry
	if req.Params.Name == conversation.ListTool {
		if err := t.gate.renewListable(ctx); err != nil {
			return nil, errUnavailable
		}
		view = t.gate.listable
	}
	// The turn lasts until the answer has room, so that no more answers than turns wait for it.
	release, err := t.turns.Take(ctx, 1)
	if err != nil {
		return nil, errBusy
	}
	defer release()
	result, err := t.call(ctx, view, req.Params)
	if publish.IsUnavailable(err) {
		return nil, errUnavailable
	}
	if err != nil {
		return nil, err
	}
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	size := textSize([]byte(result.Text))
	if attached := attachment(result.Resource); attached != nil {
		content = append(content, attached)
		size += base64.StdEncoding.EncodedLen(len(result.Resource.Data))
	}
	if err := reserve(ctx, t.answers, req.Session, size); err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{Content: content, IsError: result.IsError}, nil
}

// attachment returns an image or a PDF as content, and nil for any other file or one that could
// never have room. It goes by the bytes, since a model's API refuses a file under a wrong type.
func attachment(file *skills.Resource) mcp.Content {
	if file == nil || !file.Binary {
		return nil
	}
	if base64.StdEncoding.EncodedLen(len(file.Data)) > largeAnswers {
		return nil
	}
	switch mediaType := http.DetectContentType(file.Data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return &mcp.ImageContent{MIMEType: mediaType, Data: file.Data}
	case "application/pdf":
		return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: uriOf(file.Skill, file.Path), MIMEType: mediaType, Blob: file.Data}}
	}
	return nil
}

// call runs a tool, and puts a refusal in the place of an answer that has a secret.
func (t *tools) call(ctx context.Context, view *skills.Registry, call *mcp.CallToolParamsRaw) (conversation.Result, error) {
	result, err := parallel.Await(ctx, func() (conversation.Result, error) {
		return t.fresh(view).Call(ctx, call.Name, call.Arguments)
	})
	if err != nil {
		return conversation.Result{}, err
	}
	err = t.checkAnswer(ctx, call, result)
	if publish.IsUnavailable(err) {
		return conversation.Result{}, err
	}
	if err != nil {
		t.gate.logger.WarnContext(ctx, "refused a tool's answer", "cause", err.Error())
		return conversation.Result{Text: err.Error() + ".", IsError: true}, nil
	}
	return result, nil
}

// checkAnswer covers what approving a skill does not: a file that is no part of its
// bundle, and one that gained a secret between the approval and the read.
func (t *tools) checkAnswer(ctx context.Context, call *mcp.CallToolParamsRaw, result conversation.Result) error {
	var args struct{ Name, Path, Arguments string }
	// This reads them as the tool did, which has reported any mistake.
	_ = json.NewDecoder(bytes.NewReader(call.Arguments)).Decode(&args)
	overLimit := utf8.RuneCountInString(args.Name) > toolargs.MaxName || utf8.RuneCountInString(args.Path) > toolargs.MaxPath
	refusedUnread := result.IsError && overLimit
	if call.Name == conversation.ViewTool && !refusedUnread { // any other failure may list a file's headings
		if err := t.gate.checkFile(ctx, args.Name, args.Path); err != nil {
			return err
		}
	}
	// The file may have changed since, so the very bytes that are attached are checked too.
	if attachment(result.Resource) != nil {
		if found := t.gate.secretsIn(result.Resource.Data); len(found) > 0 {
			return fmt.Errorf("the file was refused, since it has a secret: %s", found[0].Message)
		}
	}
	// A skill's text repeats its arguments, and those are the client's own.
	echoes := len(result.Loads) > 0 && len(scan.Secrets([]byte(args.Arguments))) > 0
	if found := scan.Secrets([]byte(result.Text)); len(found) > 0 && !echoes {
		return fmt.Errorf("the answer was refused, since it has a secret: %s", found[0].Message)
	}
	return nil
}
