package store

import "sync"

// A Stage is a part of an install or update that goes skill by skill.
type Stage string

// The stages, in order.
const (
	Checking Stage = "checking"
	Writing  Stage = "writing"
)

// A tally counts the skills that a stage is done with, for [InstallOptions.Progress].
type tally struct {
	tell  func(stage Stage, done, total int)
	stage Stage
	total int

	mu   sync.Mutex // held while telling, so that the counts come in order
	done int
}

func (r *run) tally(stage Stage, total int) *tally {
	return &tally{tell: r.options.Progress, stage: stage, total: total}
}

func (t *tally) add() {
	if t.tell == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	t.tell(t.stage, t.done, t.total)
}
