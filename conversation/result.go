package conversation

import (
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// A Result is text to add to the conversation. An empty Text adds nothing.
type Result struct {
	Text string
	// IsError marks a mistake of the model's or the user's, which Text explains.
	// A method's error return is only for the host's faults.
	IsError bool
	// Loads are the skills that were invoked, prerequisites first.
	Loads []Load
	// Resource is the file that was read, if any. Text has only a description of a
	// binary one, so attach an image or a PDF to the tool's result.
	Resource *skills.Resource
}

// A Load is one invocation of a skill. Skill.AllowedTools pre-approve tools until
// the user's next message, and never restrict any.
type Load struct {
	Skill  *skills.Skill
	Args   string
	ByUser bool // the user invoked this skill by a command
	// Fork is set if the harness is to run the skill in a subagent, and to add
	// its answer to the result's text. That takes [Options.Forks].
	Fork *Fork
}

// add appends other to r. The sum is an error only if every part is.
func (r *Result) add(other Result) {
	if other.Text == "" {
		return
	}
	if r.Text == "" {
		r.IsError = other.IsError
	} else {
		r.IsError = r.IsError && other.IsError
		r.Text += "\n\n"
	}
	r.Text += other.Text
	r.Loads = append(r.Loads, other.Loads...)
}

// notice marks s as the harness's words, which no skill's text can pass for.
func notice(s string) Result { return Result{Text: "<skill_notice>" + s + "</skill_notice>"} }

// entry returns a skill as the index lists it.
func entry(info skills.Info) string {
	if info.NameOnly {
		return "\n- " + text.Inline(info.Name)
	}
	description := text.Clip(info.Description+" "+info.WhenToUse, 1024)
	return "\n- " + text.Inline(info.Name) + ": " + text.Inline(description)
}

func entries(infos []skills.Info) string {
	var list strings.Builder
	for _, info := range infos {
		list.WriteString(entry(info))
	}
	return list.String()
}
