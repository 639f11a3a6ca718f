package lint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/scan"
)

// maxScanned is the largest file that is scanned: as much as an archive can bring.
const maxScanned = bundle.MaxBytes

// A sweep takes every file of one skill's or plugin's folder through the security rules.
//
// It lists the folder itself, since a script can run files that are never served,
// such as those of a nested manual-only skill. It follows a link only where the
// skill serves it, and reads each file and folder once however many links lead there.
type sweep struct {
	skill, dir string
	served     fs.FS // nil for a skill that did not load, which serves nothing
	// visit, if not nil, is also given each file that is in the folder itself and not withheld.
	visit func(rel string, data []byte)
	// skipWithheld leaves out withheld files and folders.
	skipWithheld bool
	// done, if not nil, has what other sweeps have scanned, and gains this one's files.
	done map[string]bool

	seen     map[string]bool // paths without links
	links    []string        // those still to follow
	linked   []string        // the files that links led to
	unserved []string        // the links that lead to nothing which the skill serves
	findings []skills.Diagnostic
}

// run returns the findings. scanned lists the paths that the caller has seen to.
func (w *sweep) run(ctx context.Context, scanned ...string) []skills.Diagnostic {
	w.seen = map[string]bool{w.dir: true}
	for _, name := range scanned {
		w.seen[name] = true
	}
	w.folder(ctx, ".", w.dir)
	// Links come last, so that a file is reported under its own name.
	for i := 0; i < len(w.links) && w.served != nil; i++ {
		w.follow(ctx, w.links[i])
	}
	return w.findings
}

// folder scans the folder rel of the skill, which is at dir on disk.
func (w *sweep) folder(ctx context.Context, rel, dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.notScanned(rel, err)
	}
	linked := dir != filepath.Join(w.dir, rel)
	for _, e := range entries {
		child := path.Join(rel, e.Name())
		switch {
		case e.Name() == ".git" && e.IsDir(): // history, which is never served, packed or installed
		case w.skipWithheld && withhold.InSkill(child):
		case linked, isLink(e, dir):
			w.links = append(w.links, child)
		default:
			w.entry(ctx, child, filepath.Join(dir, e.Name()), e.IsDir())
		}
	}
}

// isLink tells a link or junction from a synced file, which on Windows has a junction's type.
func isLink(e fs.DirEntry, dir string) bool {
	if !volume.MayLink(e.Type()) {
		return false
	}
	_, err := os.Readlink(filepath.Join(dir, e.Name()))
	return err == nil
}

// follow scans what a path with a link in it leads to, if the skill serves that.
func (w *sweep) follow(ctx context.Context, rel string) {
	info, err := fs.Stat(w.served, rel)
	if errors.Is(err, fs.ErrPermission) {
		w.notScanned(rel, err)
		return
	}
	if err != nil {
		w.unserved = append(w.unserved, rel)
		return
	}
	target, err := volume.Disk.Resolve(filepath.ToSlash(filepath.Join(w.dir, rel)), nil)
	if err != nil {
		w.notScanned(rel, err)
		return
	}
	name := filepath.FromSlash(target)
	if !info.IsDir() {
		w.linked = append(w.linked, name)
	}
	w.entry(ctx, rel, name, info.IsDir())
}

// entry scans the file or folder rel of the skill, which is at name on disk.
func (w *sweep) entry(ctx context.Context, rel, name string, isDir bool) {
	if w.seen[name] || w.done[name] || ctx.Err() != nil {
		return
	}
	w.seen[name] = true
	if isDir {
		w.folder(ctx, rel, name)
		return
	}
	if w.done != nil {
		w.done[name] = true
	}
	data, err := readFile(name, maxScanned)
	if err != nil {
		w.notScanned(rel, err)
		return
	}
	f := w.file(rel)
	withheld := withhold.InSkill(rel)
	f.security(data, withheld)
	w.findings = append(w.findings, f.findings...)
	if w.visit != nil && !withheld && name == f.path {
		w.visit(rel, data)
	}
}

func (w *sweep) file(rel string) *file {
	return &file{skill: w.skill, path: filepath.Join(w.dir, rel)}
}

func (w *sweep) notScanned(rel string, err error) {
	why := diag.Cause(err).Error()
	if errors.Is(err, skills.ErrTooLarge) {
		why = fmt.Sprintf("it is over %d MiB", maxScanned>>20)
	}
	f := w.file(rel)
	f.report(0, scan.NotScanned, "the security rules were not applied to this: "+why)
	w.findings = append(w.findings, f.findings...)
}

// security reports what the security rules find in the file's bytes. A withheld
// file is the right place for a secret, but a script could still run it.
func (f *file) security(data []byte, withheld bool) {
	for _, found := range scan.File(filepath.ToSlash(f.path), data) {
		if !withheld || found.Code != scan.Secret {
			f.report(found.Line, found.Code, found.Message)
		}
	}
}
