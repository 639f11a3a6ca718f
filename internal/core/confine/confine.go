// Package confine holds the one rule for which files a skill may serve.
//
// A file belongs to the innermost discovered skill that holds it. It is served
// if the view has that skill, or if it belongs to no skill and lies in the same
// plugin. Links are resolved first, the target is checked, and the file is then
// opened through os.Root.
package confine

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// A Skill is the view from one skill.
type Skill struct {
	Volume    *volume.Volume
	Dir, File string // its folder and SKILL.md, without links
	Via       string // its folder as discovery came upon it
	PluginDir string // "" outside a plugin
	// Remote, if not nil, refuses absolute paths, which would tell where the skill
	// is. The plugin's other files are then served only through a link, or if
	// Remote reports that the skill's text has that path.
	Remote func(ref string) bool
	// Owner reports whether dir is a skill's folder and, if so, why the file at
	// target, within it, must not be served. It may be nil.
	Owner func(dir, target string) (owned bool, refusal error)
	// Other reports whether a target is another skill's, and whether that one is manual-only. It may be nil.
	Other func(Target) (other, manualOnly bool)
}

// The most bytes and levels of a path that is asked for.
const maxPath, maxLevels = 4096, 100

// CheckLength refuses a path that is longer than any file's, before anything is spent on it.
func CheckLength(ref string) error {
	levels := strings.Count(ref, "/") + strings.Count(ref, `\`)
	if len(ref) > maxPath || levels > maxLevels {
		return fmt.Errorf("%w: a path may have %d bytes and %d levels", diag.ErrTooLarge, maxPath, maxLevels)
	}
	return nil
}

func (s *Skill) other(t Target) (other, manualOnly bool) {
	if s.Other == nil {
		return false, false
	}
	return s.Other(t)
}

// A Target is a file or folder that may be served.
type Target struct {
	Path string // without links
	Top  string // the skill or plugin folder that holds it
}

// Rel returns the target's path within its skill or plugin.
func (t Target) Rel() string {
	rel, _ := volume.Rel(t.Top, t.Path)
	return rel
}

// Locate resolves ref, absolute or relative to the skill. Whether something
// exists is told only where it could be served.
func (s *Skill) Locate(ref string) (Target, error) {
	if path.IsAbs(ref) || filepath.IsAbs(ref) {
		if s.Volume.HostPath(s.Dir) == "" || s.Remote != nil {
			return Target{}, diag.ErrOutside
		}
		return s.locate(filepath.ToSlash(filepath.Clean(ref)))
	}
	ref = path.Clean(ref)
	if s.Remote != nil && s.PluginDir != "" && strings.HasPrefix(ref+"/", "../") && !s.Remote(ref) {
		alone := *s
		alone.PluginDir = ""
		s = &alone
	}
	t, err := s.locate(volume.Join(s.Dir, ref))
	if rest, up := strings.CutPrefix(ref, "../"); err != nil && up && s.Via != s.Dir {
		// A linked skill's siblings may be beside the link, not beside its target.
		if t, e := s.locate(volume.Join(volume.Parent(s.Via), rest)); e == nil {
			return t, nil
		}
	}
	return t, err
}

func (s *Skill) locate(p string) (Target, error) {
	if rel, ok := volume.Rel(s.Dir, p); ok && !strings.HasPrefix(rel, "../") && withhold.InSkill(rel) || strings.ContainsRune(p, 0) {
		return Target{}, diag.ErrOutside
	}
	target, missing := s.Volume.Resolve(p, nil)
	t, err := s.Check(target)
	if err != nil {
		return Target{}, err
	}
	return t, missing
}

// Check applies the rule to a path without links.
func (s *Skill) Check(target string) (Target, error) {
	t := Target{Path: target}
	for dir := target; t.Top == ""; dir = volume.Parent(dir) {
		owned := false
		if s.Owner != nil {
			var err error
			if owned, err = s.Owner(dir, target); err != nil {
				return Target{}, err
			}
		}
		switch {
		case owned, dir == s.Dir:
			t.Top = dir
		case dir == s.PluginDir && target != s.File && strings.EqualFold(path.Base(target), walk.FileName):
			return Target{}, diag.ErrOutside // a skill that the plugin does not offer
		case dir == s.PluginDir:
			t.Top = dir
		case dir != volume.Parent(dir):
		case target == s.File: // a linked SKILL.md, which discovery has approved
			t.Top = volume.Parent(target)
		default:
			return Target{}, diag.ErrOutside
		}
	}
	if withhold.InSkill(t.Rel()) && target != s.File {
		return Target{}, diag.ErrOutside
	}
	return t, nil
}

// Mentions reports whether body has ref as a whole path, and not just the start of one.
func Mentions(body, ref string) bool {
	for {
		var found bool
		if _, body, found = strings.Cut(body, ref); !found {
			return false
		}
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(body, ".")) // a sentence may end there
		if !unicode.IsLetter(next) && !unicode.IsDigit(next) && !strings.ContainsRune("/._-", next) {
			return true
		}
	}
}

// Clean returns ref with slashes and without needless elements.
func Clean(ref string) string { return path.Clean(strings.ReplaceAll(ref, `\`, "/")) }

// A Content is a file, or a folder as its files' paths, one a line.
type Content struct {
	Target
	Data  []byte
	IsDir bool
}

// Read returns what is at ref.
func (s *Skill) Read(ref string, limit int64) (c Content, err error) {
	if c.Target, err = s.Locate(ref); err != nil {
		return c, err
	}
	f, st, err := s.Volume.OpenIn(c.Top, c.Rel())
	if err == nil {
		defer f.Close()
		c.Data, err = volume.ReadAll(f, st.Size, limit)
		return c, err
	}
	if info, e := s.Volume.Lstat(c.Path); e != nil || !info.IsDir() {
		return c, err
	}
	files, more := s.Files(c.Path, maxFiles)
	c.IsDir = true
	if more {
		files = append(files, "(and more: ask for a folder within this one)")
	}
	for _, file := range files {
		c.Data = append(append(c.Data, text.Path(file)...), '\n')
	}
	return c, nil
}
