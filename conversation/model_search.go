package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skills/skills"
)

const (
	maxCandidates = 20
	modelTimeout  = 10 * time.Second

	// A model gives an order and no scores. These keep even the last candidate strong.
	firstPickScore = 0.9
	pickScoreStep  = 0.02
)

// ModelSearch returns a search of r that a small model helps with. ask sends one
// prompt, with no history, and returns the answer; it may be called concurrently.
//
// One call restates the query as English keywords. Both are searched, and a second
// call picks among the best 20. The picks are the matches, and all are strong. There
// are none if the model says that no skill is needed, or that none fits. The two
// prompts depend only on the query and the candidates, and stay under 3,000 tokens together.
//
// If a call fails, takes over 10 seconds or gives an unusable answer, the result is
// r's plain ranking, with no error: see [OnFallback]. The errors are the end of
// the context, and [skills.ErrUnavailable], which comes with matches as it does from r.
//
// The model reads descriptions from r, so pass the view that the conversation has.
// The search then also covers the nested skills that have joined that conversation.
func ModelSearch(r *skills.Registry, ask func(ctx context.Context, prompt string) (string, error)) SearchFunc {
	return ModelSearchWithin(r, ask, modelTimeout)
}

// ModelSearchWithin is [ModelSearch] with another time limit for each call of ask.
func ModelSearchWithin(r *skills.Registry, ask func(ctx context.Context, prompt string) (string, error), timeout time.Duration) SearchFunc {
	return modelSearch{registry: r, ask: ask, timeout: timeout}.search
}

type fallbackKey struct{}

// OnFallback returns a context under which a [ModelSearch] calls report, before it
// returns, whenever it cannot use its model's answer. It replaces an earlier report.
// A conversation sets its own, and puts the reason in the search's [Event].
func OnFallback(ctx context.Context, report func(why error)) context.Context {
	return context.WithValue(ctx, fallbackKey{}, report)
}

type nestingKey struct{}

// withNesting returns a context under which a ModelSearch of the conversation's registry sees its nested skills.
func withNesting(ctx context.Context, n *nesting) context.Context {
	return context.WithValue(ctx, nestingKey{}, n)
}

type modelSearch struct {
	registry *skills.Registry
	ask      func(context.Context, string) (string, error)
	timeout  time.Duration
}

func (s modelSearch) search(ctx context.Context, query string, limit int) ([]skills.Match, error) {
	if strings.TrimSpace(query) == "" {
		return nil, ctx.Err()
	}
	if limit <= 0 {
		limit = maxMatches
	}
	// A search of any other view keeps to it: the host may mean its model to see less.
	if n, _ := ctx.Value(nestingKey{}).(*nesting); n != nil && n.base == s.registry {
		s.registry = n.current.Load()
	}
	picked, err := s.consult(ctx, query)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		if report, _ := ctx.Value(fallbackKey{}).(func(error)); report != nil {
			report(err)
		}
		return s.registry.SearchContext(ctx, query, limit)
	}
	return picked.matches[:min(len(picked.matches), limit)], picked.trouble
}

// consult makes the two calls, and returns the model's picks.
func (s modelSearch) consult(ctx context.Context, request string) (found, error) {
	answer, err := s.answer(ctx, keywordPrompt(request))
	if err != nil {
		return found{}, fmt.Errorf("asking the model for keywords: %w", err)
	}
	if saysNone(answer) {
		return found{}, nil
	}
	keywords, err := readKeywords(answer)
	if err != nil {
		return found{}, err
	}
	candidates, err := s.candidates(ctx, request, keywords)
	if err != nil || len(candidates.matches) == 0 {
		return candidates, err
	}
	answer, err = s.answer(ctx, pickPrompt(request, candidates.matches))
	if err != nil {
		return found{}, fmt.Errorf("asking the model to pick: %w", err)
	}
	picks, err := readPicks(answer, candidates.matches)
	if err != nil {
		return found{}, err
	}
	for i := range picks {
		picks[i].Score = firstPickScore - pickScoreStep*float64(i)
	}
	return found{matches: picks, trouble: candidates.trouble}, nil
}

// candidates takes the best of two searches in turn, so that poor keywords cannot
// crowd out what the request finds, nor the other way round.
func (s modelSearch) candidates(ctx context.Context, request, keywords string) (found, error) {
	byKeywords, err := plainSearch(ctx, s.registry, keywords, maxCandidates)
	if err != nil {
		return found{}, err
	}
	byRequest, err := plainSearch(ctx, s.registry, request, maxCandidates)
	if err != nil {
		return found{}, err
	}
	var merged []skills.Match
	for rank := range maxCandidates {
		for _, list := range [][]skills.Match{byKeywords.matches, byRequest.matches} {
			if rank < len(list) && len(merged) < maxCandidates {
				merged = appendNew(merged, list[rank])
			}
		}
	}
	return found{matches: merged, trouble: cmp.Or(byRequest.trouble, byKeywords.trouble)}, nil
}

// answer makes one call, and returns the part of the reply that answers.
func (s modelSearch) answer(ctx context.Context, prompt string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	reply, err := await(ctx, func() (string, error) { return s.ask(ctx, prompt) })
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", fmt.Errorf("no answer within %v", s.timeout)
	}
	if err != nil {
		return "", err
	}
	return unwrapAnswer(reply)
}
