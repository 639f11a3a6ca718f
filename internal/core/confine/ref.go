package confine

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/diag"
)

// The most bytes and levels of a path that is asked for.
const (
	maxPath   = 4096
	maxLevels = 100
)

// CheckLength refuses a path that is longer than any file's, before anything is spent on it.
func CheckLength(ref string) error {
	levels := strings.Count(ref, "/") + strings.Count(ref, `\`)
	if len(ref) > maxPath || levels > maxLevels {
		return fmt.Errorf("%w: a path may have %d bytes and %d levels", diag.ErrTooLarge, maxPath, maxLevels)
	}
	return nil
}

// Clean returns ref with slashes and without needless elements.
func Clean(ref string) string { return path.Clean(strings.ReplaceAll(ref, `\`, "/")) }

// mentions reports whether body has ref as a whole path, and not just the start of one.
func mentions(body, ref string) bool {
	for {
		var found bool
		if _, body, found = strings.Cut(body, ref); !found {
			return false
		}
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(body, ".")) // a sentence may end there
		goesOn := unicode.IsLetter(next) || unicode.IsDigit(next) || strings.ContainsRune("/._-", next)
		if !goesOn {
			return true
		}
	}
}
