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

// search is the one way to matches, for skills_list and for suggestions. An outage
// does not fail it, since names and descriptions are always there to rank by.
func (c *Conversation) search(ctx context.Context, query string) ([]skills.Match, error) {
	matches, err := c.registry.SearchContext(ctx, query, maxMatches)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && !errors.Is(err, skills.ErrUnavailable) {
		return nil, err
	}
	return matches, nil
}

// suggest names the skills that match message, where the index could not describe all.
func (c *Conversation) suggest(ctx context.Context, message string) (Result, error) {
	isLoneCommand := strings.HasPrefix(message, "/") && !strings.ContainsFunc(message, unicode.IsSpace)
	if isLoneCommand || !c.told().OverBudget {
		return Result{}, nil
	}
	matches, err := c.search(ctx, message)
	if err != nil {
		return Result{}, err
	}
	matches = slices.DeleteFunc(matches, func(m skills.Match) bool {
		_, isLoaded := c.loaded(m.ID)
		return isLoaded
	})
	if len(matches) == 0 {
		return Result{}, nil
	}
	choose := c.opts.Select
	if choose == nil {
		choose = selectStrong
	}
	chosen, err := choose(ctx, message, matches)
	if err != nil {
		return Result{}, fmt.Errorf("conversation: select: %w", err)
	}
	var infos []skills.Info
	for _, m := range chosen {
		infos = append(infos, m.Info)
	}
	return suggestion("this request", infos), nil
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
