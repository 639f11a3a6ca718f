package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills"
)

// maxMatches is how many matches a search gives, and maxSuggested how many of them are offered unasked.
const (
	maxMatches   = 10
	maxSuggested = 3
)

// found is what a search gave.
type found struct {
	matches []skills.Match
	outage  error // why some skills were ranked without their bodies, or nil
}

// search is the one way to matches, for skills_list and for suggestions. An outage
// does not fail it, since names and descriptions are always there to rank by.
func (c *Conversation) search(ctx context.Context, query string) (found, error) {
	matches, err := c.Registry().SearchContext(ctx, query, maxMatches)
	if ctx.Err() != nil {
		return found{}, ctx.Err()
	}
	if err != nil && !errors.Is(err, skills.ErrUnavailable) {
		return found{}, err
	}
	return found{matches: matches, outage: err}, nil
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
