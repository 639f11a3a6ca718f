package skills

import (
	"context"

	"github.com/skills/skills/internal/core/parallel"
)

// SkillStamp is [Skill.Stamp] without opening the skill, and so reads no file. ok is
// also false if the view has no such skill, or if ctx ends.
func (r *Registry) SkillStamp(ctx context.Context, name string) (stamp uint64, ok bool) {
	view := r.view()
	m, err := view.Find(name)
	if err != nil {
		return 0, false
	}
	type result struct {
		stamp   uint64
		settled bool
	}
	found, _ := parallel.Await(ctx, func() (result, error) { // a wait that is ended gives the zero result
		files := r.settings.files(view, m, view.Begin(ctx, m))
		files.Opened = true // only the times of its SKILL.md are looked at
		stamp, settled := files.Stamp()
		return result{stamp, settled}, nil
	})
	return found.stamp, found.settled
}
