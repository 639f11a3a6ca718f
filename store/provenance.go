package store

import (
	"context"
	"path/filepath"

	"github.com/skills/skills"
)

// Provenance is what the store's records say of a skill, set against its files.
type Provenance struct {
	// Name is the store's name for it, such as "garden/water". It is "" if it is not
	// in this store, or is only a part of another skill, whose records then apply.
	Name   string `json:"name,omitempty"`
	Origin Origin `json:"origin"`
	// AgentOnly means that an agent wrote every version of it, and that nobody has changed it.
	AgentOnly bool `json:"agentOnly,omitempty"`
	// Changed means that its files no longer match its last record. Without any record it is false.
	// Line ends, modes, empty folders, caches and withheld files are no change. A file that git
	// ignores counts like any other, except that a clone may lack it.
	Changed bool `json:"changed,omitempty"`
	// MovedFrom is set for a skill that has no record of its own, but the name of one that is on record
	// and whose folder is gone. It is that folder, whose Origin and Last then apply. Such a skill is Changed.
	MovedFrom string `json:"movedFrom,omitempty"`
	// Last is its last record, or the zero Version. After a merge it is the last of the branch whose files were taken.
	Last Version `json:"last,omitzero"`
}

// Provenance reads a skill's records and files. With an error, it still has the
// skill's Name and [Store.Origin].
func (s *Store) Provenance(ctx context.Context, info skills.Info) (Provenance, error) {
	p := Provenance{Origin: s.Origin(info)}
	rel, inside := within(s.dir, info.Dir)
	if !inside {
		return p, nil
	}
	name := s.outermostSkill(rel)
	if isSkillsFolder := checkName(name) == nil; !isSkillsFolder {
		return p, nil
	}
	headerName := ""
	if name == rel {
		p.Name = name
		headerName = info.Name
	}
	_, p.MovedFrom = s.trace(name, headerName)
	p.Changed = p.MovedFrom != ""
	err := s.reading(ctx, func() error {
		if p.MovedFrom != "" {
			h, err := s.liveHistory(p.MovedFrom)
			p.Last = s.version(h, h.last())
			return err
		}
		h, err := s.liveHistory(name)
		if err != nil || len(h.records) == 0 {
			return err
		}
		live, err := s.readLive(name)
		if err != nil {
			return err
		}
		now := s.stateOf(name, h, live, nil)
		p.Changed = !now.isRecorded()
		last := now.current
		if p.Changed {
			last = h.last()
		}
		p.Last = s.version(h, last)
		p.AgentOnly = p.Name != "" && now.byAgent()
		return nil
	})
	return p, wrap("provenance of", name, err)
}

// outermostSkill returns the skill that the folder rel is a part of, or else rel.
func (s *Store) outermostSkill(rel string) string {
	for _, outer := range above(rel) {
		if isSkill(filepath.Join(s.dir, outer)) {
			return outer
		}
	}
	return rel
}

// byAgent reports whether the folder is as it is on record, and an agent wrote all that led to it.
func (now state) byAgent() bool {
	return now.files != nil && now.hasOnlyRecorded() && now.history.isAgentOnly(now.current)
}

// isAgentOnly reports whether an agent wrote head and all that led to it.
// A removal makes a fresh start, but a version that is brought back brings its past along.
func (h history) isAgentOnly(head record) bool {
	agentOnly := map[string]bool{} // by ID. A record that is missing is not.
	byOthers := map[string]bool{}  // by digest
	for _, r := range h.records {
		if r.Digest == "" {
			agentOnly[r.ID] = true
			continue
		}
		isShared := r.Origin != OriginAgent || byOthers[r.Digest]
		for _, id := range r.After {
			isShared = isShared || !agentOnly[id]
		}
		if r.Restores != "" && !agentOnly[r.Restores] {
			isShared = true
		}
		agentOnly[r.ID] = !isShared
		byOthers[r.Digest] = isShared
	}
	return agentOnly[head.ID]
}
