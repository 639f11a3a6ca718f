package conversation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/text"
)

// The names of the built-in tools.
const (
	ListTool = "skills_list"
	ViewTool = "skill_view"
)

// A Tool is a function to offer to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"` // JSON Schema that Anthropic and OpenAI both accept
	// Run implements a tool in [Options.Tools]. It is nil in [Conversation.Tools]: use [Conversation.Call].
	Run func(ctx context.Context, c *Conversation, args json.RawMessage) (Result, error) `json:"-"`
}

var builtin = []Tool{listTool, viewTool}

// distinctTools returns the built-in tools and then own. A name that is taken is left out, and is an error.
func distinctTools(own []Tool) (tools []Tool, clash error) {
	tools = slices.Clip(builtin)
	for _, tool := range own {
		if slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == tool.Name }) {
			clash = fmt.Errorf("conversation: two tools are named %q; rename the one in Options.Tools", tool.Name)
			continue
		}
		tools = append(tools, tool)
	}
	return tools, clash
}

// Tools returns the tools to offer to the model: skills_list, skill_view and
// [Options.Tools]. They are the same bytes whatever the catalog.
func (c *Conversation) Tools() []Tool {
	tools := slices.Clone(c.tools)
	for i := range tools {
		tools[i].InputSchema = slices.Clone(tools[i].InputSchema)
		tools[i].Run = nil
	}
	return tools
}

// Call runs one of [Conversation.Tools]. A mistake of the model's, an unknown
// tool included, comes back as a [Result] that says what to do next. A fault of
// the host's comes back as an error: see [IsFault].
func (c *Conversation) Call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	began := time.Now()
	result, err := c.run(ctx, tool, args)
	failed := err != nil || result.IsError
	if failed && c.isObserved() {
		c.emit(ctx, began, failedCall(tool, args, result, err))
	}
	return result, err
}

// failedCall returns the event for a call that ended in a fault, or else in a mistake.
func failedCall(tool string, args json.RawMessage, result Result, fault error) Event {
	e := mistakeEvent(result)
	if fault != nil {
		e = faultEvent(fault)
	}
	e.Tool = clip(tool)
	var asked viewArgs
	if tool == ViewTool && viewParams.Decode(args, &asked) == nil {
		e.Skill = clip(asked.Name)
		e.Path = clip(asked.Path)
	}
	return e
}

func (c *Conversation) run(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if c.toolClash != nil {
		return Result{}, c.toolClash
	}
	i := slices.IndexFunc(c.tools, func(t Tool) bool { return t.Name == tool })
	if i < 0 {
		return unknownTool(tool, c.tools), nil
	}
	if c.tools[i].Run == nil {
		return Result{}, fmt.Errorf("conversation: the tool %s has no Run", tool)
	}
	return c.tools[i].Run(ctx, c, args)
}

func unknownTool(name string, tools []Tool) Result {
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return mistake(fmt.Errorf("there is no tool %q. Use %s", text.Clip(name, 100), strings.Join(names, " or ")))
}
