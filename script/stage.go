package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/parallel"
)

// Limits on the copy of a skill that a script runs from.
const (
	maxFiles = 50_000
	maxBytes = 1 << 30
)

// stage copies the files of a skill and its plugin into temp, and fills in what the job needs to know of them.
//
// The files may be behind a source that stalls, so the wait ends with ctx. A copy
// that was given up on may write after its caller has tidied, so it tidies again.
func stage(ctx context.Context, job Job, skill *skills.Skill, script, temp string) (Job, error) {
	return parallel.Await(ctx, func() (Job, error) {
		defer func() {
			if ctx.Err() != nil {
				_ = os.RemoveAll(temp)
			}
		}()
		err := job.stage(skill, script, cmp.Or(resolve(temp), temp))
		return job, err
	})
}

func (j *Job) stage(skill *skills.Skill, script, temp string) (err error) {
	files := skill.FS()
	plugin := skill.PluginFolder()
	j.Skill = filepath.Join(temp, "skill")
	if plugin != nil {
		j.Plugin = filepath.Join(temp, "plugin")
		j.addAliases(j.Plugin, plugin.Dir, plugin.BaseDir)
	}
	isInPlugin := plugin != nil && plugin.SkillPath != ""
	if isInPlugin {
		j.Skill = filepath.Join(j.Plugin, plugin.SkillPath)
	}
	j.addAliases(j.Skill, skill.Dir, skill.BaseDir())

	j.Script = j.relative(script)
	isPluginScript := isInPlugin && strings.HasPrefix(j.Script, "../")
	if isPluginScript {
		j.Interpreter, err = interpreter(plugin.FS, path.Join(plugin.SkillPath, j.Script))
	} else {
		j.Interpreter, err = interpreter(files, j.Script)
	}
	if err != nil {
		return err
	}

	if plugin != nil {
		err := copyFiles(j.Plugin, plugin.FS, plugin.SkillPath)
		// A plugin may be a whole repository, of which a skill's own script needs nothing.
		isDispensable := errors.Is(err, skills.ErrTooLarge) && !isPluginScript
		if err != nil && !isDispensable {
			return err
		}
		if err := os.MkdirAll(j.Plugin, 0o777); err != nil {
			return err
		}
	}
	return copyFiles(j.Skill, files, "")
}

// relative returns the script's path from the skill's folder, however a prompt spelt it.
func (j *Job) relative(script string) string {
	copies := redirection{"/skill": j.Skill, "$SKILL_DIR": j.Skill, "${CLAUDE_SKILL_DIR}": j.Skill}
	if j.Plugin != "" {
		copies["${CLAUDE_PLUGIN_ROOT}"] = j.Plugin
	}
	for _, alias := range j.Aliases {
		copies[alias.Path] = alias.Folder
	}
	script = confine.Clean(script)
	copied, ok := copies.path(script)
	if !ok {
		return script
	}
	rel, _ := filepath.Rel(j.Skill, copied) // both are in one temporary folder
	return filepath.ToSlash(rel)
}

// copyFiles copies files to dir, apart from the folder named except.
func copyFiles(dir string, files fs.FS, except string) error {
	if except == "." {
		return nil
	}
	files = without{files, except}
	if err := measure(files); err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// without is a file system whose listings lack one path.
type without struct {
	fs.FS
	path string
}

func (w without) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return path.Join(dir, entry.Name()) == w.path }), err
}

// measure refuses a skill that is too large to copy.
func measure(files fs.FS) error {
	var count int
	var size int64
	return fs.WalkDir(files, ".", func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		count++
		size += info.Size()
		if count > maxFiles || size > maxBytes {
			return fmt.Errorf("%w: a skill that runs may have %d files and 1 GiB", skills.ErrTooLarge, maxFiles)
		}
		return nil
	})
}
