package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/volume"
)

// Open reads a skill for the model. Names are matched as by [Registry.Lookup]. It
// fails with [ErrManualOnly] for a skill that only the user may invoke. That, and
// the view's filter, go by the header just read. In an outage it fails with [ErrUnavailable].
func (r *Registry) Open(name string) (*Skill, error) {
	return r.OpenContext(context.Background(), name)
}

// OpenContext is [Registry.Open] with a context, which reaches the skill's source.
// It returns when the context ends, even if the source ignores that.
func (r *Registry) OpenContext(ctx context.Context, name string) (*Skill, error) {
	return r.open(ctx, name, false)
}

// OpenAsUser is [Registry.Open] for a skill that the user asked for. It waives
// the refusal of manual-only skills, and nothing else.
func (r *Registry) OpenAsUser(name string) (*Skill, error) {
	return r.OpenAsUserContext(context.Background(), name)
}

// OpenAsUserContext is [Registry.OpenAsUser] with a context, as for [Registry.OpenContext].
func (r *Registry) OpenAsUserContext(ctx context.Context, name string) (*Skill, error) {
	return r.open(ctx, name, true)
}

func (r *Registry) open(ctx context.Context, name string, byUser bool) (*Skill, error) {
	view := r.view()
	skill, err := parallel.Await(ctx, func() (*Skill, error) {
		m, err := view.Find(name)
		if err != nil {
			return nil, err
		}
		vol := view.Begin(ctx, m)
		doc, err := view.Open(vol, m, byUser)
		if err != nil {
			return nil, err
		}
		m.Entry = doc.Entry
		skill := r.settings.newSkill(ctx, r.settings.files(view, m, vol), doc)
		skill.findPrerequisites(view)
		return skill, vol.Err()
	})
	if err != nil {
		return nil, &Error{Op: "open", Skill: name, Err: err}
	}
	return skill, nil
}

// files returns what m may serve in a view.
func (s *settings) files(view catalog.View, m catalog.Member, vol *volume.Volume) *confine.Skill {
	body := func() string {
		doc, err := view.Open(vol, m, true)
		if err != nil {
			return ""
		}
		return s.placeholders(m.Entry).Expand(doc.Body())
	}
	return &confine.Skill{View: view, Self: m, Volume: vol, Remote: s.remote, Body: body}
}

// Read returns a file of a skill. ref is relative to the skill's folder, or
// absolute as the skill's prompt gave it. It may lead to another skill in the
// view, or to a file of the same plugin. Anything else is [ErrOutside], and so are
// credential files such as .env, and hidden entries at a skill's top. A missing
// file is [ErrNotFound], with the files that exist, unless just one differs from
// ref only by letter case, which is then served. A manual-only skill's files
// are served, so that the model can follow it once the user has invoked it, but
// its SKILL.md is [ErrManualOnly].
//
// "file.md#heading" is one section, by its title or anchor, and "#heading" one of
// the body. "#*" lists the sections with their costs, and "#page=2" is a
// page of any text. A file whose name has a # comes first.
func (r *Registry) Read(name, ref string) (*Resource, error) {
	return r.ReadContext(context.Background(), name, ref)
}

// ReadContext is [Registry.Read] with a context, as for [Registry.OpenContext].
func (r *Registry) ReadContext(ctx context.Context, name, ref string) (*Resource, error) {
	view := r.view()
	res, err := parallel.Await(ctx, func() (*Resource, error) { return r.settings.read(ctx, view, name, ref) })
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
func (s *settings) read(ctx context.Context, view catalog.View, name, ref string) (*Resource, error) {
	if err := confine.CheckLength(ref); err != nil {
		return nil, err
	}
	m, err := view.Find(name)
	if err != nil {
		return nil, err
	}
	vol := view.Begin(ctx, m)
	if m, err = view.Current(vol, m); err != nil {
		return nil, err
	}
	res := &Resource{Skill: m.ID, Owner: m.ID, Path: ref, host: m.Folder.Storage.Traits().Host, pageTokens: s.Limits.PageTokens}
	err = s.fill(res, s.files(view, m, vol))
	if outage := vol.Err(); outage != nil {
		return nil, outage
	}
	return res, err
}

// maxHashes is how many # of a reference are tried as the start of its fragment.
const maxHashes = 8

// fill reads what res.Path refers to. It tries the whole as a file's name, then
// what comes before each #, from the last. Nothing before the # is the skill's body.
func (s *settings) fill(res *Resource, files *confine.Skill) error {
	ref := res.Path
	for tries := 0; res.Path != ""; tries++ {
		content, err := files.Read(s.storedPath(files.Self.Entry, res.Path), s.Limits.FileBytes)
		hash := strings.LastIndexByte(res.Path, '#')
		exists := err == nil || errors.Is(err, ErrTooLarge)
		gaveUp := hash < 0 || tries == maxHashes || files.Volume.Err() != nil
		if !exists && !gaveUp {
			res.Path = ref[:hash]
			res.Fragment = ref[hash+1:]
			continue
		}
		if content.IsOthers() {
			res.Owner = content.Other.ID
		}
		if err != nil {
			return explain(err, files)
		}
		return res.setFile(content)
	}
	doc, err := files.View.Open(files.Volume, files.Self, false)
	if err != nil {
		return err
	}
	return res.setBody(doc.Body())
}

// setFile makes r the part of a file that r.Fragment names.
func (r *Resource) setFile(content confine.Content) error {
	r.Path = confine.Clean(r.Path)
	r.Data = content.Data
	r.MediaType = "inode/directory"
	if !content.IsDir {
		r.MediaType, r.Binary = media.Type(r.Path, r.Data)
	}
	if r.Fragment == "" || r.Binary {
		return nil
	}
	return r.narrow(r.Path)
}

// explain adds the files that exist to the error for one that does not, or is refused.
func explain(err error, files *confine.Skill) error {
	if volume.Missing(err) {
		err = ErrNotFound
	}
	if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrOutside) {
		return volume.Plain(err)
	}
	have, more := files.Files(files.Self.Dir(), maxListed)
	if len(have) == 0 {
		return fmt.Errorf("%w. The skill has no files but its instructions", err)
	}
	return fmt.Errorf("%w. The skill's files: %s", err, listFiles(have, more, ", "))
}

// Owner returns the skill that holds the file at path, and the file's path
// within it, with slashes. It is for a harness's own read tool: ok reports that
// the file, which need not exist, is one that [Registry.Read] may serve. The
// path is the host's, or one that [Options.MapPath] gave the model.
func (r *Registry) Owner(path string) (info Info, rel string, ok bool) {
	view := r.view()
	target, ok := resolve(r.settings.unmapPath(view, path))
	if !ok {
		return Info{}, "", false
	}
	m, ok := view.Holder(catalog.Disk, target)
	if !ok || !view.Offers(m) {
		return Info{}, "", false
	}
	t, err := r.settings.files(view, m, view.Begin(context.Background(), m)).Check(target)
	if err != nil {
		return Info{}, "", false
	}
	return infoOf(m.Entry, m.ID), t.Rel(), true
}

// resolve returns a path of the host without its links, as far as it exists.
func resolve(path string) (target string, ok bool) {
	if confine.CheckLength(path) != nil {
		return "", false
	}
	abs, err := volume.Abs(path)
	if err != nil {
		return "", false
	}
	target, err = volume.Disk.Resolve(abs, nil)
	return target, err == nil || errors.Is(err, fs.ErrNotExist)
}
