package lint

import (
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/scan"
)

// A file collects the findings about one file.
type file struct {
	skill, path string
	text        string
	findings    []skills.Diagnostic

	lineEnds []int                 // the offset after each line of text, once asked for
	code     func(offset int) bool // see inCode
	teaches  *bool                 // see teachesSkills
}

func (f *file) report(line int, code, message string) {
	r, _ := rule(code)
	f.findings = append(f.findings, skills.Diagnostic{
		Skill: scan.Redact(f.skill), Path: f.path, Line: max(line, 1), Severity: r.Severity, Code: code, Message: scan.Redact(text.Line(message)), Fix: r.Fix,
	})
}

// reportWith is report with advice in place of the rule's.
func (f *file) reportWith(line int, code, message, fix string) {
	f.report(line, code, message)
	f.advise(fix)
}

// advise replaces the rule's advice in the last finding.
func (f *file) advise(fix string) { f.findings[len(f.findings)-1].Fix = fix }

// grade replaces the rule's severity in the last finding.
func (f *file) grade(severity skills.Severity) { f.findings[len(f.findings)-1].Severity = severity }

func (f *file) lineAt(offset int) int {
	if f.lineEnds == nil {
		end := 0
		for line := range strings.Lines(f.text) {
			end += len(line)
			f.lineEnds = append(f.lineEnds, end)
		}
	}
	before, _ := slices.BinarySearch(f.lineEnds, offset+1)
	return min(before+1, len(f.lineEnds))
}

// around returns the text of a line on each side of text[start:end], as far as a reader would relate it.
func (f *file) around(start, end int) (before, after string) {
	const reach = 160
	before = f.text[max(0, start-reach):start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after = f.text[end:min(len(f.text), end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	return before, after
}

// inCode reports whether an offset is in a code span or block.
func (f *file) inCode(offset int) bool {
	if f.code == nil {
		f.code = outline.Code(f.text)
	}
	return f.code(offset)
}
