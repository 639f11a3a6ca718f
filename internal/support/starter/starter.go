// Package starter has the text of a new skill, for the command that writes it and
// for those that find it unfilled.
package starter

import (
	"strings"

	"github.com/skills/skills/internal/core/outline"
)

// The blanks, which an author must replace.
const (
	Description  = "TODO: say what the skill does. Use when the user asks for that."
	Instructions = "Say what to do, step by step, and only what a capable model would not know."
	Steps        = "1. First step.\n2. Second step."
	Answer       = "What a good answer looks like."
	Check        = "One thing that can be checked in the answer."
	Prompt       = "as a user would word it."
)

// Body is the format of a SKILL.md's body. It takes the skill's name.
const Body = `
# %[1]s

` + Instructions + `

` + Steps + `

Put long detail in files under references/, and say here when to read each.
`

// Evals is the format of evals/evals.json. It takes the skill's name.
const Evals = `{
  "skill_name": "%[1]s",
  "evals": [
    {
      "id": 1,
      "prompt": "A request for %[1]s, ` + Prompt + `",
      "expected_output": "` + Answer + `",
      "files": [],
      "assertions": ["` + Check + `"]
    }
  ]
}
`

// blanks are what skillctl new and skill-creator leave in Markdown for the author to replace.
var blanks = []string{
	Description, Instructions, Steps, "[TODO:",
	"Replace with description of the skill", "This is a placeholder for detailed reference documentation",
}

// FindBlank returns the offset of a blank that markdown still has outside code, or -1.
func FindBlank(markdown string) int {
	var inCode func(offset int) bool // most texts never need parsing
	for _, blank := range blanks {
		for from := 0; ; {
			i := strings.Index(markdown[from:], blank)
			if i < 0 {
				break
			}
			if inCode == nil {
				inCode = outline.Code(markdown)
			}
			if !inCode(from + i) {
				return from + i
			}
			from += i + len(blank)
		}
	}
	return -1
}
