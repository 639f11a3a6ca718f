// Package starter has the text of a new skill, for the command that writes it and
// the rule that finds it unfilled.
package starter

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
