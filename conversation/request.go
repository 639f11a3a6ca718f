package conversation

import (
	"context"
	"maps"
	"time"

	"github.com/skills/skills"
)

// Every call that may change the conversation runs in two phases. First it
// prepares: it reads skills and asks for approval, which may be slow and may meet
// a fault, and keeps what it learns in a request. Then it commits: under the lock
// it makes all of its changes, none of which can meet a fault. So a call that
// fails has nothing to undo, and a parallel call never sees half of one.

// A request is one call on its way to being committed. It stays on one goroutine.
type request struct {
	*Conversation
	registry *skills.Registry // as the call found it
	began    time.Time

	readByHarness bool // the skill's text reaches the model by a tool of the harness's
	startsTurn    bool // the commit ends the rules of the turn before

	approved  digests // loads that Approve has let through in this call
	commanded digests // those of them that the user invoked, other than forks
	admitted  digests // skills that become readable at the commit
	events    []Event // for OnEvent, after the commit

	expansions []expansion // of the directives that this call has run
}

func (c *Conversation) begin() *request {
	return &request{Conversation: c, registry: c.Registry(), began: time.Now(), approved: digests{}, commanded: digests{}, admitted: digests{}}
}

// commit makes the request take effect, unless ctx has ended. change, if not nil,
// is called with the lock held. Events follow once it is released, since OnEvent
// may call the conversation.
func (r *request) commit(ctx context.Context, change func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.mu.Lock()
	maps.Copy(r.readable, r.admitted)
	if change != nil {
		change()
	}
	r.mu.Unlock()

	for _, e := range r.events {
		r.emit(ctx, r.began, e)
	}
	return nil
}

// digests is a set of skills, each with one content: it maps an ID to a digest. An edit takes a skill out of it.
type digests map[string]string

func (d digests) add(s *skills.Skill) { d[s.ID] = s.Digest }

func (d digests) has(s *skills.Skill) bool { return d[s.ID] == s.Digest }
