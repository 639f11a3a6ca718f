package skillmcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync/atomic"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/source"
)

// maxFolderPages bounds the requests that find the files of a dynamic skill.
const maxFolderPages = 128

// A remoteFolder is one skill's files. It has those that the entry lists, and fetches each when it is opened.
type remoteFolder struct {
	ctx  context.Context
	peer *peer
	slot *slot
	tree atomic.Pointer[treefs.FS] // replaced if the entry proves stale
}

func (f *remoteFolder) Open(name string) (fs.File, error)      { return f.tree.Load().Open(name) }
func (f *remoteFolder) Stat(name string) (fs.FileInfo, error)  { return f.tree.Load().Stat(name) }
func (f *remoteFolder) Lstat(name string) (fs.FileInfo, error) { return f.Stat(name) }

// ReadLink is here because [fs.Lstat] needs it. Without that, looking at a file would fetch it.
func (f *remoteFolder) ReadLink(name string) (string, error) {
	if _, err := f.Stat(name); err != nil {
		return "", err
	}
	return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
}

// show makes the folder that of m. It returns m with all its files.
func (f *remoteFolder) show(m *manifest) (*manifest, error) {
	m, err := f.peer.withAllFiles(f.ctx, m)
	if err != nil {
		return nil, err
	}
	tree := treefs.New()
	for name, file := range m.files {
		read := func() ([]byte, error) {
			data, err := f.read(m, name)
			if err != nil {
				return nil, f.peer.explain(f.ctx, err)
			}
			return data, nil
		}
		if tree.Add(name, file.size, false, read) != nil {
			return nil, &remoteError{"the skill's files are invalid: " + errFileAndFolder.Error(), fs.ErrInvalid}
		}
	}
	f.tree.Store(tree)
	return m, nil
}

// read returns a checked file. If that is not as the entry says, the skill may have been
// edited since it was listed, so it asks for the entry again and tries once more.
func (f *remoteFolder) read(m *manifest, name string) ([]byte, error) {
	data, err := f.peer.fetch(f.ctx, m, name)
	mayBeStale := errors.Is(err, errMismatch) || isUnknown(err)
	if !mayBeStale {
		return data, err
	}
	m, err = f.refresh(m)
	if err != nil {
		return nil, err
	}
	if _, listed := m.files[name]; !listed {
		return nil, &remoteError{"it no longer has the file", fs.ErrNotExist}
	}
	return f.peer.fetch(f.ctx, m, name)
}

func (f *remoteFolder) refresh(stale *manifest) (*manifest, error) {
	r, _, err := f.peer.call(f.ctx, methodGet, params{URI: stale.uri})
	if isUnknown(err) {
		return nil, &remoteError{"it no longer has the skill", fs.ErrNotExist}
	}
	if err != nil {
		return nil, err
	}
	m := newManifest(r.Skill)
	if m.uri != stale.uri || m.fault != nil {
		return nil, fmt.Errorf("its answer to skills/get is no valid entry for %q", stale.uri)
	}
	f.slot.latest.Store(m)
	return f.show(m)
}

// fetch returns one of m's files, if it is what m says.
func (p *peer) fetch(ctx context.Context, m *manifest, name string) ([]byte, error) {
	if name == source.SidecarFile && m.sidecar != nil {
		return m.sidecar, nil
	}
	file := m.files[name]
	if file.size > maxBytes {
		return nil, &remoteError{fmt.Sprintf("%q is over %d MiB", file.uri, maxBytes>>20), skills.ErrTooLarge}
	}
	data, err := p.read(ctx, file.uri)
	if err != nil {
		return nil, err
	}
	if err := m.check(name, data); err != nil {
		return nil, err
	}
	return data, nil
}

// withAllFiles returns m, or for a dynamic skill a copy with the files that the server's
// folders hold now. Where the server cannot list folders, such a skill has only its SKILL.md.
func (p *peer) withAllFiles(ctx context.Context, m *manifest) (*manifest, error) {
	if !m.dynamic {
		return m, nil
	}
	limit := listingTimeouts * p.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("listing a skill's files takes over %v", limit))
	defer cancel()
	canList := false
	err := p.do(ctx, func(_ context.Context, c *connection) error {
		canList = c.readsFolders
		return nil
	})
	if err != nil || !canList {
		return m, err
	}

	whole := *m
	whole.files = maps.Clone(m.files)
	pending := []params{{URI: m.folder()}}
	for i := 0; i < len(pending); i++ {
		page, _, err := p.call(ctx, methodDirectory, pending[i])
		if isUnknown(err) {
			continue // a dynamic skill need not have folders
		}
		if err != nil {
			return nil, err
		}
		pending = append(pending, whole.addChildren(page)...)
		if page.NextCursor != "" {
			pending = append(pending, params{URI: pending[i].URI, Cursor: page.NextCursor})
		}
		if len(pending) > maxFolderPages || len(whole.files) > maxFiles {
			return nil, fmt.Errorf("a dynamic skill has over %d files, or over %d folders and pages", maxFiles, maxFolderPages)
		}
	}
	return &whole, nil
}

// addChildren adds a page's files to m, and returns its folders. What is outside the skill is none of its own.
func (m *manifest) addChildren(page *reply) (folders []params) {
	for _, child := range page.Resources {
		name, inside := m.pathOf(child.URI)
		switch {
		case !inside:
		case child.MIMEType == "inode/directory":
			folders = append(folders, params{URI: child.URI})
		default:
			m.files[name] = remoteFile{uri: child.URI, size: max(child.Size, 0)}
		}
	}
	return folders
}
