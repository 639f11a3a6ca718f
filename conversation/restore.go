package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

const defaultRestoreTokens = 25_000

// Restore returns what to add to the conversation after a compaction: the loaded
// skills as they are now, newest first, marked as past and without their
// arguments. Those that do not fit [Options.RestoreTokens] are named and
// unloaded. It grants no tools, so the result has no Loads. It also renews
// [Conversation.IndexPrompt].
//
// After a fault no skill is unloaded and the index is not renewed. Call it again.
func (c *Conversation) Restore(ctx context.Context) (Result, error) {
	c.renewNested(ctx)
	r := c.begin()
	past := c.allLoaded()
	plan, err := r.prepareRestoration(ctx, past)
	if err != nil {
		return Result{}, r.fail(ctx, err)
	}
	renewed := catalogOf(c.Registry())
	for _, p := range plan.parts {
		r.events = append(r.events, p.event(EventRestore))
	}
	err = r.commit(ctx, func() {
		loaded := plan.merge(past, c.state.Loaded)
		c.state.Turn = afterRestore(c.state.Turn, loaded)
		c.state.Loaded = loaded
		c.state.Suggested = nil
		c.state.Catalog = renewed
	})
	if err != nil {
		return Result{}, r.fail(ctx, err)
	}
	return plan.result(), nil
}

// A restoration is what becomes of each loaded skill. Its lists are newest first.
type restoration struct {
	parts   []part   // those that come back
	dropped []string // the IDs of those that do not fit
	gone    []string // the IDs of those that are removed or refused
}

// prepareRestoration reads the skills of past again. Its error is always a fault.
func (r *request) prepareRestoration(ctx context.Context, past []Loaded) (restoration, error) {
	room := cmp.Or(r.opts.RestoreTokens, defaultRestoreTokens)
	if r.opts.MaxTokens > 0 {
		room = min(room, r.opts.MaxTokens)
	}
	var plan restoration
	for _, record := range slices.Backward(past) {
		p, err := r.reload(ctx, record, room)
		switch {
		case IsFault(err):
			return restoration{}, err
		case errors.Is(err, errNoRoom):
			plan.dropped = append(plan.dropped, record.ID)
		case err != nil:
			plan.gone = append(plan.gone, record.ID)
		default:
			plan.parts = append(plan.parts, p)
			room -= p.tokens
		}
	}
	return plan, nil
}

var errNoRoom = errors.New("no room")

// reload returns a loaded skill as it is now. If it has been edited, it needs approval again.
func (r *request) reload(ctx context.Context, record Loaded, room int) (part, error) {
	open := r.registry.OpenContext
	if record.ByUser {
		open = r.registry.OpenAsUserContext
	}
	s, err := open(ctx, record.ID)
	if err != nil {
		return part{}, err
	}
	if s.ID != record.ID { // its name now leads to another skill
		return part{}, skills.ErrNotFound
	}
	p := r.render(Load{Skill: s}) // as a bare load, since it is no new command
	p.ByUser = record.ByUser
	p.argsEarlier = record.Args != 0 || record.ArgsEarlier
	if p.argsEarlier || p.ByUser {
		p.text = s.Render(skills.RenderOptions{Vars: r.opts.Vars, ArgsGivenEarlier: p.argsEarlier})
		p.tokens = skills.EstimateTokens(p.text)
	}
	if p.tokens > room {
		return part{}, errNoRoom
	}
	if s.Digest == record.Digest {
		return p, nil
	}
	return p, r.approve(ctx, p.Load)
}

// merge returns what is loaded after the restoration. past is what it started from,
// and now what parallel calls have made of that: their unloads and loads both stand.
func (plan restoration) merge(past, now []Loaded) []Loaded {
	var loaded []Loaded
	for _, p := range slices.Backward(plan.parts) {
		if _, remains := findLoaded(now, p.Skill.ID); remains {
			loaded = append(loaded, p.record())
		}
	}
	for _, record := range now {
		if !slices.Contains(past, record) {
			loaded = withNewest(loaded, record)
		}
	}
	return loaded
}

func (plan restoration) result() Result {
	var result Result
	if len(plan.parts) > 0 {
		result.add(notice("These skills were loaded earlier in this conversation. " +
			"Keep following them where they apply, but they are no new request: do not redo what is done."))
	}
	for _, p := range plan.parts {
		result.add(Result{Text: p.text})
	}
	if len(plan.dropped) > 0 {
		result.add(notice("Also loaded earlier, and left out to save space: " + text.Some(plan.dropped, 50) +
			". Load one again with " + ViewTool + " if you need it."))
	}
	if len(plan.gone) > 0 {
		result.add(notice("Loaded earlier, and no longer available: " + text.Some(plan.gone, 50) + "."))
	}
	return result
}
