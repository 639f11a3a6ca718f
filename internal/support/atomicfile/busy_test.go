package atomicfile_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skills/skills/internal/support/atomicfile"
	. "github.com/skills/skills/internal/testkit"
)

// Only Windows lets a reader stand in the way.
func TestAReaderStopsNoChange(t *testing.T) {
	for name, c := range map[string]struct {
		change func(path string) error
		want   string
	}{
		"write":  {func(path string) error { return atomicfile.WriteBytes(path, []byte("new")) }, "new"},
		"rename": {func(path string) error { return atomicfile.Rename(path, path+".moved") }, ""},
		"remove": {atomicfile.Remove, ""},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(Tree(t, Files{"file": "old"}), "file")
			reader := Must(os.Open(path))
			defer reader.Close()
			time.AfterFunc(100*time.Millisecond, func() { reader.Close() })
			OK(t, c.change(path))
			data, _ := os.ReadFile(path)
			Equal(t, string(data), c.want)
		})
	}
}
