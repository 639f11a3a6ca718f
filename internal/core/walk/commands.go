package walk

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/withhold"
)

// A command is one Markdown file. It owns no folder, so its Place has the file
// where a skill's has a folder: nothing else is within it, and no two commands share it.

// IsMarkdown reports whether a file of this name can be a command.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// CommandName returns the name of the command in a file. A SKILL.md goes by its folder.
func CommandName(file string) string {
	name := path.Base(file)
	if IsSkillFile(name) {
		return path.Base(path.Dir(file))
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

// walkCommands returns the commands below top, level by level and by name within a folder.
func (w *Walker[T]) walkCommands(ctx context.Context, top Folder) (commands []T) {
	files := []string{top.Dir}
	if !IsMarkdown(top.Dir) || !isFile(w.Volume, top.Dir) {
		files = w.commandFiles(ctx, top)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !w.isNewToCommands(file) })
	visits := make([]visit[T], len(files))
	parallel.For(len(files), w.Volume.Workers(), func(i int) {
		if ctx.Err() == nil {
			visits[i] = w.tryCommand(top, files[i])
		}
	})
	for _, v := range visits {
		if v.found() {
			commands = append(commands, v.skill)
		}
		if v.listing != nil {
			w.Add(v.listing.Record)
		}
	}
	return commands
}

// isNewToCommands marks a path. Skills are marked apart, since one folder may be searched for both.
func (w *Walker[T]) isNewToCommands(p string) bool {
	if w.commands == nil {
		w.commands = map[string]bool{}
	}
	known := w.commands[p]
	w.commands[p] = true
	return !known
}

func (w *Walker[T]) commandFiles(ctx context.Context, top Folder) (files []string) {
	level := []stop{{top.Dir, top.Dir}}
	for depth := 0; len(level) > 0 && ctx.Err() == nil; depth++ {
		var next []stop
		for _, at := range level {
			if isFile(w.Volume, at.dir) || !w.isNewToCommands(at.dir) {
				continue
			}
			found, l := w.listCommands(top, at.dir)
			files = append(files, found...)
			next = append(next, w.take(top, at.dir, l, depth)...)
		}
		level = linksLast(next)
	}
	return files
}

// listCommands returns the commands' files in dir, and its other folders as the listing's children.
func (w *Walker[T]) listCommands(top Folder, dir string) (files []string, l *listing) {
	l = &listing{Record: Record{Listed: []string{strings.Clone(dir)}}}
	entries, err := w.Volume.ReadDir(dir, w.Entries)
	if errors.Is(err, diag.ErrTooLarge) {
		l.note(diag.TooMany.In(dir, strconv.Itoa(w.Entries)))
	} else if err != nil && !volume.Missing(err) {
		l.note(diag.Unreadable.In(dir, err.Error()))
	}
	l.entries = len(entries)
	if name := skillFileAmong(entries); name != "" && dir != top.Dir { // the rest are its references
		return []string{volume.Join(dir, name)}, l
	}
	var others []fs.DirEntry
	for _, e := range entries {
		name := e.Name()
		switch {
		case strings.HasPrefix(name, "."), withhold.Credential(name):
		case IsMarkdown(name) && !e.IsDir():
			files = append(files, volume.Join(dir, name))
		default:
			others = append(others, e)
		}
	}
	slices.Sort(files)
	l.children = w.children(w.Volume, top, dir, others, l)
	return files, l
}

// tryCommand loads the command at file, which may itself be a link.
func (w *Walker[T]) tryCommand(top Folder, file string) (v visit[T]) {
	place := Place{file, file, file}
	command, err := w.Load(w.Volume, place)
	if errors.Is(err, volume.ErrLink) {
		v.more().LookedUp = []string{file}
		target, refusal := w.followCommand(top, file)
		if refusal != nil {
			v.skill = w.Fail(place, *refusal)
			v.dir = file
			return v
		}
		command, err = w.Load(w.Volume, Place{file, target, target})
	}
	if err == nil {
		v.skill = command
		v.dir = file
	}
	return v
}

// followCommand resolves a linked command. Only Markdown within the fence will
// do: anything else could put a private file in a prompt.
func (w *Walker[T]) followCommand(top Folder, link string) (string, *diag.Note) {
	target, err := w.Volume.ResolveIn(volume.Parent(link), path.Base(link))
	var refusal diag.Note
	switch {
	case err != nil:
		refusal = diag.BrokenLink.At(0, linkProblem(err))
	case !top.Allows(target, nil):
		refusal = diag.LinkOutside.At(0, top.fenceName())
	case !IsMarkdown(target), withhold.Credential(strings.TrimPrefix(target, top.Fence)):
		refusal = diag.LinkOutside.At(0, "the Markdown files that can be commands")
	default:
		return target, nil
	}
	return "", &refusal
}

func (w *Walker[T]) revisitCommand(top Folder, via string) (command T, err error) {
	dir, err := w.Volume.Resolve(volume.Parent(via), nil)
	if err != nil {
		return command, err
	}
	if !top.Allows(dir, w.Roots) {
		return command, diag.ErrOutside
	}
	v := w.tryCommand(top, volume.Join(dir, path.Base(via)))
	if !v.found() {
		return command, fs.ErrNotExist
	}
	return v.skill, nil
}
