package conversation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// An Event is something that was done with a skill, a search for one, or a call that failed.
type Event struct {
	Kind EventKind `json:"kind"`
	// Skill is its ID. For a failure it is the name that was asked for, where that is known.
	Skill  string `json:"skill,omitempty"`
	Path   string `json:"path,omitempty"`   // for a read
	Digest string `json:"digest,omitempty"` // of the SKILL.md, or of the data that was read
	ByUser bool   `json:"byUser,omitempty"`

	// Duration runs from the start of the call to the event, and includes any wait for
	// [Options.Approve]. The events of one call overlap, so their durations do not add up.
	Duration time.Duration `json:"duration,omitempty"`
	// Tokens estimates the text that it gave to the model.
	Tokens int `json:"tokens,omitempty"`

	// Tool is the tool that the model called, for a search or a failure. A suggestion has none.
	Tool string `json:"tool,omitempty"`
	// Query is what the model searched for, up to 1,000 characters. A suggestion has none, since it would be the user's message.
	Query string `json:"query,omitempty"`
	// Matches is how many skills a search showed to the model.
	Matches int `json:"matches,omitempty"`

	// Error says why a call failed, or why a search fell back or could not read every skill, in up to 1,000
	// characters. It has a backend's own words, so it is for the host and never for a model.
	Error string `json:"error,omitempty"`
	// Fault means that Error is the host's trouble, and no mistake of the model's or the user's.
	Fault bool `json:"fault,omitempty"`
}

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventLoad    EventKind = "load"
	EventFork    EventKind = "fork"
	EventRestore EventKind = "restore"
	EventRead    EventKind = "read"
	EventRefuse  EventKind = "refuse"  // by Options.Approve
	EventSearch  EventKind = "search"  // by skills_list with a query, or for a suggestion
	EventFailure EventKind = "failure" // a mistake in a tool call or a command, or a fault
)

// maxEventText is the most characters of an event's text that a model or a backend wrote.
const maxEventText = 1000

func clip(s string) string { return text.Clip(s, maxEventText) }

func (l Load) event(kind EventKind) Event {
	return Event{Kind: kind, Skill: l.Skill.ID, Digest: l.Skill.Digest, ByUser: l.ByUser}
}

func (p part) event(kind EventKind) Event {
	e := p.Load.event(kind)
	e.Tokens = p.tokens
	return e
}

func readEvent(res *skills.Resource, shown Result) Event {
	ref := res.Path
	if res.Fragment != "" {
		ref += "#" + res.Fragment
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(res.Data))
	return Event{Kind: EventRead, Skill: res.Skill, Path: ref, Digest: digest, Tokens: skills.EstimateTokens(shown.Text)}
}

// event tells of a search that came to show some of its matches.
func (f found) event(shown Result, matches int) Event {
	e := Event{Kind: EventSearch, Tokens: skills.EstimateTokens(shown.Text), Matches: matches}
	if f.trouble != nil {
		e.Error = clip(withCauses(f.trouble))
		e.Fault = true
	}
	return e
}

func mistakeEvent(shown Result) Event {
	return Event{Kind: EventFailure, Error: clip(shown.Text), Tokens: skills.EstimateTokens(shown.Text)}
}

func faultEvent(err error) Event {
	e := Event{Kind: EventFailure, Error: clip(withCauses(err)), Fault: true}
	var failed *skills.Error
	if errors.As(err, &failed) {
		e.Skill = clip(failed.Skill)
		e.Path = clip(failed.Path)
	}
	return e
}

// withCauses returns the text of err, followed by what it wraps and does not say. An outage's own text leaves out its cause.
func withCauses(err error) string {
	var causes []error
	switch wrapper := err.(type) { //nolint:errorlint // each level is visited
	case interface{ Unwrap() error }:
		causes = []error{wrapper.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = wrapper.Unwrap()
	}
	whole := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if !strings.Contains(whole, cause.Error()) {
			whole += ": " + cause.Error()
		}
		whole = strings.Replace(whole, cause.Error(), withCauses(cause), 1)
	}
	return whole
}

// isObserved reports whether anyone hears of events.
func (c *Conversation) isObserved() bool {
	return c.opts.OnEvent != nil || c.opts.OnEventContext != nil
}

// emit tells the host of an event, in a call that began at the given time. The lock must not be held.
func (c *Conversation) emit(ctx context.Context, began time.Time, e Event) {
	e.Duration = time.Since(began)
	if c.opts.OnEvent != nil {
		c.opts.OnEvent(e)
	}
	if c.opts.OnEventContext != nil {
		c.opts.OnEventContext(ctx, e)
	}
}

// fail tells the host of the fault that ends a request, and returns it.
func (r *request) fail(ctx context.Context, fault error) error {
	r.emit(ctx, r.began, faultEvent(fault))
	return fault
}
