package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/text"
)

// interpreters run the scripts that have no #! line, by their endings.
var interpreters = map[string]string{
	".py": "python3", ".sh": "bash", ".bash": "bash", ".rb": "ruby", ".pl": "perl",
	".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "node", ".mts": "node", ".cts": "node",
}

// inlineMetadata matches the header in which a Python script lists what it needs (PEP 723).
var inlineMetadata = regexp.MustCompile(`(?m)^# /// script\r?\n(?:#(?: .*)?\r?\n)+# ///\r?$`)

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
	start, err := io.ReadAll(io.LimitReader(f, 1<<20))
	if err != nil {
		return nil, err
	}
	source := text.Borrow(start)
	first, _, _ := strings.Cut(source[:min(len(source), 512)], "\n")
	program := shebang(first)
	if byEnding, ok := interpreters[strings.ToLower(path.Ext(script))]; ok && len(program) == 0 {
		program = []string{byEnding}
	}
	if strings.HasPrefix(programName(program), "python") && inlineMetadata.MatchString(source) {
		return slices.Clone(uvRun), nil
	}
	if len(program) > 0 {
		return program, nil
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
