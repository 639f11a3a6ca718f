package skills

import (
	"context"
)

// A Match is a skill that [Registry.Search] found.
type Match struct {
	Info
	// Score is above 0 and at most 1, and is comparable between queries. A skill
	// that the query names has 1.
	Score float64 `json:"score"`
}

// Strong reports whether the match is good enough to suggest unasked. A weak
// one shares only a word or two with the query.
func (m Match) Strong() bool { return m.Score >= 0.5 }

// Search returns up to limit skills that the model may use, best first; 10 if
// limit is not positive. The query may be a name, keywords or a whole task
// statement, in a language with or without spaces; of its first 64 KiB, the
// 64 most telling terms count. If none is in the index, there are no matches.
//
// The first search reads every SKILL.md to build a term index, which keeps the
// 420 weightiest terms of each and no text. After a reload, the next search reads only those that changed.
//
// Each search then reads the first 32 KiB of its best 20 matches, to put them in
// order. It reads only from the disk and from an embed.FS. A match that is kept
// elsewhere is judged by its description, and by what is usual for its score.
func (r *Registry) Search(query string, limit int) []Match {
	matches, _ := r.SearchContext(context.Background(), query, limit) // they are the best that can be had
	return matches
}

// SearchContext is [Registry.Search] with a context. If that ends before all is
// read, it ranks by what it has, and returns that with the context's error. Names
// and descriptions are always there, and what was read is kept for the next search.
// It does the same in an outage, with [ErrUnavailable].
func (r *Registry) SearchContext(ctx context.Context, query string, limit int) ([]Match, error) {
	if limit <= 0 {
		limit = 10
	}
	found, err := r.view().Search(ctx, query, limit)
	matches := make([]Match, len(found))
	for i, f := range found {
		matches[i] = Match{infoOf(f.Entry, f.ID), f.Score}
	}
	if err != nil {
		return matches, &Error{Op: "search", Err: err}
	}
	return matches, nil
}
