package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// maxDepth is how many folders deep a skill's file may lie.
const maxDepth = 32

// A folder is a skill as it was read from the disk. The zero value is no folder.
type folder struct {
	files content
	modes modes
	// withheld are the paths that were left out of a source, since they lead to what is withheld.
	withheld []string
	// dangling are the links among a source's dependencies that were left out, since they cannot be followed.
	dangling []string
	// caches are no part of the skill, but the skills CLI's hash covers them.
	caches content
	// isCLICopy marks an installed folder that stands for its source, being the skills CLI's copy of it.
	isCLICopy bool
}

// A reader reads a folder into memory. With a fence it is a source: links are
// followed if they stay within the fence, and .git is left out.
type reader struct {
	folder
	fence   string
	except  []string // the store's own folder and lock file, where a source holds them
	size    int64
	cached  int64 // the size of its caches
	entries int
}

func readFolder(dir, fence string, except ...string) (folder, error) {
	r := reader{folder: folder{files: content{}, modes: modes{}, caches: content{}}, fence: filepath.ToSlash(fence), except: except}
	info, err := os.Stat(dir)
	if err != nil {
		return folder{}, err
	}
	r.modes[topFolder] = r.modeOf(info)
	err = r.readDir(filepath.ToSlash(dir), "", "")
	return r.folder, err
}

func readIfThere(dir string) (folder, error) {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return folder{}, nil
	}
	if err == nil && !info.IsDir() {
		return folder{}, refuse("%s is a link or a file, which the store never replaces", filepath.Base(dir))
	}
	return readFolder(dir, "")
}

// Using a skill leaves these caches in it, which are no edit.
const (
	cacheFolder = "__pycache__"
	cacheFile   = ".DS_Store"
)

func isCacheName(name string) bool { return name == cacheFolder || name == cacheFile }

// isCache goes by the kind of entry too, since a model can read the files in a folder called .DS_Store.
func isCache(e fs.DirEntry) bool {
	if e.IsDir() {
		return e.Name() == cacheFolder
	}
	return e.Name() == cacheFile && e.Type().IsRegular()
}

func (r *reader) isSource() bool { return r.fence != "" }

// modeOf returns the mode that a copy gets. What is private in a source stays
// private, and nothing from one is writable by others.
func (r *reader) modeOf(info fs.FileInfo) fs.FileMode {
	switch {
	case r.isSource() && info.IsDir():
		return info.Mode()&0o755 | 0o700
	case r.isSource():
		return info.Mode()&0o755 | 0o600
	case info.IsDir():
		return info.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
	}
	return info.Mode().Perm()
}

// readDir reads dir as prefix. via is the last link that led there, or "".
func (r *reader) readDir(dir, prefix, via string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	r.entries += len(entries)
	tooMany := r.entries > 2*bundle.MaxFiles || len(r.files) > bundle.MaxFiles
	if tooMany || strings.Count(prefix, "/") > maxDepth {
		return fmt.Errorf("%w: a skill may have %d files, %d folders deep", skills.ErrTooLarge, bundle.MaxFiles, maxDepth)
	}
	forStore := slices.ContainsFunc(r.except, func(p string) bool { return isWithin(dir, p) })
	if len(entries) == 0 && prefix != "" && !forStore {
		r.files[strings.TrimSuffix(prefix, "/")] = file{mode: fs.ModeDir | 0o755}
	}
	for _, e := range entries {
		isGit := r.isSource() && strings.EqualFold(e.Name(), ".git")
		if isCache(e) {
			r.readCache(volume.Join(dir, e.Name()), prefix+e.Name(), via)
			continue
		}
		if isGit || slices.Contains(r.except, filepath.Join(dir, e.Name())) {
			continue
		}
		if err := r.readEntry(volume.Join(dir, e.Name()), prefix+e.Name(), via); err != nil {
			return err
		}
	}
	return nil
}

// readCache reads what the skills CLI would hash of a cache. One that cannot be read only gives another hash.
func (r *reader) readCache(at, name, via string) {
	info, err := os.Lstat(at)
	if err != nil || via != "" {
		return
	}
	if info.IsDir() && r.isSource() { // the CLI's copy has no such folder
		entries, _ := os.ReadDir(at)
		for _, e := range entries {
			r.readCache(volume.Join(at, e.Name()), name+"/"+e.Name(), via)
		}
	}
	if !info.Mode().IsRegular() || r.cached+info.Size() > bundle.MaxBytes {
		return
	}
	if data, err := os.ReadFile(at); err == nil {
		r.cached += int64(len(data))
		r.caches[name] = plainFile(data)
	}
}

func (r *reader) readEntry(at, name, via string) error {
	if via != "" && isWithheld(r.fence, via, at) {
		r.withheld = append(r.withheld, name)
		return nil
	}
	info, err := os.Lstat(at)
	if err != nil {
		return err
	}
	if r.isSource() && volume.MayLink(info.Mode()) {
		return r.readTarget(at, name)
	}
	return r.readPlain(at, name, via, info)
}

// readTarget reads what a link in a source leads to.
func (r *reader) readTarget(link, name string) error {
	if leadsToWithheld(r.fence, link) {
		r.withheld = append(r.withheld, name)
		return nil
	}
	target, err := volume.Disk.Resolve(link, nil)
	loops := target != link && volume.Within(target, link)
	unusable := err != nil || loops || !volume.Within(r.fence, target)
	if unusable && walk.InDependency(name) { // such as .venv/bin/python, which is made anew on each machine
		r.dangling = append(r.dangling, name)
		return nil
	}
	if unusable {
		return fmt.Errorf("the link %s is broken, loops, or leads outside the source: %w", name, skills.ErrOutside)
	}
	info, err := os.Lstat(target)
	if err != nil {
		return err
	}
	return r.readPlain(target, name, link, info)
}

// readPlain reads an entry as it is, without following it.
func (r *reader) readPlain(at, name, via string, info fs.FileInfo) error {
	if info.IsDir() {
		r.modes[name+"/"] = r.modeOf(info)
		return r.readDir(at, name+"/", via)
	}
	if info.Mode()&fs.ModeSymlink != 0 && !r.isSource() {
		target, err := os.Readlink(at)
		r.files[name] = file{data: []byte(target), mode: fs.ModeSymlink | 0o777}
		return err
	}
	f, st, err := volume.Disk.Open(at)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer f.Close()
	data, err := volume.ReadAll(f, st.Size, bundle.MaxBytes-r.size)
	r.size += int64(len(data))
	r.modes[name] = r.modeOf(info)
	r.files[name] = file{data: data, mode: r.modes[name], followed: via != ""}
	return err
}
