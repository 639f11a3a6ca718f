package skillmcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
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

// tools serves skills_list, skill_view and the host's own.
type tools struct {
	gate    *gate
	answers *flight.Budget
	loads   *loads
	turns   *flight.Pool
}

// checkTools fails for tools that cannot be offered. The SDK would panic, or let one replace another.
func (opts Options) checkTools() error {
	if opts.Propose != nil && opts.NoTools {
		return errors.New("skillmcp: Propose needs skill_view, which NoTools leaves out")
	}
	taken := map[string]bool{conversation.ListTool: true, conversation.ViewTool: true, manageTool: opts.Propose != nil}
	for _, tool := range opts.Tools {
		if taken[tool.Name] {
			return fmt.Errorf("skillmcp: two tools are named %q; rename the one in Options.Tools", tool.Name)
		}
		taken[tool.Name] = true
		var schema map[string]any
		_ = json.Unmarshal(tool.InputSchema, &schema) // then it has no type
		if tool.Run == nil || schema["type"] != "object" {
			return fmt.Errorf("skillmcp: the tool %q needs a Run, and an InputSchema of type object", tool.Name)
		}
	}
	return nil
}

func addTools(server *mcp.Server, g *gate, x extension, opts Options) {
	t := &tools{gate: g, answers: x.answers, loads: x.loads, turns: flight.NewPool(maxToolCalls)}
	add := func(tool conversation.Tool, hints *mcp.ToolAnnotations, run runFunc) {
		described := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, Annotations: hints}
		server.AddTool(described, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return t.handle(ctx, req, run)
		})
	}
	if !opts.NoTools {
		for _, tool := range conversation.New(g.registry, conversation.Options{}).Tools() {
			add(tool, &mcp.ToolAnnotations{ReadOnlyHint: true}, t.runBuiltin)
		}
	}
	if opts.Propose != nil {
		p := proposer{store: opts.Propose, gate: g, catalog: x.catalog}
		add(p.described(), onlyAdds(), p.run)
	}
	for _, tool := range opts.Tools {
		add(tool, opts.Annotations[tool.Name], t.runnerOf(tool))
	}
}

// A runFunc runs a tool over one of the gate's two views, for which a conversation is cheap.
// Each call gets a new one, since the server cannot know what is still in a client's context.
type runFunc func(ctx context.Context, view *skills.Registry, req *mcp.CallToolRequest) (conversation.Result, error)

func (t *tools) runBuiltin(ctx context.Context, view *skills.Registry, req *mcp.CallToolRequest) (conversation.Result, error) {
	c := conversation.New(view, conversation.Options{Approve: t.gate.approve})
	return c.Call(ctx, req.Params.Name, req.Params.Arguments)
}

// runnerOf runs a tool of the host's, in a conversation that knows what the session has loaded.
func (t *tools) runnerOf(tool conversation.Tool) runFunc {
	return func(ctx context.Context, view *skills.Registry, req *mcp.CallToolRequest) (conversation.Result, error) {
		state := conversation.New(view, conversation.Options{}).State()
		state.Loaded = t.loads.of(req.Session)
		c := conversation.New(view, conversation.Options{State: state, Approve: t.gate.approve, Tools: []conversation.Tool{tool}})
		return c.Call(ctx, tool.Name, req.Params.Arguments)
	}
}

func (t *tools) handle(ctx context.Context, req *mcp.CallToolRequest, run runFunc) (*mcp.CallToolResult, error) {
	view := t.gate.registry
	if req.Params.Name != conversation.ViewTool { // which says why a skill is refused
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
	result, err := t.call(ctx, view, req, run)
	if publish.IsUnavailable(err) {
		return nil, errUnavailable
	}
	if err != nil { // its text may tell of this machine
		t.gate.logger.ErrorContext(ctx, "a tool failed", "tool", req.Params.Name, "cause", scan.Redact(err.Error()))
		result = conversation.Result{Text: "The tool failed on the server, whose log says why. Tell the user.", IsError: true}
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
	for _, l := range result.Loads {
		t.loads.add(ctx, req.Session, l.Skill.Info)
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
func (t *tools) call(ctx context.Context, view *skills.Registry, req *mcp.CallToolRequest, run runFunc) (conversation.Result, error) {
	result, err := parallel.Await(ctx, func() (conversation.Result, error) { return run(ctx, view, req) })
	if err != nil {
		return conversation.Result{}, err
	}
	err = t.checkAnswer(ctx, req.Params, result)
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
		if err := t.gate.refuseFile(result.Resource); err != nil {
			return err
		}
	}
	// A skill's text repeats its arguments, and those are the client's own.
	echoes := len(result.Loads) > 0 && len(scan.Secrets([]byte(args.Arguments))) > 0
	if found := scan.Secrets([]byte(result.Text)); len(found) > 0 && !echoes {
		return fmt.Errorf("the answer was refused, since it has a secret: %s", found[0].Message)
	}
	return nil
}
