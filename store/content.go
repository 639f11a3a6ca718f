package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/walk"
)

// content is the files of a skill's folder, by slash-separated path. Nil is no folder.
type content map[string]file

type file struct {
	data     []byte // for a link, its target
	mode     fs.FileMode
	followed bool // in its source it was a link, or below one
}

func (f file) isLink() bool { return f.mode&fs.ModeSymlink != 0 }

func (f file) isExecutable() bool { return f.mode.IsRegular() && f.mode&0o100 != 0 }

func plainFile(data []byte) file { return file{data: data, mode: 0o644} }

func (c content) paths() []string { return slices.Sorted(maps.Keys(c)) }

// digest identifies c. Without modes it is the same on a system that has no execute bits.
func (c content) digest(modes bool) string {
	if c == nil {
		return ""
	}
	sum := sha256.New()
	for _, name := range c.paths() {
		f := c[name]
		if f.mode.IsDir() { // empty, which git cannot hold
			if modes {
				fmt.Fprintf(sum, "%q\n", name)
			}
			continue
		}
		fmt.Fprintf(sum, "%q %t %t %x\n", name, f.isLink(), modes && f.isExecutable(), sha256.Sum256(f.data))
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

func (c content) without(paths []string) content {
	rest := maps.Clone(c)
	for _, p := range paths {
		delete(rest, p)
	}
	return rest
}

// skillFile returns the name of the SKILL.md among files, as it is spelt, or "".
func skillFile(files content) string {
	if _, found := files[walk.FileName]; found {
		return walk.FileName
	}
	for _, name := range files.paths() {
		if walk.IsSkillFile(name) {
			return name
		}
	}
	return ""
}

// changedPaths returns the files that next adds, alters or removes, sorted.
func changedPaths(old, next content) []string {
	all := content{}
	maps.Copy(all, old)
	maps.Copy(all, next)
	return slices.DeleteFunc(all.paths(), func(name string) bool {
		was, had := old[name]
		is, has := next[name]
		return had && has && sameFile(was, is)
	})
}

func sameFile(a, b file) bool {
	sameKind := a.mode.Type() == b.mode.Type() && a.isExecutable() == b.isExecutable()
	return sameKind && bytes.Equal(a.data, b.data)
}

// writersAtOnce is how many files or skills are written side by side. They wait for the disk, not for a core.
const writersAtOnce = 16

// writeTo makes the folder dir. durable waits until the files are on the disk.
func (c content) writeTo(dir string, durable bool) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // no path, and no link made here, can lead out
	if err != nil {
		return err
	}
	defer root.Close()
	names := c.paths()
	errs := make([]error, len(names))
	parallel.For(len(names), writersAtOnce, func(i int) { errs[i] = c[names[i]].writeTo(root, names[i], durable) })
	return cmp.Or(errs...)
}

func (f file) writeTo(root *os.Root, name string, durable bool) error {
	if dir := path.Dir(name); dir != "." {
		if err := root.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if f.mode.IsDir() {
		return root.MkdirAll(name, 0o755)
	}
	if f.isLink() {
		return root.Symlink(string(f.data), name)
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode.Perm())
	if err != nil {
		return err
	}
	_, err = out.Write(f.data)
	if err == nil && durable {
		err = out.Sync()
	}
	return cmp.Or(err, out.Close())
}
