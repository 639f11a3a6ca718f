package store

import (
	"context"
	"path/filepath"

	"github.com/skills/skills"
)

// neighbours returns the skills that a model would see beside the one in the
// folder called name: the store's others, and those of the project that it is in.
func (s *Store) neighbours(ctx context.Context, name string) (*skills.Registry, error) {
	roots := []skills.Root{skills.Dir(s.dir), skills.Project(s.named)}
	r, err := skills.New(ctx, skills.Options{Roots: roots})
	if err != nil {
		return nil, err
	}
	own := filepath.Join(s.dir, name)
	return r.Filter(func(info skills.Info) bool { return info.Dir != own }), nil
}
