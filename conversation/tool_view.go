package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"path"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/toolargs"
)

// maxArguments is the most characters of a skill's arguments.
const maxArguments = 1 << 20

var viewParams = toolargs.Params{
	toolargs.Text("name", toolargs.MaxName, "The skill's name.").Required(),
	toolargs.Text("path", toolargs.MaxPath,
		`A file to read, relative to the skill: "references/api.md", or one section as "references/api.md#errors". Leave it out to load the skill.`),
	toolargs.Text("arguments", maxArguments, "What the skill is to work on, if it takes arguments."),
	toolargs.Flag("force", "Load the skill again although it is already loaded."),
}

type viewArgs struct {
	Name, Path, Arguments string
	Force                 bool
}

var viewTool = Tool{
	Name:        ViewTool,
	Description: "Loads a skill's instructions, or reads one of its files. Load a skill before you start a task that matches it.",
	InputSchema: viewParams.Schema(),
	Run:         runView,
}

func runView(ctx context.Context, c *Conversation, raw json.RawMessage) (Result, error) {
	var args viewArgs
	if err := viewParams.Decode(raw, &args); err != nil {
		return explain(err)
	}
	if args.Name == "" {
		return explain(errors.New(`"name" is required: the name of a skill from the system prompt or from ` + ListTool))
	}
	isSkillItself := args.Path == "" || walk.IsSkillFile(path.Clean(args.Path))
	if isSkillItself {
		return c.load(ctx, args.Name, args.Arguments, args.Force)
	}
	return c.read(ctx, args.Name, args.Path)
}
