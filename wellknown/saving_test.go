package wellknown_test

import (
	"io/fs"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

// savingFS gives one reader an empty SKILL.md, as a save in place does.
type savingFS struct {
	whole  fs.FS
	saving atomic.Bool
}

func (s *savingFS) Open(name string) (fs.File, error) {
	if name != "kite/SKILL.md" || !s.saving.Load() {
		return s.whole.Open(name)
	}
	empty, err := fstest.MapFS{name: {}}.Open(name)
	return truncated{File: empty, saving: &s.saving}, err
}

// Reading a truncated file ends the save.
type truncated struct {
	fs.File
	saving *atomic.Bool
}

func (f truncated) Read(p []byte) (int, error) {
	f.saving.Store(false)
	return f.File.Read(p)
}

func TestFirstReadOutlastsASave(t *testing.T) {
	files := &savingFS{whole: fstest.MapFS{"kite/SKILL.md": {Data: []byte(Skill("kite"))}}}
	handler := wellknown.NewHandler(Load(t, skills.FS(files)), wellknown.Options{})
	files.saving.Store(true)
	Contains(t, get(handler, "index.json").Body.String(), `"kite"`)
}
