package lint

import (
	"slices"

	"github.com/skills/skills"
)

// A Rule is one kind of finding.
type Rule struct {
	Code     string          `json:"code"`     // stable
	Severity skills.Severity `json:"severity"` // the usual one; a finding has its own
	// Security marks what a stranger's skill could do harm with. Such a finding stops an install.
	Security bool   `json:"security,omitempty"`
	Fix      string `json:"fix"`
}

// An error breaks the skill, a warning is very likely a mistake, and a note is a matter of taste.
const (
	failure = skills.SeverityError
	warning = skills.SeverityWarning
	note    = skills.SeverityInfo
)

var rules = []Rule{
	{"not-loaded", failure, false, "Correct what the message names."},
	{"no-skill-file", failure, false, "Add a SKILL.md, spelt in capitals."},
	{"invalid-header", failure, false, "Run skillctl lint --fix."},
	{"invalid-name", failure, false, "Use up to 64 lower-case letters, digits and single hyphens."},
	{"name-mismatch", failure, false, "Give the folder and the skill the same name."},
	{"long-field", failure, false, "Shorten it, and move the detail into the body."},
	{"unknown-field", failure, false, "Move it under metadata, as text."},
	{"restricted-yaml", failure, false, "Write each key once, and lists and maps as indented blocks."},
	{"broken-link", failure, false, "Correct the path, or add the file."},
	{"missing-file", failure, false, "Correct the path, or add the file."},
	{"wrong-case", failure, false, "Spell the path as the file is spelt."},
	{"bad-evals", failure, false, "Correct what the message names."},
	{"missing-prerequisite", failure, false, "Add that skill. If it is a program, write requires: {bins: [NAME]}."},
	{"circular-prerequisite", failure, false, "Move what they share into a skill of its own."},
	{"hidden-unicode", failure, true, "Remove the characters: a model reads them, and a reviewer does not."},
	{"secret", failure, true, "Revoke it, and have the skill read it from an environment variable."},
	{"not-scanned", failure, true, "Make it a readable file, or a plain zip or tar.gz, within the limits; or remove it."},
	{"target", failure, false, "Change what the message names."},
	{"download-and-run", warning, true, "Install from a package manager, or pin the download and check its digest on a line of its own."},
	{"dead-anchor", warning, false, "Link to a heading that the file has, or remove the part after #."},
	{"misspelt-key", warning, false, "Spell the key as harnesses do."},
	{"host-path", warning, false, "Write the path from the skill's folder, or from the user's project or home."},
	{"unfilled-template", warning, false, "Replace it with your own text."},
	{"unfilled-rule", warning, false, "Write out what the rule should match, or put * in the argument's place."},
	{"duplicate-name", warning, false, "Rename one of them."},
	{"nested-skill", warning, false, "Move it beside its parent, or rename the file: most loaders stop at the outer skill."},
	{"long-body", note, false, "Move detail into files under references/, and link to them."},
	{"deep-reference", note, false, "Link to it from SKILL.md: a model may only skim what is further away."},
	{"unmentioned-file", note, false, "Say in SKILL.md when to read it, or remove it."},
	{"no-contents", note, false, `Start it with a heading "Contents" and a list of its sections.`},
	{"not-third-person", note, false, `Say what the skill does: "Converts…", not "I can…" or "You can…".`},
	{"no-when-to-use", note, false, `Add a sentence such as "Use when the user…".`},
	{"competing-descriptions", note, false, "Say in each what sets it apart, or merge them."},
}

// Rules returns every rule. Only [Validate] applies unknown-field and restricted-yaml.
func Rules() []Rule { return slices.Clone(rules) }

func rule(code string) (Rule, bool) {
	i := slices.IndexFunc(rules, func(r Rule) bool { return r.Code == code })
	return rules[max(i, 0)], i >= 0
}

// IsSecurity reports whether a finding is of a rule with [Rule.Security].
func IsSecurity(d skills.Diagnostic) bool {
	r, ok := rule(d.Code)
	return ok && r.Security
}
