package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
)

// Limits on the copy of a skill that a script runs from.
const (
	maxFiles = 50_000
	maxBytes = 1 << 30
)

// stage copies a skill's files to dir, and returns the script's interpreter. dir
// must be alone in a temporary folder.
//
// The files may be behind a source that stalls, so the wait ends with ctx. A copy
// that was given up on may write after its caller has tidied, so it tidies again.
func stage(ctx context.Context, files fs.FS, script, dir string) ([]string, error) {
	return parallel.Await(ctx, func() ([]string, error) {
		defer func() {
			if ctx.Err() != nil {
				_ = os.RemoveAll(filepath.Dir(dir))
			}
		}()
		program, err := interpreter(files, script)
		if err != nil {
			return nil, err
		}
		if err := measure(files); err != nil {
			return nil, err
		}
		return program, os.CopyFS(dir, files)
	})
}

var interpreters = map[string]string{
	".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby", ".pl": "perl",
}

// interpreter returns the program that runs script, with its arguments, or nil for a binary.
func interpreter(files fs.FS, script string) ([]string, error) {
	if !fs.ValidPath(script) {
		return nil, skills.ErrOutside
	}
	f, err := files.Open(script)
	if err != nil {
		return nil, whyNot(files, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, ErrNotScript
	}
	// Reading the line here lets a script run that has lost its execute bit, or has CRLF or a BOM.
	first, err := bufio.NewReader(io.LimitReader(f, 512)).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if program := shebang(text.Borrow(first)); len(program) > 0 {
		return program, nil
	}
	if program, ok := interpreters[strings.ToLower(path.Ext(script))]; ok {
		return []string{program}, nil
	}
	if isExecutable := info.Mode()&0o111 != 0; !isExecutable {
		return nil, ErrNotScript
	}
	return nil, nil
}

// shebang returns the program that a #! line names, if it is one.
func shebang(line string) []string {
	command, ok := strings.CutPrefix(line, "#!")
	if !ok {
		return nil
	}
	if dir, rest, ok := strings.Cut(command, "env -S "); ok { // env does the splitting, with its quotes
		return []string{strings.TrimSpace(dir) + "env", "-S", strings.TrimSpace(rest)}
	}
	return strings.Fields(command)
}

// whyNot returns the error for a script that could not be opened. An outage must not pass for a missing file.
func whyNot(files fs.FS, err error) error {
	if conversation.IsFault(err) {
		return err
	}
	if errors.Is(err, skills.ErrOutside) {
		return skills.ErrOutside
	}
	entries, err := fs.ReadDir(files, "scripts")
	if conversation.IsFault(err) {
		return err
	}
	var scripts []string
	for _, entry := range entries {
		scripts = append(scripts, "scripts/"+entry.Name())
	}
	return fmt.Errorf("%w. Its scripts: %s", skills.ErrNotFound, cmp.Or(text.Some(scripts, 50), "none under scripts/"))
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
