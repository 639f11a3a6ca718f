package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
)

// A Labelled is a prompt with the skills that a search should find for it. Any one of them will do.
type Labelled struct {
	Query    string   `json:"query"`
	Relevant []string `json:"relevant"`
}

// ParseLabelled reads one JSON object a line, each with both fields. Blank lines and other fields are ignored.
func ParseLabelled(data []byte) ([]Labelled, error) {
	var prompts []Labelled
	for i, line := range strings.Split(text.Decode(data), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var p Labelled
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			return nil, fmt.Errorf(`line %d is not like {"query": "…", "relevant": ["name"]}: %w`, i+1, err)
		}
		if strings.TrimSpace(p.Query) == "" || len(p.Relevant) == 0 {
			return nil, fmt.Errorf(`line %d needs a "query" and at least one skill in "relevant"`, i+1)
		}
		prompts = append(prompts, p)
	}
	if len(prompts) == 0 {
		return nil, errors.New("there are no prompts")
	}
	return prompts, nil
}

// A SearchScore says how well a search did. Its numbers count prompts.
type SearchScore struct {
	Prompts int `json:"prompts"`
	Hit1    int `json:"hit_at_1"` // a relevant skill came first
	Hit5    int `json:"hit_at_5"` // one was among the first five
	// Fallbacks counts those for which a [conversation.ModelSearch] could not use
	// its model's answer. They are scored by the plain ranking that it gave.
	Fallbacks     int    `json:"fallbacks"`
	FirstFallback string `json:"first_fallback,omitempty"` // why, for the first of them
	// Unknown has the labels that name no skill that a model may use, sorted. A prompt with no other label is a miss.
	Unknown []string `json:"unknown,omitempty"`
}

// searched is how one prompt fared.
type searched struct {
	rank     int // of the first relevant skill, from 1; 0 if there was none
	fallback error
}

// ScoreSearch runs a search on each prompt, and counts its hits among the skills of r. A nil
// search is r's own. Of opts it uses Workers, Progress and Timeout, which limits one search.
// If a search returns an error, there is no score.
func ScoreSearch(ctx context.Context, r *skills.Registry, search conversation.SearchFunc, prompts []Labelled, opts Options) (SearchScore, error) {
	if search == nil {
		search = r.SearchContext
	}
	results := make([]searched, len(prompts))
	err := opts.each(ctx, len(prompts), func(i int) error {
		ctx := conversation.OnFallback(ctx, func(why error) { results[i].fallback = why })
		matches, err := parallel.Within(ctx, opts.timeout(), func(ctx context.Context) ([]skills.Match, error) {
			return search(ctx, prompts[i].Query, 10)
		})
		if err != nil {
			return fmt.Errorf("prompt %d: %w", i+1, err)
		}
		results[i].rank = firstRelevant(r, matches, prompts[i].Relevant)
		return nil
	})
	if err != nil {
		return SearchScore{}, err
	}
	score := SearchScore{Prompts: len(prompts), Unknown: unknownLabels(r, prompts)}
	for _, result := range results {
		score.count(result)
	}
	return score, nil
}

func (s *SearchScore) count(result searched) {
	if result.rank == 1 {
		s.Hit1++
	}
	if result.rank >= 1 && result.rank <= 5 {
		s.Hit5++
	}
	if result.fallback != nil {
		s.Fallbacks++
		s.FirstFallback = cmp.Or(s.FirstFallback, result.fallback.Error())
	}
}

// firstRelevant ranks among the matches that a conversation would show.
func firstRelevant(r *skills.Registry, matches []skills.Match, labels []string) int {
	var wanted, shown []string
	for _, label := range labels {
		wanted = append(wanted, usableID(r, label))
	}
	for _, m := range matches {
		id := usableID(r, cmp.Or(m.ID, m.Name))
		if id == "" || slices.Contains(shown, id) {
			continue
		}
		shown = append(shown, id)
		if slices.Contains(wanted, id) {
			return len(shown)
		}
	}
	return 0
}

func unknownLabels(r *skills.Registry, prompts []Labelled) []string {
	var unknown []string
	for _, p := range prompts {
		for _, label := range p.Relevant {
			if usableID(r, label) == "" {
				unknown = append(unknown, label)
			}
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// usableID returns the ID that name stands for, or "" if a model may use no such skill.
func usableID(r *skills.Registry, name string) string {
	info, err := r.Lookup(name)
	if err != nil || info.ManualOnly {
		return ""
	}
	return info.ID
}

// A Ranking is where a search puts a skill for one prompt.
type Ranking struct {
	Query
	Rank int    `json:"rank"` // from 1; 0 if not among the first ten
	Top  string `json:"top"`  // the skill that came first, if any
}

// Rank reports where [skills.Registry.Search] ranks a skill for each query. It
// measures shared words, and says nothing of what a model would choose.
func Rank(r *skills.Registry, name string, queries []Query) []Ranking {
	rankings := make([]Ranking, len(queries))
	for i, q := range queries {
		rankings[i].Query = q
		for place, m := range r.Search(q.Query, 10) {
			rankings[i].Top = cmp.Or(rankings[i].Top, m.Name)
			if m.Name == name {
				rankings[i].Rank = place + 1
			}
		}
	}
	return rankings
}
