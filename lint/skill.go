package lint

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/local"
)

const (
	maxBodyLines  = 500
	maxBodyTokens = 5000
)

// A skill is a SKILL.md, with what the checks across skills need of it.
type skill struct {
	file
	info                       skills.Info
	needs                      []string
	terms                      []uint32
	needsLine, descriptionLine int
	linked                     []string // the files that were scanned through its links
}

func checkSkill(ctx context.Context, tree *local.Tree, info skills.Info, target bundle.Target) *skill {
	s := &skill{file: file{skill: info.Name, path: info.Location}, info: info}
	defer s.forgetText()
	opened, err := tree.Registry.OpenAsUser(info.ID)
	if err != nil {
		return s.unloaded(ctx, err)
	}
	doc := opened.Document()
	s.text = doc.Text()
	s.security(doc.Bytes(), false)
	s.header(opened)
	s.keys(opened)
	s.toolRules(opened, "allowed-tools", opened.AllowedTools)
	s.toolRules(opened, "disallowed-tools", opened.DisallowedTools)
	s.specification(doc.Line, filepath.Base(info.Dir), doc.Name(), doc.Value("description"), opened.Compatibility)
	s.description(opened)
	s.noteNeeds(opened)
	s.body(opened)
	s.files(ctx, opened.FS(), target)
	if target != "" {
		s.target(opened, target)
	}
	return s
}

// body reports one that is too long.
func (s *skill) body(opened *skills.Skill) {
	lines := strings.Count(strings.TrimSpace(opened.Body), "\n") + 1
	// The estimate errs high, by about a quarter on Markdown, which would blame bodies under the limit.
	tokens := text.Tokens(opened.Body) * 3 / 4
	if lines > maxBodyLines || tokens > maxBodyTokens {
		s.report(s.bodyLine(opened, 0), "long-body", fmt.Sprintf("the body has %d lines and about %d tokens; the limits are 500 and 5,000", lines, tokens))
	}
}

// bodyLine returns the file's line for an offset in the body.
func (s *skill) bodyLine(opened *skills.Skill, offset int) int {
	bodyStart := len(s.text) - len(opened.Body)
	return s.lineAt(bodyStart + offset)
}

// forgetText keeps a large tree's bodies from piling up.
func (s *skill) forgetText() {
	s.text = ""
	s.lineEnds = nil
	s.code = nil
}

// unloaded reports why the skill cannot be opened, and still scans its folder.
func (s *skill) unloaded(ctx context.Context, err error) *skill {
	s.report(0, "not-loaded", err.Error())
	all := sweep{skill: s.skill, dir: s.info.Dir}
	s.findings = append(s.findings, all.run(ctx)...)
	return s
}

func readFile(path string, limit int64) ([]byte, error) {
	f, st, err := volume.Disk.Open(filepath.ToSlash(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return volume.ReadAll(f, st.Size, limit)
}
