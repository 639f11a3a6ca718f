package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
)

// maxMatches is how many matches a search gives, and maxSuggested how many of them are offered unasked.
const (
	maxMatches   = 10
	maxSuggested = 3
)

// A SearchFunc returns up to limit skills for a query, best first. The query is a
// model's keywords or a user's whole message. [skills.Registry.SearchContext] is one.
//
// A match needs only an ID or a Name. Those that are [skills.Match.Strong] may be
// suggested unasked, and if none has a Score, all are. Matches that come with
// [skills.ErrUnavailable] are the best to be had in an outage, and are used.
type SearchFunc func(ctx context.Context, query string, limit int) ([]skills.Match, error)

// found is what a search gave.
type found struct {
	matches []skills.Match
	trouble error // why they may not be the best, or nil
}

// search is the one way to matches, for skills_list and for suggestions.
func (c *Conversation) search(ctx context.Context, query string) (found, error) {
	if c.opts.Search == nil {
		return plainSearch(ctx, c.Registry(), query, maxMatches)
	}
	var fallback atomic.Pointer[error]
	observed := OnFallback(withNesting(ctx, &c.nesting), func(why error) { fallback.Store(&why) })
	matches, err := await(ctx, func() ([]skills.Match, error) {
		return c.opts.Search(observed, query, maxMatches)
	})
	if ctx.Err() != nil {
		return found{}, ctx.Err()
	}
	isPartial := errors.Is(err, skills.ErrUnavailable) && len(matches) > 0
	if err != nil && !isPartial {
		plain, plainErr := plainSearch(ctx, c.Registry(), query, maxMatches)
		plain.trouble = errors.Join(fmt.Errorf("Options.Search failed: %w", err), plain.trouble)
		return plain, plainErr
	}
	if why := fallback.Load(); why != nil {
		err = errors.Join(*why, err)
	}
	return found{matches: admitMatches(c.Registry(), matches), trouble: err}, nil
}

// plainSearch is the registry's own ranking. An outage does not fail it, since
// names and descriptions are always there to rank by.
func plainSearch(ctx context.Context, r *skills.Registry, query string, limit int) (found, error) {
	matches, err := r.SearchContext(ctx, query, limit)
	if ctx.Err() != nil {
		return found{}, ctx.Err()
	}
	if err != nil && !errors.Is(err, skills.ErrUnavailable) {
		return found{}, err
	}
	return found{matches: matches, trouble: err}, nil
}

// admitMatches returns those of a host's matches that the model may see. The host's
// store may be stale, or shared between tenants, so it is believed only about order
// and scores. What is said of each skill comes from the registry.
func admitMatches(r *skills.Registry, matches []skills.Match) []skills.Match {
	isScored := slices.ContainsFunc(matches, func(m skills.Match) bool { return m.Score != 0 })
	var admitted []skills.Match
	for _, m := range matches {
		if len(admitted) == maxMatches {
			break
		}
		info, err := r.Lookup(cmp.Or(m.ID, m.Name))
		if err != nil || info.ManualOnly {
			continue
		}
		if !isScored {
			m.Score = 1
		}
		admitted = appendNew(admitted, skills.Match{Info: info, Score: m.Score})
	}
	return admitted
}

// appendNew appends m, unless its skill is among matches.
func appendNew(matches []skills.Match, m skills.Match) []skills.Match {
	if slices.ContainsFunc(matches, func(other skills.Match) bool { return other.ID == m.ID }) {
		return matches
	}
	return append(matches, m)
}

// await returns what a function of the host's returns, or the error of ctx as soon as
// that ends. A panic becomes an error, so that the registry's own ranking can stand in.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	return parallel.Await(ctx, func() (value T, err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v", p)
			}
		}()
		return call()
	})
}

// suggest names the skills that match message, where the index could not describe all.
func (r *request) suggest(ctx context.Context, message string) (Result, error) {
	isLoneCommand := strings.HasPrefix(message, "/") && !strings.ContainsFunc(message, unicode.IsSpace)
	if isLoneCommand || !r.told().OverBudget {
		return Result{}, nil
	}
	f, err := r.search(ctx, message)
	if err != nil {
		return Result{}, err
	}
	infos, err := r.choose(ctx, message, f.matches)
	if err != nil {
		return Result{}, err
	}
	result := suggestion("this request", infos)
	r.events = append(r.events, f.event(result, len(infos)))
	return result, nil
}

// choose returns those of matches that are worth suggesting for message.
func (c *Conversation) choose(ctx context.Context, message string, matches []skills.Match) ([]skills.Info, error) {
	matches = slices.DeleteFunc(matches, func(m skills.Match) bool {
		_, isLoaded := c.loaded(m.ID)
		return isLoaded
	})
	if len(matches) == 0 {
		return nil, nil
	}
	choose := c.opts.Select
	if choose == nil {
		choose = selectStrong
	}
	chosen, err := choose(ctx, message, matches)
	if err != nil {
		return nil, fmt.Errorf("conversation: select: %w", err)
	}
	var infos []skills.Info
	for _, m := range chosen {
		infos = append(infos, m.Info)
	}
	return infos, nil
}

// selectStrong is the default of [Options.Select].
func selectStrong(_ context.Context, _ string, matches []skills.Match) ([]skills.Match, error) {
	strong := slices.DeleteFunc(matches, func(m skills.Match) bool { return !m.Strong() })
	return strong[:min(len(strong), maxSuggested)], nil
}

func suggestion(subject string, infos []skills.Info) Result {
	if len(infos) == 0 {
		return Result{}
	}
	return notice("These skills may help with " + subject + ". Load one with " + ViewTool + " only if it fits:" + entries(infos) + "\n")
}
