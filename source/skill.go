package source

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Skill is a skill made in code. Its text needs no quoting: a registry gives it
// back as it is here, but for white space around a value of the header.
type Skill struct {
	// Name is required. It is one line of at most 256 bytes, with single spaces and no invisible characters.
	Name string
	// Description is required. It tells a model what the skill does, and when to use it.
	Description string
	// Body is the instructions, in Markdown.
	Body string

	WhenToUse    string   // follows the description in the index
	ArgumentHint string   // for autocomplete
	Arguments    []string // names for its arguments, by position
	Paths        []string // globs of the files that the skill is for

	ManualOnly      bool     // only the user may invoke it
	ModelOnly       bool     // it is no command for the user
	AllowedTools    []string // rules such as "Read" or "Bash(git add *)"
	DisallowedTools []string

	Model   string // the model that it asks for
	Effort  string // its reasoning effort
	Context string // "fork" to run in a subagent
	Agent   string // the type of that subagent

	License       string
	Compatibility string
	Metadata      map[string]string

	// Files are its other files, by their paths with slashes, such as "references/api.md".
	Files map[string]File
}

// Markdown returns the skill's SKILL.md, for a source that stores one. It fails
// for a skill that a registry would skip, or would know by another name.
func (s Skill) Markdown() ([]byte, error) {
	if err := checkName(s.Name); err != nil {
		return nil, err
	}
	if !strings.ContainsFunc(s.Description, isVisible) {
		return nil, errors.New("the description is empty")
	}
	h := s.header()
	if h.invalid || !utf8.ValidString(s.Body) {
		return nil, errors.New("its text is not valid UTF-8")
	}
	head := "---\n" + h.String() + "---\n"
	if len(head) >= maxHeader {
		return nil, errors.New("the header is over 64 KiB; move text to the body")
	}
	return []byte(head + s.Body), nil
}

func checkName(name string) error {
	const maxName = 256
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > maxName:
		return fmt.Errorf("the name is over %d bytes", maxName)
	case name != strings.Join(strings.Fields(name), " "):
		return errors.New("the name has white space other than single spaces between words")
	case strings.ContainsFunc(name, func(r rune) bool { return r != ' ' && !isVisible(r) }):
		return errors.New("the name has an invisible character")
	}
	return nil
}

func isVisible(r rune) bool {
	return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func (s Skill) header() *headerWriter {
	h := &headerWriter{}
	h.text("name", s.Name)
	h.text("description", s.Description)
	h.text("when_to_use", s.WhenToUse)
	h.text("argument-hint", s.ArgumentHint)
	h.list("arguments", s.Arguments)
	h.list("paths", s.Paths)
	h.list("allowed-tools", s.AllowedTools)
	h.list("disallowed-tools", s.DisallowedTools)
	h.text("model", s.Model)
	h.text("effort", s.Effort)
	h.text("context", s.Context)
	h.text("agent", s.Agent)
	h.text("license", s.License)
	h.text("compatibility", s.Compatibility)
	h.mapping("metadata", s.Metadata)

	// A registry takes text that looks like a misplaced flag for that flag, unless the flag itself is there.
	mentionsFlag := strings.Contains(strings.ToLower(h.String()), "invoca")
	if s.ManualOnly || mentionsFlag {
		fmt.Fprintf(h, "disable-model-invocation: %t\n", s.ManualOnly)
	}
	if s.ModelOnly || mentionsFlag {
		fmt.Fprintf(h, "user-invocable: %t\n", !s.ModelOnly)
	}
	return h
}

// A headerWriter is YAML being written. It leaves out what is empty.
type headerWriter struct {
	strings.Builder
	invalid bool // some text was not UTF-8
}

// quote returns s as a YAML string. Every escape of Go's is one of YAML's, and Go
// escapes all that YAML forbids or takes for a line break. JSON leaves some of that bare.
func (h *headerWriter) quote(s string) string {
	if !utf8.ValidString(s) {
		h.invalid = true
	}
	return strconv.Quote(s)
}

func (h *headerWriter) text(key, value string) {
	if value != "" {
		fmt.Fprintf(h, "%s: %s\n", key, h.quote(value))
	}
}

func (h *headerWriter) list(key string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(h, "%s:\n", key)
	}
	for _, item := range items {
		fmt.Fprintf(h, "  - %s\n", h.quote(item))
	}
}

func (h *headerWriter) mapping(key string, values map[string]string) {
	if len(values) > 0 {
		fmt.Fprintf(h, "%s:\n", key)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(h, "  %s: %s\n", h.quote(name), h.quote(values[name]))
	}
}

// maxHeader is how far into a SKILL.md a registry looks for the end of its header.
const maxHeader = 64 << 10
