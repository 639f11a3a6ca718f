package store

import (
	"errors"
	"strings"
	"testing"

	"github.com/skills/skills/internal/support/fetch"
)

// FailAt makes the nth write from now fail, and with lasting all after it too. It
// returns a function that ends this, and reports whether the nth was reached.
func FailAt(n int, lasting bool) (stop func() bool) {
	old := step
	step = func(write func() error) error {
		if n--; n == 0 || n < 0 && lasting {
			return errors.New("disk full")
		}
		return write()
	}
	return func() bool { step = old; return n <= 0 }
}

// WithoutExchange acts as a system that cannot swap two folders in one step.
func WithoutExchange(t testing.TB) {
	old := exchange
	exchange = func(string, string) error { return errors.ErrUnsupported }
	t.Cleanup(func() { exchange = old })
}

// ParseSource returns the kind, the address for the lock file, the ref, the folder and the skill.
func ParseSource(s string) string {
	src, err := fetch.Parse(s)
	if err != nil {
		return "error"
	}
	return strings.Join([]string{src.Kind, src.Public(), src.Ref, src.Folder, src.Skill}, "|")
}

// AfterEachWrite has look called after every write, until the test ends.
func AfterEachWrite(t testing.TB, look func()) {
	old := step
	step = func(write func() error) error {
		defer look()
		return write()
	}
	t.Cleanup(func() { step = old })
}

// Diff returns the difference between two states of a file.
func Diff(name, before, after string) string {
	return diff("tea", content{name: plainFile([]byte(before))}, folder{files: content{name: plainFile([]byte(after))}})
}
