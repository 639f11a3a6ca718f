package skills

import (
	"github.com/skills/skills/internal/core/header"
)

// A Document is a SKILL.md as it was saved, for tools that check or rewrite one.
type Document struct {
	raw, text string
	header    *header.Header
	sidecar   header.Sidecar
}

// Document returns the file that the skill was read from, without reading it again.
func (s *Skill) Document() *Document { return &s.document }

// Bytes returns the file's bytes.
func (d *Document) Bytes() []byte { return []byte(d.raw) }
