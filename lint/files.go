package lint

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/source"
)

// A member is a text file of a skill.
type member struct {
	rel       string
	markdown  bool
	text      string
	hops      int // from SKILL.md, which is 1; 0 if nothing leads to it
	needsList int // its lines, if it is long and has no table of contents
}

// files checks every file of the skill other than SKILL.md, and how they refer to each other.
func (s *skill) files(ctx context.Context, served fs.FS, target bundle.Target) {
	top := &member{rel: walk.FileName, text: s.text, hops: 1}
	members := []*member{top}
	d := newFolder(s.info.Dir, target)
	s.instructions(d)
	all := sweep{skill: s.skill, dir: s.info.Dir, served: served}
	all.visit = func(rel string, data []byte) {
		f := all.file(rel)
		if m := f.member(rel, data, d); m != nil {
			members = append(members, m)
		}
		s.findings = append(s.findings, f.findings...)
	}
	found := all.run(ctx, s.path)
	s.linked = all.linked
	s.findings = append(s.findings, found...)
	for _, rel := range all.unserved {
		s.unservedLink(rel)
	}
	if slices.ContainsFunc(members[1:], isReference) {
		s.references(members)
	}
}

// unservedLink reports a symbolic link that a model cannot follow. It
// is only a warning, since the link may work where its plugin or its neighbours are loaded too.
func (s *skill) unservedLink(rel string) {
	if withhold.InSkill(rel) || walk.InDependency(rel) {
		return
	}
	f := &file{skill: s.skill, path: filepath.Join(s.info.Dir, rel)}
	f.reportWith(0, "broken-link", "this symbolic link leads to nothing that the skill may serve, so it is neither read nor packed",
		"Put a copy in its place, or remove it.")
	f.grade(warning)
	s.findings = append(s.findings, f.findings...)
}

// references reports those that a model would not find, or not find its way in. The first member is SKILL.md.
func (s *skill) references(members []*member) {
	trace(members)
	for _, m := range members[1:] {
		f := &file{skill: s.skill, path: filepath.Join(s.info.Dir, m.rel)}
		switch {
		case !isReference(m):
			continue
		case m.hops == 0:
			f.report(0, "unmentioned-file", "nothing that SKILL.md leads to mentions this file")
		case m.hops > 2:
			f.report(0, "deep-reference", "SKILL.md leads to this file only through another")
		}
		if walk.IsSkillFile(path.Base(m.rel)) {
			f.report(0, "nested-skill", "this skill is inside the folder of "+f.skill)
			if m.hops > 0 { // it still serves as a reference
				f.grade(note)
			}
		}
		if m.needsList > 0 {
			f.report(0, "no-contents", fmt.Sprintf("the file has %d lines and no table of contents", m.needsList))
		}
		s.findings = append(s.findings, f.findings...)
	}
}

// member checks one file against authoring practice, and returns it if it is text of the author's own.
func (f *file) member(rel string, data []byte, d *folder) *member {
	kind, binary := media.Type(rel, data)
	if binary || walk.InDependency(path.Dir(rel)) || len(data) > maxSkillFile {
		return nil
	}
	f.text = text.Borrow(data)
	m := &member{rel: rel, markdown: kind == media.Markdown, text: f.text}
	switch {
	case rel == "evals/evals.json":
		f.evals(d, data)
	case strings.EqualFold(rel, source.SidecarFile):
		f.sidecar()
	case nearSidecar.MatchString(rel):
		f.misnamedSidecar(d)
	case strings.HasPrefix(rel, "scripts/") && !m.markdown && !forOthers(rel):
		f.hostPaths(d.target)
	}
	if isReference(m) {
		f.instructions(d)
		if lines := strings.Count(f.text, "\n"); lines > 100 && !hasContents(f.text) && len(outline.Sections(f.text)) > 3 {
			m.needsList = lines
		}
	}
	return m
}

// instructions checks Markdown that a model will follow.
func (f *file) instructions(d *folder) {
	f.links(d)
	f.namedFiles(d)
	f.hostPaths(d.target)
	f.unfilled()
}

var notForTheModel = regexp.MustCompile(`(?i)(^|/)(\.|(assets|templates?|evals?|tests?|fixtures)/)|^(readme|changelog|license|contributing|notice|security|agents|claude)[^/]*$`)

// forOthers reports whether a file is for people or tools, or a template whose links lead into another project.
func forOthers(rel string) bool { return notForTheModel.MatchString(rel) }

func isReference(m *member) bool { return m.markdown && !forOthers(m.rel) }

var contentsTitle = regexp.MustCompile(`(?im)^[#*\s]*(table of )?(contents|toc|index|sections|in this \w+|quick (links|nav\w*)|目录|目次)\b`)

func hasContents(s string) bool {
	top := s[:min(len(s), 4000)]
	return strings.Count(top, "](#") >= 3 || contentsTitle.MatchString(top)
}
