package skills

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/placeholder"
	"github.com/skills/skills/internal/core/text"
)

const (
	defaultPage = 10_000 // tokens
	maxListed   = 50     // files that a prompt or an error names
	bodyPages   = 5      // pages that a skill's prompt holds: a model should not act on part of its instructions
)

// Prompt returns the skill as text for the model, in a <skill_content> block:
// its body, its base directory, up to 50 of its files, and any unmet requirements.
// Placeholders for the skill's, plugin's and project's folders are resolved, and
// tags that would close the block are escaped. Nothing is executed. A body over
// 50,000 tokens comes in pages, and says how to read the next.
func (s *Skill) Prompt() string { return s.render(s.placeholders()) }

// RenderOptions is what a skill is invoked with.
type RenderOptions struct {
	// Args is the text after the command. Its words are split as a shell would.
	Args string
	// Vars gives values to ${NAME}, such as CLAUDE_SESSION_ID.
	Vars map[string]string
}

// Render is [Skill.Prompt] with arguments and variables filled in, in one pass.
//
// $ARGUMENTS is all of Args, $ARGUMENTS[0] its first word, and $name the word at
// the position of a name in [Skill.Arguments]. Bare $0, $1 and so on count only
// in a skill that declares arguments or a hint, and never in a price, a formula
// or code. A backslash before any of these keeps it as written. Arguments that
// nothing used are appended.
func (s *Skill) Render(opts RenderOptions) string {
	values := s.placeholders()
	values.Vars, values.Args = opts.Vars, placeholder.NewArgs(opts.Args, s.Arguments, s.ArgumentHint)
	return s.render(values)
}

func (s *Skill) render(values placeholder.Values) string {
	body, notice := s.Body, ""
	if s.registry != nil {
		page, _ := outline.Select("", body, true, "", bodyPages*s.registry.opts.Limits.PageTokens) // a first page always exists
		body, notice = page.Shown(), page.Notice()
	}
	body = text.Contain(values.Expand(body))
	var b strings.Builder
	b.Grow(len(body) + 512)
	b.WriteString(`<skill_content name="` + text.XML(cmp.Or(s.ID, s.Name)) + "\">\n")
	if unmet := s.Unmet(); len(unmet) > 0 {
		b.WriteString("Unmet requirements: " + text.Inline(strings.Join(unmet, "; ")) + ". Tell the user if the task depends on them.\n\n")
	}
	b.WriteString(body)
	if !strings.HasSuffix(body, "\n") {
		b.WriteByte('\n')
	}
	if values.Args != nil {
		if unused := values.Args.Unused(); unused != "" {
			b.WriteString("\nARGUMENTS: " + text.Contain(unused) + "\n")
		}
	}
	if notice != "" {
		b.WriteString("\n" + notice)
	}
	if s.file != nil {
		s.writeFiles(&b)
	}
	b.WriteString("</skill_content>")
	return b.String()
}

func (s *Skill) writeFiles(b *strings.Builder) {
	e := s.file.Entry
	if dir := s.registry.pathFor(e, e.Dir()); dir != "" {
		b.WriteString("\nBase directory: " + text.Path(dir) + "\nRelative paths in this skill start there.\n")
	}
	if files, more := s.registry.confine(s.snap, e, true).Files(e.Dir(), maxListed); len(files) > 0 {
		b.WriteString("\nFiles of this skill, to read only when needed:\n- " + listFiles(files, more, "\n- ") + "\n")
	}
}

func listFiles(files []string, more bool, sep string) string {
	for i, file := range files {
		files[i] = text.Path(file)
	}
	if more {
		files = append(files, "and more: read a folder to list it")
	}
	return strings.Join(files, sep)
}

// Prompt returns the resource as text for the model, in a <skill_resource> block.
// A binary file is described, not included. Text over [Limits.PageTokens] is cut
// at a section or line, and followed by its outline and how to read the rest.
func (r *Resource) Prompt() string {
	content := fmt.Sprintf("This is a binary file of %d bytes (%s), which cannot be shown as text.\n", len(r.Data), r.MediaType)
	if part := r.part; !r.Binary {
		if part == nil {
			part, _ = outline.Select(r.Path, r.text(), r.MediaType == media.Markdown, "", cmp.Or(r.pageTokens, defaultPage)) // a first page always exists
		}
		content = strings.TrimSuffix(text.Contain(part.Shown()), "\n") + "\n"
		if part.Pages > 1 {
			content += "\n" + part.Notice()
		}
	}
	path := r.Path
	if r.Fragment != "" {
		path += "#" + r.Fragment
	}
	return `<skill_resource name="` + text.XML(r.Skill) + `" path="` + text.XML(path) + "\">\n" + content + "</skill_resource>"
}

func (r *Resource) text() string { return strings.ToValidUTF8(text.Decode(r.Data), "\uFFFD") }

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
	markdown := r.text()
	for _, s := range outline.Sections(markdown) {
		sections = append(sections, Section{s.Level, s.Title, s.Anchor, text.Tokens(markdown[s.Start:s.End])})
	}
	return sections
}

func (s *Skill) placeholders() placeholder.Values {
	if s.file == nil {
		return placeholder.Values{}
	}
	return s.registry.placeholders(s.file.Entry)
}

func (r *Registry) placeholders(e *catalog.Entry) placeholder.Values {
	v := placeholder.Values{SkillDir: r.pathFor(e, e.Dir()), PluginDir: r.pathFor(e, e.Source.PluginDir), ProjectDir: r.mapPath(r.project)}
	if v.SkillDir == "" { // paths stay relative, which is how Read takes them
		v.SkillDir = "."
		if rel, err := filepath.Rel(e.Dir(), e.Source.PluginDir); err == nil {
			v.PluginDir = filepath.ToSlash(rel)
		}
	}
	return v
}

// EstimateTokens returns about how many tokens a model's tokenizer makes of s,
// erring on the high side. Budgets and pages are measured with it.
func EstimateTokens(s string) int { return text.Tokens(s) }
