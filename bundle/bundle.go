// Package bundle makes the portable form of a skill, which any loader accepts,
// and writes and reads it as an archive.
package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/catalog"
	"github.com/skills/skills/internal/confine"
	"github.com/skills/skills/internal/header"
	"github.com/skills/skills/internal/parallel"
	"github.com/skills/skills/internal/spec"
	"github.com/skills/skills/internal/text"
	"github.com/skills/skills/internal/treefs"
	"github.com/skills/skills/internal/volume"
	"github.com/skills/skills/internal/walk"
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
// left byte for byte. Files other than SKILL.md are read when they are asked for.
type Bundle struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Files       []File `json:"files"` // sorted; SKILL.md is among them
	// Notes says what was changed or left out, and why.
	Notes []string `json:"notes,omitempty"`

	maxArchive int64
	source     fs.FS
	made       map[string][]byte // the files that do not come from source
}

// A File is one file of a bundle.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
}

// New returns the portable form of s. It has the files of [skills.Skill.FS], less
// dependency folders and caches, and less evals/ in the strict form.
func New(s *skills.Skill, opts Options) (*Bundle, error) {
	b, err := build(s, opts)
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", text.Line(s.Name), err)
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
		if b.Name = own; opts.Strict || spec.NameProblem(own) != "" {
			b.Name = spec.Slug(own)
		}
	}
	if problem := spec.NameProblem(b.Name); problem != "" {
		return nil, errors.New(problem)
	}
	if b.Name != own {
		b.note("the name %q became %s", own, b.Name)
	}
	entry, err := b.list(opts.Strict)
	if err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(b.source, entry)
	if err != nil {
		return nil, err
	}
	if err := b.rewrite(s, data, opts); err != nil {
		return nil, err
	}
	slices.SortFunc(b.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if problems := limits.check(b.Name, s.Description, b.Files); len(problems) > 0 {
		return nil, fmt.Errorf("%s would refuse it: %s", opts.Target, strings.Join(problems, "; "))
	}
	return b, nil
}

func (b *Bundle) note(format string, args ...any) {
	b.Notes = append(b.Notes, text.Line(fmt.Sprintf(format, args...)))
}

// list fills in the files, except SKILL.md, and returns how that one is spelt.
func (b *Bundle) list(strict bool) (entry string, err error) {
	var total int64
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		entries, err := fs.ReadDir(b.source, dir)
		if err != nil {
			return "", err
		}
		if files, ok := b.source.(*confine.Skill); ok {
			for _, name := range files.Unlisted(dir, entries) {
				b.note("left out %s: it is withheld, leads outside the skill, or is no regular file", path.Join(dir, name))
			}
		}
		for _, e := range entries {
			name := path.Join(dir, e.Name())
			switch {
			case e.IsDir() && walk.IsDependency(e.Name()), e.Name() == ".DS_Store", path.Ext(name) == ".pyc":
				b.note("left out %s: it holds dependencies or a cache", name)
			case e.IsDir() && name == "evals" && strict:
				b.note("left out evals: it is for the author")
			case e.IsDir():
				queue = append(queue, name)
			case strings.EqualFold(name, walk.FileName) && entry == "": // SKILL.md sorts first
				entry = name
			case strings.EqualFold(name, walk.FileName), strings.Contains(name, `\`), !fs.ValidPath(name):
				b.note("left out %s: other systems cannot hold that name", name)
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
	return cmp.Or(entry, walk.FileName), nil
}

var errTooLarge = fmt.Errorf("%w: the limits are %d files and %d MiB", skills.ErrTooLarge, MaxFiles, MaxBytes>>20)

func (b *Bundle) put(name string, data []byte) {
	b.made[name], b.Files = data, append(b.Files, File{Path: name, Size: int64(len(data))})
}

// rewrite adds the SKILL.md, whose source is data.
func (b *Bundle) rewrite(s *skills.Skill, data []byte, opts Options) error {
	source := text.Decode(data)
	h := header.Parse(source)
	if h.Fatal {
		return errors.New(h.Notes[0].Text())
	}
	manual := s.ManualOnly || h.ManualOnly
	sidecar, err := fs.ReadFile(b.source, catalog.SidecarFile)
	side, _ := header.ParseSidecar(text.Decode(sidecar)) // restrictive if damaged
	switch {
	case !manual:
	case opts.Strict:
		return fmt.Errorf("%w, which this form cannot say: the model would get it", skills.ErrManualOnly)
	case opts.Target == Codex && err != nil:
		b.put(catalog.SidecarFile, []byte("policy:\n  allow_implicit_invocation: false\n"))
		b.note("added %s, which is how Codex keeps a skill manual-only", catalog.SidecarFile)
	case opts.Target == Codex && !side.ManualOnly:
		return fmt.Errorf("%w: set policy.allow_implicit_invocation to false in %s for Codex", skills.ErrManualOnly, catalog.SidecarFile)
	case opts.Target == ClaudeCode:
		h.ManualOnly = true
	}
	problem := h.Strict(source)
	if len(source) != len(data) {
		problem = "it has a byte order mark"
	}
	if short := text.Clip(h.Description, spec.MaxDescription); opts.Shorten && !opts.Strict && short != h.Description {
		h.Description, b.Description, problem = short, short, "its description is too long"
	}
	var fields []header.Field
	if problem != "" || h.Name != b.Name || opts.Strict {
		h.Name = b.Name
		fields = h.Repaired(b.Name)
	}
	if problem != "" {
		b.note("the header was rewritten: %s", problem)
	}
	if opts.Strict {
		notes := len(b.Notes)
		if fields = b.restrict(s, h, fields); len(b.Notes) == notes && problem == "" && s.Header["name"] == b.Name {
			fields = nil
		}
	}
	if fields != nil {
		data = []byte(h.Write(source, fields))
	}
	b.put(walk.FileName, data)
	return nil
}

// restrict keeps fields to the specification's keys, types and lengths.
func (b *Bundle) restrict(s *skills.Skill, h *header.Header, fields []header.Field) []header.Field {
	flat := func(v any) string {
		if s, ok := v.(string); ok {
			return s
		}
		data, _ := json.Marshal(v) // a header's values all are JSON's
		return string(data)
	}
	meta := map[string]string{}
	nested, isMap := s.Header["metadata"].(map[string]any)
	var moved []string
	for key, v := range nested {
		if meta[key] = cmp.Or(s.Metadata[key], flat(v)); meta[key] != v {
			moved = append(moved, "metadata."+key)
		}
	}
	var rules []string
	for _, rule := range h.Tools("allowed-tools") { // as written: the skill's own have this machine's paths
		rules = append(rules, skills.ToolRule(rule).String())
	}
	b.Description = text.Clip(s.Description, spec.MaxDescription)
	want := map[string]string{
		"description": b.Description, "license": s.License,
		"compatibility": text.Clip(s.Compatibility, spec.MaxCompatibility), "allowed-tools": strings.Join(rules, " "),
	}
	var kept []header.Field
	for _, f := range fields {
		value, isText := s.Header[f.Key].(string)
		limit := map[string]int{"description": spec.MaxDescription, "compatibility": spec.MaxCompatibility}[f.Key]
		var alone map[string]string
		if limit > 0 && yaml.Unmarshal([]byte(f.Source), &alone) == nil {
			value = alone[f.Key] // a strict reader counts a block's last line break
		}
		switch to, textual := want[f.Key]; {
		case textual && s.Header[f.Key] != nil && (!isText || limit > 0 && utf8.RuneCountInString(value) > limit):
			kept = append(kept, header.Set(f.Key, to))
			b.note("%s was made text within the specification's length", f.Key)
		case f.Key == "metadata" && isMap:
		case !spec.IsField(f.Key) || f.Key == "metadata":
			key := f.Key
			for _, taken := meta[key]; taken; _, taken = meta[key] {
				key = "x-" + key
			}
			// A number keeps its spelling: version 1.0 is not version 1.
			meta[key], moved = flat(s.Header[f.Key]), append(moved, f.Key)
			if _, isNumber := s.Header[f.Key].(float64); isNumber {
				meta[key] = cmp.Or(h.Text(f.Key), meta[key])
			}
		default:
			kept = append(kept, f)
		}
	}
	if len(moved) > 0 {
		b.note("kept only as text in metadata: %s", strings.Join(slices.Sorted(slices.Values(moved)), ", "))
	}
	if len(meta) > 0 {
		kept = append(kept, header.Set("metadata", meta))
	}
	return kept
}

// ReadFile returns one of b.Files.
func (b *Bundle) ReadFile(name string) ([]byte, error) {
	if data, ok := b.made[name]; ok {
		return slices.Clone(data), nil
	}
	i, ok := slices.BinarySearchFunc(b.Files, name, func(f File, name string) int { return strings.Compare(f.Path, name) })
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	f, err := b.source.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return volume.ReadAll(f, b.Files[i].Size, MaxBytes)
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

// Names returns a name of ASCII for each skill, by ID, that is valid everywhere
// and differs from the others. A name that is already valid is kept; "plugin:skill"
// becomes "plugin-skill".
func Names(infos []skills.Info) map[string]string {
	names, taken := make(map[string]string, len(infos)), map[string]int{}
	for _, info := range infos {
		names[info.ID] = spec.Slug(info.ID)
		taken[names[info.ID]]++
	}
	for id, name := range names {
		if taken[name] > 1 && name != id {
			names[id] = spec.Distinct(name, id)
		}
	}
	return names
}

// Catalog returns the skills of r, as they are now, in their strict form and a
// folder each, for a loader that fails on anything else. The diagnostics say
// which skills are left out (errors) and what was changed in the others.
func Catalog(r *skills.Registry) (fs.FS, []skills.Diagnostic) {
	infos := r.List()
	names := Names(infos)
	bundles, errs := make([]*Bundle, len(infos)), make([]error, len(infos))
	parallel.For(len(infos), runtime.GOMAXPROCS(0), func(i int) {
		s, err := r.Open(infos[i].ID)
		if errs[i] = err; err == nil {
			bundles[i], errs[i] = New(s, Options{Name: names[infos[i].ID], Strict: true})
		}
	})
	tree := treefs.New()
	var diagnostics []skills.Diagnostic
	for i, info := range infos {
		d := skills.Diagnostic{Skill: info.Name, Path: info.Location}
		if errs[i] != nil {
			d.Severity, d.Code, d.Message, d.Fix = skills.SeverityError, "not-portable", errs[i].Error(), "Correct the skill, or filter it out."
			diagnostics = append(diagnostics, d)
			continue
		}
		bundles[i].mount(tree, bundles[i].Name)
		for _, note := range bundles[i].Notes {
			d.Severity, d.Code, d.Message, d.Fix = skills.SeverityInfo, "made-portable", note, "None is needed."
			diagnostics = append(diagnostics, d)
		}
	}
	return tree, diagnostics
}
