package skills

import (
	"cmp"
	"strings"

	"github.com/skills/skills/internal/catalog"
	"github.com/skills/skills/internal/placeholder"
	"github.com/skills/skills/internal/text"
)

// maxListed is how many files a prompt or an error names.
const maxListed = 50

// Prompt returns the skill as text for the model, in a <skill_content> block:
// its body, its base directory, up to 50 of its files, and any unmet requirements.
// Placeholders for the skill's, plugin's and project's folders are resolved, and
// tags that would close the block are escaped. Nothing is executed.
func (s *Skill) Prompt() string {
	body := text.Contain(s.expand(s.Body))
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

func endLine(s string) string {
	if strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

func (s *Skill) expand(template string) string {
	if s.file == nil {
		return template
	}
	return s.registry.placeholders(s.file.Entry).Expand(template)
}

func (r *Registry) placeholders(e *catalog.Entry) placeholder.Values {
	return placeholder.Values{
		// Without a folder on disk, paths stay relative, which is how Read takes them.
		SkillDir:   cmp.Or(r.pathFor(e, e.Dir()), "."),
		PluginDir:  r.pathFor(e, e.Source.PluginDir),
		ProjectDir: r.mapPath(r.project),
	}
}

// EstimateTokens returns about how many tokens a model's tokenizer makes of s,
// erring on the high side. Budgets and pages are measured with it.
func EstimateTokens(s string) int { return text.Tokens(s) }
