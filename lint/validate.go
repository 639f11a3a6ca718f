package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

const maxSkillFile = 16 << 20

// Validate applies the specification alone to the skill in dir, and gives the
// verdicts of its reference validator. Every finding is an error, and none means
// that the skill is valid. It fails only if dir cannot be read.
func Validate(dir string) ([]skills.Diagnostic, error) {
	if walk.IsSkillFile(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &file{path: filepath.Join(dir, walk.FileName)}
	// The reference validator knows these two spellings, and no other.
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == walk.FileName || e.Name() == "skill.md" })
	if i < 0 {
		f.report(0, "no-skill-file", "the folder has no SKILL.md")
		return f.findings, nil
	}
	f.path = filepath.Join(dir, entries[i].Name())
	if local.LinksToWithheld(f.path) {
		return withheldSkillFile(f.path), nil
	}
	abs, err := volume.Abs(f.path)
	if err != nil {
		return nil, err
	}
	data, err := volume.Disk.ReadFile(abs, maxSkillFile)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: f.path, Err: err}
	}
	f.validate(data, filepath.Base(filepath.Dir(abs)))
	return f.findings, nil
}

// validate checks the bytes of a SKILL.md, given its folder's name.
func (f *file) validate(data []byte, folder string) {
	f.text = text.Decode(data)
	if !utf8.ValidString(f.text) {
		f.reportWith(1, "invalid-header", "the file is not UTF-8", saveAsUTF8)
		return
	}
	if hasBOM := f.text != string(data); hasBOM {
		f.report(1, "invalid-header", "the file starts with a byte order mark")
		return
	}
	fields, err := f.referenceFields()
	if err != nil {
		f.reportWith(1, "invalid-header", err.Error(), "Correct what the message names. skillctl lint --fix mends most headers.")
		return
	}
	h := header.Parse(f.text)
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(fields.Content, 2) {
		key := pair[0]
		values[key.Value] = pair[1]
		if !spec.IsField(key.Value) {
			f.unknownField(key.Line, key.Value)
		}
	}
	// The reference reads every scalar as text.
	get := func(key string, required bool) string {
		switch n := values[key]; {
		case n != nil && !isReferenceText(n):
			f.reportWith(n.Line, "invalid-header", key+" must be text", "Write it on one line, in double quotes.")
		case required && (n == nil || strings.TrimSpace(n.Value) == ""):
			f.reportWith(h.Line(key), "invalid-header", key+" is required", "Give the skill a "+key+".")
		case n != nil:
			return n.Value
		}
		return ""
	}
	f.specification(h.Line, folder, get("name", true), get("description", true), get("compatibility", false))
}

// unknownField reports a key outside the specification. The usual advice, to move
// it under metadata, would only hide a slip, or turn off a harness's setting.
func (f *file) unknownField(line int, key string) {
	f.report(line, "unknown-field", key+" is not a field of the specification")
	meant := cmp.Or(nearKey(key, headerKeys), key)
	switch {
	case spec.IsField(meant):
		f.advise("Write " + meant + ".")
	case slices.Contains(headerKeys, meant):
		f.advise("Remove it if the skill can do without: harnesses do not read it under metadata. skillctl lint allows " + meant + ".")
	}
}

// ValidateTree is [Validate] for each skill that [Check] would find in dir, and
// for each SKILL.md there that does not load. It returns how many it checked.
// It fails if dir cannot be read.
func ValidateTree(ctx context.Context, dir string) (checked int, findings []skills.Diagnostic, err error) {
	folders, findings, err := skillFolders(ctx, dir)
	if err != nil {
		return 0, nil, fmt.Errorf("lint: %w", err)
	}
	for _, folder := range folders {
		if err := ctx.Err(); err != nil {
			return 0, nil, err
		}
		found, err := Validate(folder)
		if err != nil {
			f := &file{path: folder}
			f.report(0, "not-loaded", err.Error())
			found = f.findings
		}
		findings = append(findings, found...)
	}
	return len(folders), findings, nil
}

// skillFolders returns the folders to validate, and a finding for each place that could not be searched.
func skillFolders(ctx context.Context, dir string) (folders []string, findings []skills.Diagnostic, err error) {
	tree, err := local.Load(ctx, dir)
	if errors.Is(err, skills.ErrNotFound) {
		return []string{dir}, nil, nil // Validate says what it lacks
	}
	if err != nil {
		return nil, nil, err
	}
	for _, info := range tree.Skills {
		folders = append(folders, info.Dir)
	}
	for _, d := range tree.Problems {
		switch {
		case walk.IsSkillFile(filepath.Base(d.Path)):
			folders = append(folders, filepath.Dir(d.Path))
		case d.Severity == skills.SeverityError, d.Code == skills.CodeFileNameEnding:
			findings = append(findings, problem(ctx, d)...)
		}
	}
	if slices.Contains(folders, tree.Dir) {
		return []string{dir}, nil, nil // a link to a skill is judged by its own name
	}
	slices.Sort(folders)
	return slices.Compact(folders), findings, nil
}

// specification checks the fields that the specification limits. line gives the line of a key.
func (f *file) specification(line func(key string) int, folder, name, description, compatibility string) {
	if name != "" {
		if problem := spec.NameProblem(name); problem != "" {
			f.report(line("name"), "invalid-name", problem)
		} else if norm.NFKC.String(strings.TrimSpace(name)) != norm.NFKC.String(folder) {
			f.report(line("name"), "name-mismatch", fmt.Sprintf("the name is %s, and the folder is %s", name, folder))
		}
	}
	if n := utf8.RuneCountInString(description); n > spec.MaxDescription {
		f.report(line("description"), "long-field", fmt.Sprintf("the description has %d characters, and the limit is 1,024", n))
	}
	if n := utf8.RuneCountInString(compatibility); n > spec.MaxCompatibility {
		f.report(line("compatibility"), "long-field", fmt.Sprintf("compatibility has %d characters, and the limit is 500", n))
	}
}
