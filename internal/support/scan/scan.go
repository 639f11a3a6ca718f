// Package scan holds the security rules: secrets, downloads that are run at
// once, and text that no reviewer sees. They cover every byte of a file, whatever
// its encoding, size or line length, in linear time, and what an archive holds.
package scan

import (
	"path"
	"slices"
	"strings"
	"unsafe"
)

// The codes of the rules.
const (
	Secret         = "secret"
	DownloadAndRun = "download-and-run"
	HiddenUnicode  = "hidden-unicode"
	NotScanned     = "not-scanned" // a part of an archive that the rules could not be applied to
)

// maxFindings is the most that one rule reports in one file. Only matches that
// are reported count towards it.
const maxFindings = 20

// A Finding is a line that breaks a rule. Its message never quotes the file's text.
// One within an archive is on line 1, and its message names the member and its line.
type Finding struct {
	Code    string
	Line    int
	Message string
}

// A match is a finding whose line has not been counted yet.
type match struct {
	offset  int
	message string
}

// File applies every rule to the file with the slash-separated path name,
// and to what it holds if it is an archive.
func File(name string, data []byte) []Finding {
	return unpackAndApply(name, data, everyRule)
}

func everyRule(name string, data []byte) []Finding {
	texts := decodings(borrow(data))
	hidden := apply(HiddenUnicode, texts, func(s string) []match { return findHidden(path.Base(name), s) })
	texts = withPlainForms(texts)
	downloads := apply(DownloadAndRun, texts, func(s string) []match { return findUnwarned(name, s) })
	return slices.Concat(hidden, apply(Secret, texts, findSecrets), downloads)
}

// Secrets applies the rule for secrets alone to a text. For a file, use [Bar].
func Secrets(data []byte) []Finding { return secretRule("", data) }

// Bar returns what bars a file from being published, or nil. That is its first
// secret, within archives too, or else a part of it that could not be scanned.
func Bar(data []byte) *Finding {
	found := unpackAndApply("", data, secretRule)
	if len(found) == 0 {
		return nil
	}
	secret := slices.IndexFunc(found, func(f Finding) bool { return f.Code == Secret })
	return &found[max(secret, 0)]
}

func secretRule(_ string, data []byte) []Finding {
	return apply(Secret, withPlainForms(decodings(borrow(data))), findSecrets)
}

// borrow saves copying a large file. No finding keeps any of the result.
func borrow(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// apply runs a rule over several readings of one file. They may count lines
// differently, so it reports from one only: the first that shows the most.
func apply(code string, texts []string, find func(string) []match) []Finding {
	var most []Finding
	for _, s := range texts {
		matches := find(s)
		if len(matches) == 0 {
			continue
		}
		slices.SortStableFunc(matches, func(a, b match) int { return a.offset - b.offset })
		var findings []Finding
		line, counted := 1, 0
		for _, m := range matches {
			line += countLineEnds(s, counted, m.offset)
			counted = m.offset
			findings = append(findings, Finding{code, line, m.message})
		}
		if findings = slices.Compact(findings); len(findings) > len(most) {
			most = findings
		}
	}
	return most
}

// countLineEnds counts each LF, CRLF and lone CR in s[from:to].
func countLineEnds(s string, from, to int) int {
	part := s[from:to]
	return strings.Count(part, "\n") + strings.Count(part, "\r") - strings.Count(part, "\r\n")
}
