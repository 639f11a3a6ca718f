package confine

import (
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
)

// maxFiles is the most files that reading a folder names.
const maxFiles = 10_000

// A Content is a file, or a folder as its files' paths, one a line.
type Content struct {
	Target
	Data  []byte
	IsDir bool
}

// Read returns what is at ref. Beside an error it returns the target, if ref has one.
func (s *Skill) Read(ref string, limit int64) (Content, error) {
	t, err := s.Locate(ref)
	if volume.Missing(err) && t.Top != "" {
		if other, ok := s.respell(t); ok {
			t = other
			err = nil
		}
	}
	content := Content{Target: t}
	if err != nil {
		return content, err
	}
	f, st, err := s.Volume.OpenIn(t.Top, t.Rel())
	if err != nil {
		if info, failure := s.Volume.Lstat(t.Path); failure == nil && info.IsDir() {
			return s.readFolder(t), nil
		}
		return content, err
	}
	defer f.Close()
	content.Data, err = volume.ReadAll(f, st.Size, limit)
	return content, s.Volume.Report(t.Path, err)
}

func (s *Skill) readFolder(t Target) Content {
	files, more := s.Files(t.Path, maxFiles)
	if more {
		files = append(files, "(and more: ask for a folder within this one)")
	}
	content := Content{Target: t, IsDir: true}
	for _, file := range files {
		content.Data = append(content.Data, text.Path(file)...)
		content.Data = append(content.Data, '\n')
	}
	return content
}
