package skills

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
)

// A Resource is one file of a skill, or a part of one.
type Resource struct {
	Skill     string `json:"skill"`              // the ID of the skill that was asked
	Owner     string `json:"owner"`              // the ID of the skill that holds the file: another, for "../other/file.md"
	Path      string `json:"path"`               // the file as asked for, cleaned, without any #
	Fragment  string `json:"fragment,omitempty"` // what followed the #
	MediaType string `json:"mediaType"`          // without parameters; "inode/directory" for a folder
	// Data is all that was asked for, however long: the file's bytes, or the text
	// of a section or page. For a folder it is the paths of its files, one a line.
	Data   []byte `json:"data"`
	Binary bool   `json:"binary"` // Data is not text

	host       string // the other one that it is from, if any
	pageTokens int
	notUTF8    bool          // Data is a part, whose invalid bytes were replaced
	part       *outline.Part // nil for a whole file
}

// Section returns a part of the skill's body, as [Registry.Read] does for "#" + fragment.
func (s *Skill) Section(fragment string) (*Resource, error) {
	res := &Resource{Skill: s.ID, Owner: s.ID, Fragment: fragment, host: s.Host, pageTokens: s.frame.page()}
	if err := res.setBody(s.Body); err != nil {
		return nil, &Error{Op: "read", Skill: s.ID, Path: "#" + fragment, Err: err}
	}
	return res, nil
}

// setBody makes r the part of a skill's body that r.Fragment names.
func (r *Resource) setBody(body string) error {
	r.Path = walk.FileName
	r.MediaType = media.Markdown
	r.Data = []byte(body)
	if continuesPrompt := r.Fragment == "" || strings.HasPrefix(r.Fragment, "page="); continuesPrompt {
		r.pageTokens *= bodyPages
	}
	return r.narrow("")
}

func (r *Resource) narrow(path string) error {
	whole, isUTF8 := r.text()
	part, err := outline.Select(path, whole, r.MediaType == media.Markdown, r.Fragment, r.pageTokens)
	if err != nil {
		return err
	}
	r.notUTF8 = !isUTF8 && strings.ContainsRune(part.Text, utf8.RuneError)
	r.part = part
	r.Data = []byte(part.Text)
	return nil
}

// Prompt returns the resource as text for the model, in a <skill_resource> block.
// A binary file is described, not included. Text over [Limits.PageTokens] is cut
// at a section or line, and followed by its outline and how to read the rest.
func (r *Resource) Prompt() string {
	path := r.Path
	if r.Fragment != "" {
		path += "#" + r.Fragment
	}
	return `<skill_resource name="` + text.XML(r.Skill) + `" path="` + text.XML(path) + `"` + hostAttribute(r.host) + ">\n" + r.shown() + "</skill_resource>"
}

func (r *Resource) shown() string {
	if r.Binary && media.MayBeText(r.MediaType, r.Data) {
		return fmt.Sprintf("This file of %d bytes is not UTF-8, so it cannot be shown as text. It is binary, or text in another encoding.\n", len(r.Data))
	}
	if r.Binary {
		return fmt.Sprintf("This is a binary file of %d bytes (%s), which cannot be shown as text.\n", len(r.Data), r.MediaType)
	}
	whole, isUTF8 := r.text()
	part := r.part
	if part == nil {
		part, _ = outline.Select(r.Path, whole, r.MediaType == media.Markdown, "", cmp.Or(r.pageTokens, defaultPage)) // a first page always exists
	}
	content := strings.TrimSuffix(text.Contain(part.Shown()), "\n") + "\n"
	if r.notUTF8 || !isUTF8 {
		content = notUTF8Notice + content
	}
	if part.Pages > 1 {
		content += "\n" + part.Notice()
	}
	return content
}

const notUTF8Notice = "This file is not UTF-8, so some of its characters are lost or wrong below. Do not rely on them; the file should be saved as UTF-8.\n\n"

// text returns Data as valid text, and whether nothing had to be replaced. It may share Data's memory.
func (r *Resource) text() (s string, isUTF8 bool) {
	s = text.Borrow(r.Data)
	if utf8.ValidString(s) {
		return s, true
	}
	return strings.ToValidUTF8(s, "\uFFFD"), false
}

// A Section is a heading of a Markdown file, with all that is below it.
type Section struct {
	Level  int    `json:"level"` // 1 to 6
	Title  string `json:"title"`
	Anchor string `json:"anchor"` // what to put after the # to read it
	Tokens int    `json:"tokens"` // estimated, with its subsections
}

// Outline returns the sections of Data, or nil if it is not Markdown.
func (r *Resource) Outline() (sections []Section) {
	if r.MediaType != media.Markdown {
		return nil
	}
	markdown, _ := r.text()
	for _, s := range outline.Sections(markdown) {
		sections = append(sections, Section{s.Level, s.Title, s.Anchor, text.Tokens(markdown[s.Start:s.End])})
	}
	return sections
}
