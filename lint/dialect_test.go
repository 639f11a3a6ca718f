package lint_test

import (
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

// The verdicts are those of strictyaml 1.6.2, the reference validator's parser.
func TestValidateDialect(t *testing.T) {
	const valid, invalid, restricted = "", "invalid-header", "restricted-yaml"
	almostFull := strings.Repeat("x", 1023)
	for name, c := range map[string]struct{ header, want string }{
		"tab after a colon":        {"description:\tx", invalid},
		"tab in plain text":        {"description: a\tb", restricted},
		"tab at the end":           {"description: a\t", restricted},
		"tab after quotes":         {"description: \"a\"\t", invalid},
		"tab before a comment":     {"description: a\t# b", restricted},
		"tab on an empty line":     {"description: a\n\t\nlicense: x", invalid},
		"tab in quotes":            {"description: \"a\tb\n\tc\"", valid},
		"tab in a block":           {"description: |\n  \ta\tb", valid},
		"tab in a comment":         {"description: a\n# b\tc", valid},
		"uneven maps":              {"description: a\nmetadata:\n  a:\n    b: c\n  d:\n     e: f", restricted},
		"a deeper list":            {"description: a\nmetadata:\n  a: b\nallowed-tools:\n    - c", valid},
		"escaped slash":            {`description: "` + almostFull + `\/"`, valid},
		"unquoted backslash":       {`description: ` + almostFull + `\/`, "long-field"},
		"escaped apostrophe":       {`description: "a\'b"`, invalid},
		"backslash ends a quote":   {`description: 'a\'`, valid},
		"lone surrogate":           {`description: "\ud83d"`, valid},
		"surrogate pair":           {`description: "\ud83d\ude00"`, valid},
		"a pair is two characters": {`description: "` + almostFull + `\ud83d\ude00"`, "long-field"},
		"dots before the dashes":   {"description: a\n...\n# c", valid},
		"fields after dots":        {"description: a\n...\nlicense: x", invalid},
		"dots in place of dashes":  {"description: a\n...\nBody.", invalid},
		"dots twice":               {"description: a\n...\n...", invalid},
		"equals sign":              {"description: =", invalid},
	} {
		t.Run(name, func(t *testing.T) {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				file := strings.ReplaceAll("---\nname: kite\n"+c.header+"\n---\n", "\n", lineEnd)
				var codes []string
				for _, d := range Must(lint.Validate(Tree(t, Files{"kite/SKILL.md": file}) + "/kite")) {
					codes = append(codes, d.Code)
				}
				Equal(t, strings.Join(codes, " "), c.want)
			}
		})
	}
}
