package conversation

import (
	"crypto/sha256"
	"fmt"

	"github.com/skills/skills"
)

// An Event is something that was done with a skill.
type Event struct {
	Kind   EventKind `json:"kind"`
	Skill  string    `json:"skill"`          // its ID
	Path   string    `json:"path,omitempty"` // for a read
	Digest string    `json:"digest"`         // of the SKILL.md, or of the data that was read
	ByUser bool      `json:"byUser,omitempty"`
}

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventLoad    EventKind = "load"
	EventFork    EventKind = "fork"
	EventRestore EventKind = "restore"
	EventRead    EventKind = "read"
	EventRefuse  EventKind = "refuse" // by Options.Approve
)

func (l Load) event(kind EventKind) Event {
	return Event{Kind: kind, Skill: l.Skill.ID, Digest: l.Skill.Digest, ByUser: l.ByUser}
}

func readEvent(res *skills.Resource) Event {
	ref := res.Path
	if res.Fragment != "" {
		ref += "#" + res.Fragment
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(res.Data))
	return Event{Kind: EventRead, Skill: res.Skill, Path: ref, Digest: digest}
}

func (c *Conversation) emit(e Event) {
	if c.opts.OnEvent != nil {
		c.opts.OnEvent(e)
	}
}
