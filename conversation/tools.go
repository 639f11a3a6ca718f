package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/toolargs"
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

// The most characters of a query, and of a skill's arguments.
const (
	maxQuery     = 64 << 10
	maxArguments = 1 << 20
)

var listParams = toolargs.Params{
	toolargs.Text("query", maxQuery, "Keywords, or the task in a sentence."),
	toolargs.Integer("page", "Which page of the list, from 1."),
}

var viewParams = toolargs.Params{
	toolargs.Text("name", toolargs.MaxName, "The skill's name.").Required(),
	toolargs.Text("path", toolargs.MaxPath,
		`A file to read, relative to the skill: "references/api.md", or one section as "references/api.md#errors". Leave it out to load the skill.`),
	toolargs.Text("arguments", maxArguments, "What the skill is to work on, if it takes arguments."),
	toolargs.Flag("force", "Load the skill again although it is already loaded."),
}

var builtin = []Tool{{
	Name:        ListTool,
	Description: "Finds skills: instructions for particular tasks. With a query it searches all skills, also those that the system prompt does not list. Without one it lists them in pages.",
	InputSchema: listParams.Schema(),
	Run:         list,
}, {
	Name:        ViewTool,
	Description: "Loads a skill's instructions, or reads one of its files. Load a skill before you start a task that matches it.",
	InputSchema: viewParams.Schema(),
	Run:         view,
}}

// Tools returns the tools to offer to the model: skills_list, skill_view and
// [Options.Tools]. They are the same bytes whatever the catalog.
func (c *Conversation) Tools() []Tool {
	tools := slices.Concat(builtin, c.opts.Tools)
	for i := range tools {
		tools[i].InputSchema, tools[i].Run = slices.Clone(tools[i].InputSchema), nil
	}
	return tools
}

// Call runs one of [Conversation.Tools]. A mistake of the model's, an unknown
// tool included, comes back as a [Result] that says what to do next.
func (c *Conversation) Call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	var names []string
	for _, t := range slices.Concat(builtin, c.opts.Tools) {
		if t.Name == tool && t.Run == nil {
			return Result{}, fmt.Errorf("conversation: the tool %s has no Run", tool)
		} else if t.Name == tool {
			return t.Run(ctx, c, args)
		}
		names = append(names, t.Name)
	}
	return failure(fmt.Errorf("there is no tool %q. Use %s", text.Clip(tool, 100), strings.Join(names, " or "))), nil
}

func list(_ context.Context, c *Conversation, raw json.RawMessage) (Result, error) {
	const pageSize, matches = 50, 10
	var args struct {
		Query string
		Page  int
	}
	if err := listParams.Decode(raw, &args); err != nil {
		return failure(err), nil
	}
	var b strings.Builder
	if strings.TrimSpace(args.Query) != "" {
		for _, m := range c.registry.Search(args.Query, matches) {
			b.WriteString(entry(m.Info))
			if !m.Strong() {
				b.WriteString(" (weak match)")
			}
		}
		if b.Len() == 0 {
			return Result{Text: "No skill matches. Try other words, or leave out the query to list all."}, nil
		}
		return Result{Text: "The best matches first. Load one with " + ViewTool + "." + b.String()}, nil
	}
	infos := slices.DeleteFunc(c.registry.List(), func(info skills.Info) bool { return info.ManualOnly })
	page, pages := max(args.Page, 1), (len(infos)+pageSize-1)/pageSize
	if pages == 0 {
		return Result{Text: "There are no skills."}, nil
	} else if page > pages {
		return failure(fmt.Errorf("there is no page %d; the last is %d", page, pages)), nil
	}
	fmt.Fprintf(&b, "%d skills. Load one with %s.", len(infos), ViewTool)
	for _, info := range infos[(page-1)*pageSize : min(page*pageSize, len(infos))] {
		b.WriteString(entry(info))
	}
	if page < pages {
		fmt.Fprintf(&b, "\nThis is page %d of %d. Pass \"page\": %d for the next, or search with a query.", page, pages, page+1)
	}
	return Result{Text: b.String()}, nil
}

func view(ctx context.Context, c *Conversation, raw json.RawMessage) (Result, error) {
	var args struct {
		Name, Path, Arguments string
		Force                 bool
	}
	err := viewParams.Decode(raw, &args)
	if err == nil && args.Name == "" {
		err = errors.New(`"name" is required: the name of a skill from the system prompt or from ` + ListTool)
	}
	if err != nil {
		return failure(err), nil
	}
	if args.Path != "" && !strings.EqualFold(path.Clean(args.Path), walk.FileName) {
		return c.read(ctx, args.Name, args.Path), nil
	}
	s, err := c.open(args.Name, false)
	if err != nil {
		return failure(c.advise(err)), nil
	}
	r := c.invoke(ctx, Load{Skill: s, Args: args.Arguments}, args.Force)
	if r.IsError {
		err = ctx.Err() // an approval that was cancelled is no mistake of the model's
	}
	return r, err
}

func (c *Conversation) advise(err error) error {
	if errors.Is(err, skills.ErrNotFound) {
		return fmt.Errorf("%w. %s searches all skills", err, ListTool)
	}
	return err
}
