package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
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
// skills that the conversation may read, and the model gives their input. The folders
// of the conversation's registry are guarded, as well as [Options.Roots].
func Tool(opts Options) conversation.Tool {
	return conversation.Tool{
		Name: "skill_run",
		Description: "Runs one of a skill's scripts, when its instructions say to. There is no shell: give each argument by itself. " +
			"Relative paths in arguments start at a work folder.",
		InputSchema: runParams.Schema(),
		Run: func(ctx context.Context, c *conversation.Conversation, raw json.RawMessage) (conversation.Result, error) {
			return runCall(ctx, c, raw, opts)
		},
	}
}

// A call is the arguments of skill_run.
type call struct {
	Name, Script, Stdin string
	Args                []string
}

func decodeCall(raw json.RawMessage) (call, error) {
	var args call
	if err := runParams.Decode(raw, &args); err != nil {
		return call{}, err
	}
	const pointerSize = 8 // each argument also takes a place in the process's argv
	joined := strings.Join(args.Args, " ")
	size := len(joined) + pointerSize*len(args.Args)
	if size > maxArgs || strings.Contains(joined, "\x00") {
		return call{}, errors.New("the arguments are over 100 kB, or hold a NUL. Pass large data as stdin")
	}
	return args, nil
}

func runCall(ctx context.Context, c *conversation.Conversation, raw json.RawMessage, opts Options) (conversation.Result, error) {
	args, err := decodeCall(raw)
	if err != nil {
		return explain(err)
	}
	skill, err := c.Use(ctx, args.Name)
	if err != nil {
		return explain(err)
	}
	opts.Stdin = strings.NewReader(args.Stdin)
	opts.Stdout = nil // the output is for the model
	opts.Stderr = nil
	opts.mapPath = c.Registry().MapPath
	opts.Roots = slices.Concat(opts.Roots, foldersOnDisk(c.Registry()))
	result, err := Run(ctx, skill, args.Script, args.Args, opts)
	if isForModel(err) {
		return explain(err)
	}
	if err != nil {
		return conversation.Result{}, err
	}
	return report(result, opts.mapPath), nil
}

// foldersOnDisk returns where a script could change the registry's skills, or plant one.
func foldersOnDisk(r *skills.Registry) []string {
	var dirs []string
	for _, folder := range r.Folders() {
		if filepath.IsAbs(folder.Path) {
			dirs = append(dirs, folder.Path)
		}
	}
	return dirs
}

// isForModel reports whether an error of [Run] is one that the model can act on, or tell the user of.
func isForModel(err error) bool {
	explained := []error{skills.ErrNotFound, skills.ErrOutside, skills.ErrTooLarge, ErrNotScript, ErrUntrusted, ErrNoSandbox, exec.ErrNotFound}
	return slices.ContainsFunc(explained, func(target error) bool { return errors.Is(err, target) })
}

// explain returns a mistake as a result, and a fault of the host's as an error.
func explain(err error) (conversation.Result, error) {
	if conversation.IsFault(err) {
		return conversation.Result{}, err
	}
	return conversation.Result{Text: text.Contain(err.Error()), IsError: true}, nil
}

// report tells the model how a script ended. mapPath gives a path as the model knows it, or "".
func report(r Result, mapPath func(string) string) conversation.Result {
	out := fmt.Sprintf("Exit code %d.", r.ExitCode)
	if r.TimedOut {
		out = "The script was ended at its time limit."
	}
	if r.Kept != "" {
		if kept := mapPath(r.Kept); kept != "" {
			out += "\nThe files that it made are in " + kept + "."
		}
	}
	if r.Stdout != "" {
		out += "\nStandard output:\n" + r.Stdout
	}
	if r.Stderr != "" {
		out += "\nStandard error:\n" + r.Stderr
	}
	out = strings.ToValidUTF8(out, "\uFFFD")
	return conversation.Result{Text: text.Contain(out), IsError: r.ExitCode != 0}
}
