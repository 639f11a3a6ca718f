package lint

import (
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
)

// Fix returns a SKILL.md with its header as valid YAML that means what this
// library reads from it. folder is the name for a header that has none. Valid
// fields, comments, line ends and the body stay as they are, and a sound file
// comes back unchanged.
//
// It fails for a file that is no skill, for a header that is not UTF-8, and
// for one whose name or description is under a misspelt key.
func Fix(data []byte, folder string) ([]byte, error) {
	source := text.Decode(data)
	h := header.Parse(source)
	if h.Fatal {
		return nil, errors.New(h.Notes[0].Text())
	}
	if !utf8.ValidString(source[:h.Body]) {
		return nil, errors.New("the header is not UTF-8: save the file as that, since any repair would lose characters")
	}
	if h.Strict(source) == "" {
		return []byte(source), nil // without any byte order mark
	}
	if key, meant := misspeltRequired(h.Fields()); key != "" {
		return nil, errors.New("write " + meant + " in place of " + key + " first, or a " + meant + " would be made up")
	}
	return []byte(h.Write(source, h.Repaired(folder))), nil
}

// misspeltRequired returns a key that stands for the name or description which the header lacks, or "".
// A repair would fill that field from the folder or the body, and the slip would never be reported again.
func misspeltRequired(fields map[string]any) (key, meant string) {
	keys := slices.Sorted(maps.Keys(fields))
	for _, required := range []string{"name", "description"} {
		isRead := func(key string) bool { return bareKey(key) == required }
		if slices.ContainsFunc(keys, isRead) {
			continue
		}
		for _, key := range keys {
			if isNear(bareKey(key), required) {
				return key, required
			}
		}
	}
	return "", ""
}
