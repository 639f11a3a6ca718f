package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/index"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Format is a way to write the index.
type Format int

const (
	// FormatCompact is one line a skill, for a harness with a tool that loads skills by name.
	FormatCompact Format = iota
	// FormatXML is the specification's <available_skills>, with each skill's
	// location, for a harness whose model reads the files itself.
	FormatXML
)

// IndexOptions says how to write the index.
type IndexOptions struct {
	// Budget is the most tokens that the index may take: 0 means 25,000, and a
	// negative number no limit. Over it, descriptions are shortened evenly, then
	// left out, and then the skills of the last roots are omitted. It never limits
	// what can be opened or searched.
	Budget int
	// Pinned names skills that stay whole, even if they alone exceed the budget.
	Pinned []string
	// CountTokens measures the whole text, a few times over. Nil means [EstimateTokens].
	CountTokens func(text string) int

	Format Format
	// OpenTool is the tool that the model is told to load a skill with, and
	// SearchTool the one that finds what the budget left out. If "", none is named.
	OpenTool, SearchTool string
}

// An Index is the list of skills for a system prompt.
type Index struct {
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	// Shortened names the skills that are listed without all of their
	// description, and Omitted those that are not listed. Both are sorted.
	Shortened []string `json:"shortened,omitempty"`
	Omitted   []string `json:"omitted,omitempty"`
}

// IndexPrompt returns the names and descriptions of the skills that the model
// may use, with a few lines on how to use them, as [Options.Index] says. The
// same skills give the same bytes, and none give "". The text is cached, so call
// it at every turn.
func (r *Registry) IndexPrompt() string { return r.view().index().Text }

// IndexOptions returns [Options.Index], to vary for [Registry.Index].
func (r *Registry) IndexOptions() IndexOptions {
	opts := r.opts.Index
	opts.Pinned = slices.Clone(opts.Pinned)
	return opts
}

// Index writes the index anew with other options.
func (r *Registry) Index(opts IndexOptions) Index {
	v := r.view()
	return r.index(v.snap, v.entries, opts)
}

func (r *Registry) index(snap *catalog.Snapshot, entries []*catalog.Entry, opts IndexOptions) Index {
	pinned := map[*catalog.Entry]bool{}
	for _, name := range opts.Pinned {
		for _, e := range snap.Candidates(name, func(*catalog.Entry) bool { return true }) {
			pinned[e] = true
		}
	}
	items := make([]index.Item, 0, len(entries))
	for _, e := range entries {
		if e.ManualOnly {
			continue
		}
		item := index.Item{Name: e.Name, Description: e.Description, WhenToUse: e.Rare().WhenToUse, Rank: e.Source.Rank, Pinned: pinned[e]}
		if opts.Format == FormatXML {
			item.Location = r.pathFor(e, e.File)
		}
		items = append(items, item)
	}
	return Index(index.Write(items, index.Options{
		XML: opts.Format == FormatXML, OpenTool: opts.OpenTool, SearchTool: opts.SearchTool,
		Budget: cmp.Or(opts.Budget, index.DefaultBudget), Count: opts.CountTokens,
	}))
}

// pathFor returns a path on e's volume as the model should see it, or "".
func (r *Registry) pathFor(e *catalog.Entry, path string) string {
	if e.Source.Volume != volume.Disk {
		return ""
	}
	return r.mapPath(path)
}

func (r *Registry) mapPath(path string) string {
	switch {
	case r.remote || path == "":
		return ""
	case r.opts.MapPath != nil:
		return r.opts.MapPath(volume.Disk.Native(path))
	}
	return volume.Disk.Native(path)
}

// Open reads a skill from disk for the model. Names are matched as by
// [Registry.Lookup]. It fails with [ErrManualOnly] for a skill that only the
// user may invoke. That, and the view's filter, go by the header just read.
func (r *Registry) Open(name string) (*Skill, error) { return r.open(name, false) }

// OpenAsUser is [Registry.Open] for a skill that the user asked for. It waives
// the refusal of manual-only skills, and nothing else.
func (r *Registry) OpenAsUser(name string) (*Skill, error) { return r.open(name, true) }

func (r *Registry) open(name string, byUser bool) (*Skill, error) {
	snap := r.snapshot.Load()
	e, err := r.find(snap, name)
	var f *catalog.File
	if err == nil {
		f, err = r.readSkill(snap, e, snap.ID(e), byUser)
	}
	if err != nil {
		return nil, &Error{Op: "open", Skill: name, Err: err}
	}
	return r.newSkill(snap, f, snap.ID(e)), nil
}

func (r *Registry) readSkill(snap *catalog.Snapshot, e *catalog.Entry, id string, byUser bool) (*catalog.File, error) {
	f, err := snap.Open(e)
	switch {
	case err != nil:
		return nil, err
	case r.keep != nil && !r.keep(infoOf(f.Entry, id)):
		return nil, ErrNotFound
	case f.ManualOnly && !byUser:
		return nil, fmt.Errorf("%w. If the task needs it, ask them to", ErrManualOnly)
	}
	return f, nil
}

// A Resource is one file of a skill, or a part of one.
type Resource struct {
	Skill     string `json:"skill"`              // the ID of the skill that was asked
	Owner     string `json:"owner"`              // the ID of the skill that holds the file: another, for "../other/file.md"
	Path      string `json:"path"`               // the file as asked for, cleaned, without any #
	Fragment  string `json:"fragment,omitempty"` // what followed the #
	MediaType string `json:"mediaType"`          // without parameters; "inode/directory" for a folder
	// Data is all that was asked for, however long: the file's bytes, or the text
	// of a section or page. For a folder it is the paths of its files, one a line.
	Data   []byte `json:"data"`
	Binary bool   `json:"binary"` // Data is not text

	pageTokens int
	part       *outline.Part // nil for a whole file
}

// Read returns a file of a skill. ref is relative to the skill's folder, or
// absolute as the skill's prompt gave it. It may lead to another skill in the
// view, or to a file of the same plugin. Anything else is [ErrOutside], and so are
// credential files such as .env, and hidden entries at a skill's top. A missing
// file is [ErrNotFound], with the files that exist. A manual-only skill's files
// are served, so that the model can follow it once the user has invoked it, but
// its SKILL.md is [ErrManualOnly].
//
// "file.md#heading" is one section, by its title or anchor, and "#heading" one of
// the body. "#*" lists the sections with their costs, and "#page=2" is a
// page of any text. A file whose name has a # comes first.
func (r *Registry) Read(name, ref string) (*Resource, error) {
	res, err := r.read(name, ref)
	if err == nil {
		return res, nil
	}
	failure := &Error{Op: "read", Skill: name, Path: ref, Err: err}
	if res != nil && res.Owner != res.Skill {
		failure.Owner = res.Owner
	}
	return nil, failure
}

// read returns, beside an error, as much of the resource as tells whose it is.
func (r *Registry) read(name, ref string) (*Resource, error) {
	if err := confine.CheckLength(ref); err != nil {
		return nil, err
	}
	snap := r.snapshot.Load()
	e, err := r.find(snap, name)
	if err != nil {
		return nil, err
	}
	id := snap.ID(e)
	if e, err = snap.Current(e); err != nil {
		return nil, err
	} else if r.keep != nil && !r.keep(infoOf(e, id)) {
		return nil, ErrNotFound
	}
	files := r.confine(snap, e, false)
	res := &Resource{Skill: id, Owner: id, Path: ref, pageTokens: r.opts.Limits.PageTokens}
	var file confine.Content
	// Try the whole as a file's name, then what comes before each #, from the last.
	for tries := 0; ; tries++ {
		if res.Path == "" {
			f, err := r.readSkill(snap, e, id, false)
			if err != nil {
				return nil, err
			}
			return res, res.ofBody(f.Body())
		}
		file, err = files.Read(r.unmap(e, res.Path), r.config.FileBytes)
		i := strings.LastIndexByte(res.Path, '#')
		if err == nil || i < 0 || tries == 8 || errors.Is(err, ErrTooLarge) {
			break
		}
		res.Path, res.Fragment = ref[:i], ref[i+1:]
	}
	if owner := holder(snap, e, file.Target); owner != nil {
		res.Owner = snap.ID(owner)
	}
	if volume.Missing(err) {
		err = ErrNotFound
	}
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrOutside) {
		if have, more := files.Files(e.Dir(), maxListed); len(have) > 0 {
			return res, fmt.Errorf("%w. The skill's files: %s", err, listFiles(have, more, ", "))
		}
		return res, fmt.Errorf("%w. The skill has no files but its instructions", err)
	} else if err != nil {
		return res, err
	}
	res.Path, res.Data, res.MediaType = confine.Clean(res.Path), file.Data, "inode/directory"
	if !file.IsDir {
		res.MediaType, res.Binary = media.Type(res.Path, res.Data)
	}
	if res.Fragment == "" || res.Binary {
		return res, nil
	}
	return res, res.narrow(res.Path)
}

// Section returns a part of the skill's body, as [Registry.Read] does for "#" + fragment.
func (s *Skill) Section(fragment string) (*Resource, error) {
	res := &Resource{Skill: s.ID, Owner: s.ID, Fragment: fragment, pageTokens: defaultPage}
	if s.registry != nil {
		res.pageTokens = s.registry.opts.Limits.PageTokens
	}
	if err := res.ofBody(s.Body); err != nil {
		return nil, &Error{Op: "read", Skill: s.ID, Path: "#" + fragment, Err: err}
	}
	return res, nil
}

// ofBody makes r the part of body that r.Fragment names.
func (r *Resource) ofBody(body string) error {
	r.Path, r.MediaType, r.Data = walk.FileName, media.Markdown, []byte(body)
	if r.Fragment == "" || strings.HasPrefix(r.Fragment, "page=") { // these go on from the skill's prompt
		r.pageTokens *= bodyPages
	}
	return r.narrow("")
}

func (r *Resource) narrow(path string) (err error) {
	if r.part, err = outline.Select(path, r.text(), r.MediaType == media.Markdown, r.Fragment, r.pageTokens); err == nil {
		r.Data = []byte(r.part.Text)
	}
	return err
}

// unmap turns a path as a model may write it into one on e's volume.
func (r *Registry) unmap(e *catalog.Entry, ref string) string {
	ref = confine.Clean(r.placeholders(e).Expand(strings.ReplaceAll(ref, "&lt;", "<")))
	for _, dir := range []string{e.Dir(), e.Source.PluginDir, e.Source.Dir, volume.Parent(e.Dir())} {
		if rel, ok := volume.Rel(strings.ReplaceAll(r.pathFor(e, dir), `\`, "/"), ref); ok {
			return volume.Join(dir, rel)
		}
	}
	return ref
}

// confine returns the files that e may serve in this view. opened says that the
// caller has been let in to e's own SKILL.md.
func (r *Registry) confine(snap *catalog.Snapshot, e *catalog.Entry, opened bool) *confine.Skill {
	files := &confine.Skill{Volume: e.Source.Volume, Dir: e.Dir(), File: e.File, Via: e.Via(), PluginDir: e.Source.PluginDir}
	if r.remote {
		files.Remote = func(ref string) bool {
			f, err := snap.Open(e)
			return err == nil && confine.Mentions(r.placeholders(e).Expand(f.Body()), ref)
		}
	}
	if snap == nil {
		return files
	}
	files.Other = func(t confine.Target) (other, manualOnly bool) {
		owner := holder(snap, e, t)
		return owner != nil, owner != nil && owner.ManualOnly
	}
	files.Owner = func(dir, target string) (bool, error) {
		owner := e
		if dir != files.Dir && target != e.File {
			if owner = snap.At(files.Volume, dir); owner == nil {
				return false, nil
			} else if owner.Skipped || !r.shows(snap, owner) {
				return true, ErrOutside
			}
		}
		var err error
		if volume.Same(target, owner.File) && (owner != e || !opened) {
			_, err = r.readSkill(snap, owner, snap.ID(owner), false)
		}
		return volume.Same(dir, owner.Dir()), err
	}
	return files
}

// holder returns the skill, other than e, that t belongs to, or nil.
func holder(snap *catalog.Snapshot, e *catalog.Entry, t confine.Target) *catalog.Entry {
	if t.Path == "" || t.Path == e.File {
		return nil
	}
	owner := cmp.Or(snap.At(e.Source.Volume, t.Path), snap.At(e.Source.Volume, t.Top))
	if owner == nil || owner.Dir() == e.Dir() {
		return nil
	}
	return owner
}

// Owner returns the skill that holds the file at path, and the file's path
// within it, with slashes. It is for a harness's own read tool: ok reports that
// the file, which need not exist, is one that [Registry.Read] may serve.
func (r *Registry) Owner(path string) (info Info, rel string, ok bool) {
	if confine.CheckLength(path) != nil {
		return Info{}, "", false
	}
	path, err := volume.Abs(path)
	if err == nil {
		path, err = volume.Disk.Resolve(path, nil)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Info{}, "", false
	}
	snap := r.snapshot.Load()
	e := snap.Holder(path)
	if e == nil || e.Skipped || !r.shows(snap, e) {
		return Info{}, "", false
	}
	t, err := r.confine(snap, e, false).Check(path)
	if err != nil {
		return Info{}, "", false
	}
	return infoOf(e, snap.ID(e)), t.Rel(), true
}
