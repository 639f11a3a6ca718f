package lint

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/local"
)

// skillDirs are the ways to write the skill's own folder at the start of a path.
var skillDirs = []string{"{baseDir}/", "${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/", `${CLAUDE_SKILL_DIR}"/`, "${HERMES_SKILL_DIR}/"}

// projectDirs are folders that a project is more likely to have than a skill.
var projectDirs = strings.Fields("src app apps lib packages test tests docs config public dist build out output .github .claude")

// links reports relative links that lead nowhere. One may start from the file's folder or the skill's.
func (f *file) links(d *folder) {
	for _, link := range outline.Links(f.text) {
		to := link.To
		for _, base := range skillDirs {
			to = strings.TrimPrefix(to, base)
		}
		u, err := url.Parse(to)
		if err != nil { // a % that starts no escape stands for itself
			u, err = url.Parse(strings.ReplaceAll(to, "%", "%25"))
		}
		if err != nil || u.Scheme != "" || u.Host != "" {
			continue
		}
		if u.Path == "" {
			f.anchor(d, link, f.path, u.Fragment)
		} else if isRelativePath(u.Path) {
			f.link(d, link, u)
		}
	}
}

// isRelativePath rules out a bare word, or something in braces, which is a blank for the model to fill in.
func isRelativePath(p string) bool {
	if p[0] == '/' || p[0] == '~' || strings.HasPrefix(strings.TrimPrefix(p, "./"), "path/to") {
		return false
	}
	isBlank := strings.ContainsAny(p, "{}$<>*[") || strings.Contains(p, "...")
	return strings.ContainsAny(p, "./") && !isBlank
}

// link checks one link to a relative path.
func (f *file) link(d *folder, link outline.Link, u *url.URL) {
	line := f.lineAt(link.Offset)
	slashed := strings.ReplaceAll(u.Path, `\`, "/") // so that Windows gives the same finding
	found, exact := d.find(slashed, filepath.Dir(f.path), d.dir)
	if found == "" {
		f.brokenLink(d, link, slashed)
		return
	}
	rel := d.rel(found)
	inSkill := filepath.IsLocal(rel)
	isUploaded := inSkill && !strings.HasPrefix(rel, "evals/")
	switch {
	case inSkill && withhold.InSkill(rel):
		f.reportWith(line, "broken-link", "the link to "+link.To+" leads to a hidden file, which is never served",
			"Give the file a name that is not withheld, or remove the link.")
	case slashed != u.Path:
		f.reportWith(line, "broken-link", "the link to "+link.To+" has a backslash, which only Windows takes between folders", "Write "+slashed+".")
	case !exact:
		f.report(line, "wrong-case", d.wrongCase(u.Path, found))
	case d.target.Uploaded() && !isUploaded:
		f.reportWith(line, "target", string(d.target)+": "+link.To+" is outside the skill's upload",
			"Copy the file into the skill's references/ and link to it there, or remove the link.")
	default:
		f.anchor(d, link, found, u.Fragment)
	}
}

// bareAddress matches a site or a mailbox that is written without its scheme.
var bareAddress = regexp.MustCompile(`^(www\.|[\w.+-]+@[\w-]+\.\w|[\w.-]+\.(com|org|net|io|dev|ai)(/|$))`)

// brokenLink reports a link whose path leads to no file, unless that seems to be in the user's project.
func (f *file) brokenLink(d *folder, link outline.Link, path string) {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "./"), "/")
	if slices.Contains(projectDirs, first) && !d.has(first) {
		return
	}
	f.report(f.lineAt(link.Offset), "broken-link", "the link to "+link.To+" leads nowhere")
	if bareAddress.MatchString(path) {
		f.advise("Start an address with https:// or mailto:, or it is read as a file's path.")
	}
}

var (
	// viewerAnchor matches the fragments that need no heading: the top, and a range of lines.
	viewerAnchor = regexp.MustCompile(`^(top|L\d+(-L?\d+)?)?$`)
	ownAnchor    = regexp.MustCompile(`(?:\b(?:id|name)=["']?|\{#)([^"'\s>}]+)`)
)

// anchor reports a link to a section that the Markdown file name does not have.
func (f *file) anchor(d *folder, link outline.Link, name, fragment string) {
	if viewerAnchor.MatchString(fragment) || !walk.IsMarkdown(name) {
		return
	}
	anchors, known := d.anchors[name]
	if !known {
		anchors = f.anchorsIn(name)
		d.anchors[name] = anchors
	}
	if anchors != nil && !anchors[looseAnchor(fragment)] {
		f.report(f.lineAt(link.Offset), "dead-anchor", "the link to "+link.To+" names no heading of "+filepath.Base(name))
	}
}

// anchorsIn returns the loose anchors of a file, or nil if it cannot or may not be read.
func (f *file) anchorsIn(name string) map[string]bool {
	markdown := f.text
	if name != f.path {
		if local.LinksToWithheld(name) {
			return nil
		}
		data, err := readFile(name, maxSkillFile)
		if err != nil {
			return nil
		}
		markdown = text.Borrow(data)
	}
	anchors := map[string]bool{}
	for _, section := range outline.Sections(markdown) {
		anchors[looseAnchor(section.Anchor)] = true
	}
	for line := range strings.Lines(markdown) {
		if !strings.Contains(line, "<") && !strings.Contains(line, "{#") {
			continue
		}
		for _, m := range ownAnchor.FindAllStringSubmatch(line, -1) {
			anchors[looseAnchor(m[1])] = true
		}
	}
	return anchors
}

// looseAnchor keeps the letters and digits, since renderers differ about the rest.
func looseAnchor(s string) string { return dashes.Replace(outline.Anchor(s)) }
