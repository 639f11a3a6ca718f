package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/toolargs"
)

// maxArgs is the most bytes of a script's arguments, which every system can pass to a process.
const maxArgs = 100_000

var runParams = toolargs.Params{
	toolargs.Text("name", toolargs.MaxName, "The skill's name.").Required(),
	toolargs.Text("script", toolargs.MaxPath, `The script, relative to the skill, such as "scripts/convert.py".`).Required(),
	toolargs.Texts("args", 10_000, maxArgs, "Its arguments."),
	toolargs.Text("stdin", 4<<20, "Its standard input."),
}

// Tool returns skill_run, for [conversation.Options.Tools]. It runs scripts of the
// skills that the conversation may read, and the model gives their input.
func Tool(opts Options) conversation.Tool {
	return conversation.Tool{
		Name: "skill_run",
		Description: "Runs one of a skill's scripts, when its instructions say to. There is no shell: give each argument by itself. " +
			"Relative paths in arguments start at a work folder.",
		InputSchema: runParams.Schema(),
		Run: func(ctx context.Context, c *conversation.Conversation, raw json.RawMessage) (conversation.Result, error) {
			mistake := func(err error) (conversation.Result, error) {
				return conversation.Result{Text: text.Contain(err.Error()), IsError: true}, nil
			}
			var args struct {
				Name, Script, Stdin string
				Args                []string
			}
			if err := runParams.Decode(raw, &args); err != nil {
				return mistake(err)
			}
			if all := strings.Join(args.Args, " "); strings.Contains(all, "\x00") || len(all)+8*len(args.Args) > maxArgs {
				return mistake(errors.New("the arguments are over 100 kB, or hold a NUL. Pass large data as stdin"))
			}
			skill, err := c.Use(ctx, args.Name)
			if err != nil {
				return mistake(err)
			}
			opts := opts
			opts.Stdin = strings.NewReader(args.Stdin)
			r, err := Run(ctx, skill, args.Script, args.Args, opts)
			explained := []error{skills.ErrNotFound, skills.ErrOutside, skills.ErrTooLarge, ErrNotScript, ErrNoSandbox, exec.ErrNotFound}
			if slices.ContainsFunc(explained, func(target error) bool { return errors.Is(err, target) }) {
				return mistake(err)
			} else if err != nil {
				return conversation.Result{}, err
			}
			out := fmt.Sprintf("Exit code %d.", r.ExitCode)
			if r.TimedOut {
				out = "The script was ended at its time limit."
			}
			if r.Stdout != "" {
				out += "\nStandard output:\n" + r.Stdout
			}
			if r.Stderr != "" {
				out += "\nStandard error:\n" + r.Stderr
			}
			return conversation.Result{Text: text.Contain(strings.ToValidUTF8(out, "\uFFFD")), IsError: r.ExitCode != 0}, nil
		},
	}
}
