// Package bundle makes the portable form of a skill, which any loader accepts,
// and writes and reads it as an archive.
package bundle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/spec"
)

// Limits of a bundle, and of an archive that is read. Past them the error is [skills.ErrTooLarge].
const (
	MaxFiles = 20_000
	MaxBytes = 256 << 20 // unpacked
)

// Options says which form to make.
type Options struct {
	// Name is the skill's name in the bundle. "" keeps its own, made valid if need be.
	Name string
	// Strict keeps to the specification's six fields and their lengths, and moves
	// any other into metadata. That form cannot say that a skill is manual-only,
	// so such a skill is refused with [skills.ErrManualOnly].
	Strict bool
	// Shorten cuts a description to the specification's 1,024 characters, as Strict also does.
	Shorten bool
	// Target makes the form that a product takes, and fails past its limits.
	Target Target
}

// A Bundle is a skill with a valid header and name. A skill that has both is
// left byte for byte. It gives out only the bytes that [New] scanned. Up to 8 MiB of
// those are held until they are first asked for. Otherwise a file is read again, and
// one that has changed is an error.
type Bundle struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Files       []File `json:"files"` // sorted; SKILL.md is among them
	// Notes says what was changed or left out, and why.
	Notes []string `json:"notes,omitempty"`
	// AddedSidecar says that agents/openai.yaml was added, without which [Codex]
	// would offer this manual-only skill to the model.
	AddedSidecar bool `json:"addedSidecar,omitempty"`

	maxArchive int64
	source     fs.FS
	made       map[string][]byte       // the files that do not come from source
	scanned    map[string]*scannedFile // those that do
}

// maxHeld is how many bytes a bundle keeps from its scan, so that writing it need not read them again.
const maxHeld = 8 << 20

// A scannedFile is what the scan for secrets saw of a file.
type scannedFile struct {
	digest [sha256.Size]byte
	held   atomic.Pointer[[]byte] // nil once it has been given out
}

// A File is one file of a bundle.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
}

// New returns the portable form of s. It has the files of [skills.Skill.FS], less
// dependency folders and caches, and less evals/ in the strict form. Its SKILL.md
// is the one that s was opened from. It fails with [ErrSecret] if any of those files
// has a secret, with [ErrNotScanned] if that cannot be told, and with a [*TargetError]
// past the target's limits. An error names the skill, and wraps the cause.
func New(s *skills.Skill, opts Options) (*Bundle, error) {
	b, err := build(s, opts)
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", printable(s.Name), err)
	}
	return b, nil
}

func build(s *skills.Skill, opts Options) (*Bundle, error) {
	limits, known := targets[opts.Target]
	if !known {
		return nil, opts.Target.Validate()
	}
	opts.Strict = opts.Strict || limits.strict
	b := &Bundle{Name: opts.Name, Description: s.Description, maxArchive: limits.archive, source: s.FS(), made: map[string][]byte{}}
	own := strings.TrimPrefix(s.Name, s.Plugin+":")
	if b.Name == "" {
		b.Name = own
		if opts.Strict || spec.NameProblem(own) != "" {
			b.Name = spec.Slug(own)
		}
	}
	if problem := spec.NameProblem(b.Name); problem != "" {
		return nil, errors.New(problem)
	}
	if b.Name != own {
		b.note("the name %q became %s", own, b.Name)
	}
	if b.Name != own && s.Plugin != "" && (len(s.Requires.Skills) > 0 || strings.Contains(s.Body, "../")) {
		b.note("it refers to other parts of its plugin, by names and paths that do not hold outside it")
	}
	entry, err := b.list(s, opts.Strict)
	if err != nil {
		return nil, err
	}
	if err := b.keepManualOnly(s, opts); err != nil {
		return nil, err
	}
	b.addSkillFile(s, opts)
	slices.SortFunc(b.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if problems := limits.check(b.Name, s.Description, b.Files); len(problems) > 0 {
		return nil, &TargetError{Target: opts.Target, Problems: problems}
	}
	if err := b.checkSecrets(entry, s.Document().Bytes()); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Bundle) note(format string, args ...any) {
	b.Notes = append(b.Notes, text.Line(fmt.Sprintf(format, args...)))
}

// list fills in the files, except SKILL.md, and returns how that one is spelt.
func (b *Bundle) list(s *skills.Skill, strict bool) (entry string, err error) {
	var total int64
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		entries, omissions, err := s.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, o := range omissions {
			b.note("left out %s: %s", o.Path, o.Reason)
		}
		taken := map[string]bool{}
		for _, e := range entries {
			name := path.Join(dir, e.Name())
			key := volume.Key(name)
			clash := taken[key]
			taken[key] = true
			switch why := b.whyLeftOut(name, e.IsDir(), clash, strict); {
			case why != "":
				b.note("left out %s: %s", name, why)
			case e.IsDir():
				queue = append(queue, name)
			case walk.IsSkillFile(name): // of several spellings, SKILL.md sorts first
				entry = name
			default:
				info, err := e.Info()
				if err != nil {
					return "", err
				}
				total += info.Size()
				b.Files = append(b.Files, File{name, info.Size(), info.Mode()&0o100 != 0})
			}
		}
		if len(b.Files)+len(queue) > MaxFiles || total > MaxBytes {
			return "", errTooLarge
		}
	}
	if entry != "" {
		return entry, nil
	}
	// Its bytes are at hand, but only a file that the skill serves may be published.
	_, err = fs.Stat(b.source, walk.FileName)
	return walk.FileName, err
}

// whyLeftOut returns why the file or folder at name is no part of b, or "". clash
// says that an earlier name differs from it only by letter case.
func (b *Bundle) whyLeftOut(name string, isDir, clash, strict bool) string {
	base := path.Base(name)
	switch {
	case clash, strings.Contains(name, `\`), hasDrive(name), !fs.ValidPath(name):
		return "other systems cannot hold that name"
	case len(b.Name)+len(name) >= maxPath, strings.Count(name, "/") >= maxDepth:
		return "its path is too long"
	case isDir && walk.IsDependency(base), path.Ext(name) == ".pyc":
		return "it holds dependencies or a cache"
	case isDir && strings.HasSuffix(name, "/.well-known/agent-skills"):
		return "it is an export of skills"
	case isDir && name == "evals" && strict:
		return "it is for the author"
	}
	return ""
}

var errTooLarge = fmt.Errorf("%w: the limits are %d files and %d MiB", skills.ErrTooLarge, MaxFiles, MaxBytes>>20)

func (b *Bundle) put(name string, data []byte) {
	b.made[name] = data
	b.Files = append(b.Files, File{Path: name, Size: int64(len(data))})
}

var errChanged = errors.New("it has changed since it was scanned for secrets")

// ReadFile returns one of b.Files, as it was when [New] scanned it, or fails.
func (b *Bundle) ReadFile(name string) ([]byte, error) {
	if data, ok := b.made[name]; ok {
		return slices.Clone(data), nil
	}
	scanned, ok := b.scanned[name]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if data := scanned.held.Swap(nil); data != nil {
		return *data, nil
	}
	data, err := readFile(b.source, name)
	if err != nil {
		return nil, err
	}
	if sha256.Sum256(data) != scanned.digest {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errChanged}
	}
	return data, nil
}

// release drops the bytes that b holds from its scan.
func (b *Bundle) release() {
	for _, f := range b.scanned {
		f.held.Store(nil)
	}
}

// FS returns the bundle's files, with SKILL.md at the top.
func (b *Bundle) FS() fs.FS {
	tree := treefs.New()
	b.mount(tree, ".")
	return tree
}

func (b *Bundle) mount(tree *treefs.FS, dir string) {
	for _, f := range b.Files {
		// The paths come from one folder, so none clashes.
		_ = tree.Add(path.Join(dir, f.Path), f.Size, f.Executable, func() ([]byte, error) { return b.ReadFile(f.Path) })
	}
}
