package skills

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/placeholder"
	"github.com/skills/skills/internal/core/text"
)

const (
	maxListed = 50 // files that a prompt or an error names
	bodyPages = 5  // pages that a skill's prompt holds: a model should not act on part of its instructions
)

// A frame is all that a skill's prompt has besides its body. It is gathered when
// the skill is opened, so that rendering reads nothing and cannot fail.
type frame struct {
	folders    placeholder.Values
	baseDir    string // "" if the model cannot use it
	files      []string
	moreFiles  bool
	unmet      []string
	pageTokens int
}

func (f *frame) page() int { return cmp.Or(f.pageTokens, defaultPage) }

// Prompt returns the skill as text for the model, in a <skill_content> block:
// its body, its base directory, up to 50 of its files, and any unmet requirements.
// Placeholders for the skill's, plugin's and project's folders are resolved, and
// tags that would close the block are escaped. Nothing is read or executed. A body
// over 50,000 tokens comes in pages, and says how to read the next.
func (s *Skill) Prompt() string { return s.renderPage(s.firstPage(), s.frame.folders, nil) }

// RenderOptions is what a skill is invoked with.
type RenderOptions struct {
	// Args is the text after the command. Its words are split as a shell would.
	Args string
	// Vars gives values to ${NAME}, such as CLAUDE_SESSION_ID.
	Vars map[string]string
	// ArgsGivenEarlier is for showing a skill again once its arguments are no longer
	// known. Each of their placeholders says in words that the value was given earlier.
	ArgsGivenEarlier bool
}

// Render is [Skill.Prompt] with arguments and variables filled in, in one pass.
//
// $ARGUMENTS is all of Args, $ARGUMENTS[0] its first word, and $name the word at
// the position of a name in [Skill.Arguments]. Bare $0, $1 and so on count only
// in a command, or a skill that declares arguments or a hint, and never in a price,
// a formula or code. They count from 1 if the skill has a $1 and no $0. A $ that is joined to
// a word is no placeholder, and a backslash before one keeps it as written. All the
// arguments are appended as typed, unless $ARGUMENTS took them.
//
// Directives stay text: see [Skill.RenderDirectives].
func (s *Skill) Render(opts RenderOptions) string {
	return s.renderPage(s.firstPage(), s.values(opts), nil)
}

func (s *Skill) values(opts RenderOptions) placeholder.Values {
	values := s.frame.folders
	values.Vars = opts.Vars
	expectsArgs := s.Command || s.ArgumentHint != ""
	values.Args = placeholder.NewArgs(opts.Args, s.Arguments, expectsArgs, s.Body)
	values.Args.Earlier = opts.ArgsGivenEarlier
	return values
}

func (s *Skill) firstPage() *outline.Part {
	page, _ := outline.Select("", s.Body, true, "", bodyPages*s.frame.page()) // a first page always exists
	return page
}

// renderPage joins its pieces at the end, so that the body is copied once.
func (s *Skill) renderPage(page *outline.Part, values placeholder.Values, edits []placeholder.Edit) string {
	filled := values.Fill(page.Shown(), edits)
	body := text.Contain(filled.Text)

	var after strings.Builder
	if !strings.HasSuffix(body, "\n") {
		after.WriteByte('\n')
	}
	if filled.Stopped {
		after.WriteString("\nFilling in placeholders made this text too long, so the later ones are left as written.\n")
	}
	if values.Args != nil && values.Args.String() != "" && !filled.TookArgs {
		after.WriteString("\nARGUMENTS: " + text.Contain(values.Args.String()) + "\n")
	}
	if notice := page.Notice(); notice != "" {
		after.WriteString("\n" + notice)
	}
	return s.opening() + body + after.String() + s.frame.closing()
}

// opening returns the start of the skill's block, with what the model should know before it reads the body.
func (s *Skill) opening() string {
	opening := `<skill_content name="` + text.XML(cmp.Or(s.ID, s.Name)) + `"` + hostAttribute(s.Host) + ">\n"
	if unmet := s.frame.unmet; len(unmet) > 0 {
		opening += "Unmet requirements: " + text.Inline(strings.Join(unmet, "; ")) + ". Tell the user if the task depends on them.\n\n"
	}
	if !utf8.ValidString(s.Body) {
		opening += notUTF8Notice
	}
	return opening
}

// closing returns the end of a skill's block, which tells of its other files.
func (f *frame) closing() string {
	var base, files string
	if f.baseDir != "" {
		base = "\nBase directory: " + text.Path(f.baseDir) + "\nRelative paths in this skill start there.\n"
	}
	if len(f.files) > 0 {
		files = "\nFiles of this skill, to read only when needed:\n- " + listFiles(f.files, f.moreFiles, "\n- ") + "\n"
	}
	return base + files + "</skill_content>"
}

// hostAttribute shows the model which other host a block's text is from. It is in the tag, where that text cannot reach.
func hostAttribute(host string) string {
	if host == "" {
		return ""
	}
	return ` from="` + text.XML(host) + `"`
}

func listFiles(files []string, more bool, separator string) string {
	shown := slices.Clone(files)
	for i, file := range shown {
		shown[i] = text.Path(file)
	}
	if more {
		shown = append(shown, "and more: read a folder to list it")
	}
	return strings.Join(shown, separator)
}

// EstimateTokens returns about how many tokens a model's tokenizer makes of s,
// erring on the high side. Budgets and pages are measured with it.
func EstimateTokens(s string) int { return text.Tokens(s) }
