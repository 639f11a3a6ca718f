package learn

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/support/toolargs"
)

var notesParams = toolargs.Params{
	toolargs.Choice("action", []string{"recall", "record"}, "recall before a task, record after it.").Required(),
	toolargs.Text("task", maxText, "What the user wants done, in a sentence or two.").Required(),
	toolargs.Text("worked", maxText, "For record: the steps and commands that worked."),
	toolargs.Text("failed", maxText, "For record: what was tried and failed, and why."),
}

// Tool returns skill_notes, for [conversation.Options.Tools]. With it the agent
// calls [Journal.Record], which is given the skills that its conversation has
// loaded, and [Journal.Recall].
func (j *Journal) Tool() conversation.Tool {
	return conversation.Tool{
		Name: "skill_notes",
		Description: "Keeps notes on tasks. Before a task of several steps, recall the notes on similar ones. " +
			"After it, record what worked and what failed. Leave out secrets and personal data.",
		InputSchema: notesParams.Schema(),
		Run:         j.runTool,
	}
}

func (j *Journal) runTool(ctx context.Context, c *conversation.Conversation, raw json.RawMessage) (conversation.Result, error) {
	var args struct{ Action, Task, Worked, Failed string }
	if err := notesParams.Decode(raw, &args); err != nil {
		return mistake(err.Error())
	}
	if strings.TrimSpace(args.Task) == "" {
		return mistake(needsTask)
	}
	switch args.Action {
	case "recall":
		return j.recallFor(ctx, c, args.Task)
	case "record":
		return j.recordFor(ctx, c, Record{Task: args.Task, Worked: args.Worked, Failed: args.Failed})
	}
	return mistake(`"action" must be recall or record.`)
}

const needsTask = `Say in "task" what the user wants done.`

func mistake(explanation string) (conversation.Result, error) {
	return conversation.Result{Text: explanation, IsError: true}, nil
}

func (j *Journal) recallFor(ctx context.Context, c *conversation.Conversation, task string) (conversation.Result, error) {
	result, err := j.Recall(ctx, c, task)
	if err == nil && result.Text == "" {
		result.Text = "There are no notes on a similar task."
	}
	return result, err
}

func (j *Journal) recordFor(ctx context.Context, c *conversation.Conversation, r Record) (conversation.Result, error) {
	loaded := c.State().Loaded
	newest := loaded[max(0, len(loaded)-maxSkills):]
	for _, skill := range newest {
		r.Skills = append(r.Skills, skill.ID)
	}
	_, err := j.Record(ctx, r)
	if errors.Is(err, errNoTask) {
		return mistake(needsTask)
	}
	if err != nil {
		return conversation.Result{}, err
	}
	return conversation.Result{Text: "Recorded."}, nil
}
