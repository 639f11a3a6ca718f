package lint

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
)

// header reports what other loaders would refuse or misread. The loader's own
// diagnostics say it best, so the general reasons are given only where it has none.
func (s *skill) header(opened *skills.Skill) {
	doc := opened.Document()
	refusal := doc.CheckStrict()
	explained := false
	repair := repairAdvice(opened)
	invalid := func(line int, message, fix string) {
		s.report(line, "invalid-header", message)
		if fix = cmp.Or(fix, repair); fix != "" {
			s.advise(fix)
		}
		explained = true
	}
	for _, d := range opened.Diagnostics() {
		switch d.Code {
		case skills.CodeLongDescription: // reported by specification
		case skills.CodeBadSidecar:
			s.findings = append(s.findings, notLoaded(d))
		case skills.CodeFileNameCase:
			s.reportWith(0, "no-skill-file", d.Message, d.Fix)
		case skills.CodeCutAtComment, skills.CodeBadList: // valid YAML, so --fix leaves it
			invalid(d.Line, d.Message, d.Fix)
		default:
			if inHeader := d.Path == opened.Location; inHeader && refusal != nil {
				invalid(d.Line, d.Message, "")
			}
		}
	}
	if doc.HasBOM() {
		invalid(1, "the file starts with a byte order mark, which hides the header from other loaders", "")
	}
	if at := firstNotUTF8(opened.Body); at >= 0 {
		s.reportWith(s.bodyLine(opened, at), "invalid-header", "the body is not UTF-8, so other loaders refuse or garble the file", saveAsUTF8)
	}
	if refusal != nil && !explained {
		invalid(1, refusal.Error(), "")
	}
	if _, isText := opened.Header["metadata"].(string); isText && !explained {
		invalid(doc.Line("metadata"), "metadata is text, and other loaders need a map", "Write each of its keys on an indented line.")
	}
}

// firstNotUTF8 returns the offset of the first byte of s that is no part of a character, or -1.
func firstNotUTF8(s string) int {
	if utf8.ValidString(s) { // far faster than the search
		return -1
	}
	for at, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[at:], string(utf8.RuneError)) {
			return at
		}
	}
	return -1
}

// repairAdvice returns what to do about a damaged header that [Fix] would refuse, or else "".
func repairAdvice(opened *skills.Skill) string {
	head := strings.TrimSuffix(opened.Document().Text(), opened.Body)
	if !utf8.ValidString(head) {
		return saveAsUTF8
	}
	if key, meant := misspeltRequired(opened.Header); key != "" {
		return "First write " + meant + " in place of " + key + "."
	}
	return ""
}

const saveAsUTF8 = "Save the file as UTF-8."
