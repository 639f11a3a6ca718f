package lint

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// A path that is not a link may be the skill's own file, a file of the user's
// project, an example, or something that the skill will write. Only the first must
// exist. A path is taken for the skill's own if it starts with the skill's folder or
// one of its subfolders, and nothing around any mention of it says otherwise.
// That is a guess, so it gives a warning unless the path starts with the skill's folder.

// usualDirs are the folders in which skills keep files of any kind.
var usualDirs = strings.Fields("scripts assets reference resources templates examples")

// A namedPath is one mention of a file.
type namedPath struct {
	rel        string
	start, end int  // in the text
	anchored   bool // it follows one of skillDirs
}

func isPathByte(c byte) bool {
	return isLetter(c) || '0' <= c && c <= '9' || strings.IndexByte("._-/", c) >= 0
}

// isPathRune also takes the letters of other scripts. They are not taken after
// a word's dot, since Chinese and Japanese put no space after a file's name.
func isPathRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isPathByte(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsMark(r)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// namedPaths returns the words of s that end in an extension, and are no part of a link, URL or pattern.
func namedPaths(s string) []namedPath {
	var found []namedPath
	passed := 0 // the end of the last word
	for end := 0; ; {
		dot := strings.IndexByte(s[end:], '.')
		if dot < 0 {
			return found
		}
		start := end + dot
		end = start + 1
		if end == len(s) || !isLetter(s[end]) {
			continue
		}
		start = passed + len(strings.TrimRightFunc(s[passed:start], isPathRune))
		for end < len(s) && isPathByte(s[end]) {
			end++
		}
		passed = end
		if p, ok := readPath(s, start, end); ok {
			found = append(found, p)
		}
	}
}

// readPath returns the word s[start:end] as a path, if it is a whole relative one.
func readPath(s string, start, end int) (namedPath, bool) {
	p := namedPath{rel: strings.TrimRight(s[start:end], "."), start: start, end: end}
	for _, base := range skillDirs {
		lead := strings.LastIndexAny(base, `$}"`) + 1 // the part that is not in the word
		if strings.HasSuffix(s[:start], base[:lead]) && strings.HasPrefix(p.rel, base[lead:]) {
			p.rel = p.rel[len(base)-lead:]
			p.start -= lead
			p.anchored = true
			break
		}
	}
	p.rel = strings.TrimPrefix(p.rel, "./")
	before, after := s[:p.start], s[end:]
	startsWord := before == "" || strings.IndexByte(" \t\n`\"'(", before[len(before)-1]) >= 0
	isPattern := after != "" && strings.IndexByte("{<[$", after[0]) >= 0
	isLink := strings.HasSuffix(before, "](") || strings.HasPrefix(strings.TrimPrefix(after, "`"), "](")
	if !startsWord || isPattern || isLink {
		return p, false
	}
	return p, path.Ext(p.rel) != "" && isRelativePath(p.rel)
}

// namedFiles reports the skill's own files that the text names, and that are absent or spelt in another case.
func (f *file) namedFiles(d *folder) {
	var order []string
	byPath := map[string][]namedPath{}
	for _, p := range namedPaths(f.text) {
		if !f.mayBeOwn(d, p) {
			continue
		}
		if byPath[p.rel] == nil {
			order = append(order, p.rel)
		}
		byPath[p.rel] = append(byPath[p.rel], p)
	}
	for _, rel := range order {
		found, exact := d.find(rel, filepath.Dir(f.path), d.dir)
		if !exact && !slices.ContainsFunc(byPath[rel], f.isExcused) {
			f.unfound(d, byPath[rel], found)
		}
	}
}

// mayBeOwn reports whether a path starts as one of the skill's own would.
func (f *file) mayBeOwn(d *folder, p namedPath) bool {
	first, _, inFolder := strings.Cut(p.rel, "/")
	switch {
	case p.anchored:
		return !withhold.InSkill(p.rel) // the user supplies a file such as .env
	case !inFolder:
		return d.has(first) && !walk.IsSkillFile(first) && !forOthers(first)
	case first == "references":
		return true
	case first == "scripts" && walk.IsSkillFile(filepath.Base(f.path)):
		return true
	}
	// A folder of notes may share its name with one of the project's, such as android.
	isNotes := walk.IsMarkdown(p.rel) && !slices.Contains(projectDirs, first)
	isUsual := slices.Contains(usualDirs, first)
	return (isNotes || isUsual) && d.has(first) && !withhold.InSkill(p.rel)
}

// unfound reports the first mention that sends the model to a file. respelt is the file in another case, or "".
func (f *file) unfound(d *folder, mentions []namedPath, respelt string) {
	for _, p := range mentions {
		line := f.lineAt(p.start)
		switch {
		case respelt != "" && (walk.IsMarkdown(p.rel) || f.inCode(p.start)):
			f.report(line, "wrong-case", d.wrongCase(p.rel, respelt))
		case !f.isInstruction(p):
			continue
		case p.anchored:
			f.report(line, "missing-file", "the skill has no file "+p.rel)
		case f.isSample() || f.teachesSkills() || f.isElsewhere(d, p):
			return
		default:
			f.reportWith(line, "missing-file", "the skill has no file "+p.rel,
				`Correct the path, or add the file. If it is the user's, write "in their project" on the same line.`)
		}
		if !p.anchored {
			f.grade(warning)
		}
		return
	}
}

var (
	blankName = regexp.MustCompile(`(?i)^((foo|bar|x+|y|name|file|filename)\.|(my|your)[-_]|YYYY|XXX|NNN)`)
	runner    = regexp.MustCompile(`(^\s*(\$ )?|\b(python[\d.]*|node|bash|sh|zsh|pwsh|ruby|perl|deno|bun|tsx|run|source|cat|Rscript|-File) +["']?)$`)
)

// isExcused reports whether a mention is an example, a file still to be written, or one of the user's.
func (f *file) isExcused(p namedPath) bool {
	before, after := f.around(p.start, p.end)
	if blankName.MatchString(path.Base(p.rel)) || writingCue.in(before) {
		return true
	}
	return !p.anchored && (exampleCue.in(before) || projectCue.in(before+" "+after))
}

// isInstruction reports whether a mention is a code span of its own, what a command runs, or a reference in prose.
func (f *file) isInstruction(p namedPath) bool {
	if !f.inCode(p.start) {
		isReference := strings.HasPrefix(p.rel, "references/") && walk.IsMarkdown(p.rel)
		return p.anchored || isReference
	}
	before, _ := f.around(p.start, p.end)
	startsSpan := strings.HasSuffix(before, "`")
	return p.anchored || startsSpan || runner.MatchString(before)
}

// isSample reports whether the file's name says that it shows what something else looks like.
func (f *file) isSample() bool {
	name := strings.ToLower(filepath.Base(f.path))
	return strings.Contains(name, "example") || strings.Contains(name, "template")
}

// teachesSkills reports whether the text is about writing skills or plugins, so that its paths are those of others.
func (f *file) teachesSkills() bool {
	if f.teaches == nil {
		subjects := strings.Count(f.text, "SKILL.md") - strings.Count(f.text, "/SKILL.md") - strings.Count(f.text, "SKILL.md]")
		subjects += strings.Count(f.text, "plugin.json") + strings.Count(f.text, "\ndescription:")
		teaches := subjects > 3
		f.teaches = &teaches
	}
	return *f.teaches
}

// skillName matches a word that could name another skill: marked up, before "skill", or with a hyphen.
var skillName = regexp.MustCompile("[`*]([a-z0-9-]+)[`*]|([a-z0-9-]+) skill|([a-z0-9]+-[a-z0-9-]+)[ ']")

// isElsewhere reports whether a path leads to a file from a folder above the text,
// such as its plugin's, or from a skill beside this one that the line names.
func (f *file) isElsewhere(d *folder, p namedPath) bool {
	const levels = 4 // from plugins/NAME/skills/NAME to the repository
	var bases []string
	dir := filepath.Dir(f.path)
	for range levels + strings.Count(d.rel(f.path), "/") {
		dir = filepath.Dir(dir)
		bases = append(bases, dir)
	}
	before, after := f.around(p.start, p.end)
	parent := filepath.Dir(d.dir)
	for _, m := range skillName.FindAllStringSubmatch(before+" "+after, -1) {
		bases = append(bases, filepath.Join(parent, m[1]+m[2]+m[3]))
	}
	return slices.ContainsFunc(bases, func(base string) bool {
		_, err := os.Stat(filepath.Join(base, p.rel))
		return err == nil
	})
}
