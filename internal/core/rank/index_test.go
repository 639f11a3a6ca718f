package rank

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type analyzed struct {
	Text
	analysis Analysis
}

// A shelf is texts with their index, which is kept up by edits.
type shelf struct {
	texts []analyzed
	index *Index
}

// edit drops the texts that drop chooses, and inserts what insert gives for each position.
func (s shelf) edit(drop func(doc int) bool, insert func(doc int) []analyzed) shelf {
	var next shelf
	var b Builder
	moved := slices.Repeat(Renumbering{Gone}, len(s.texts))
	for doc := range len(s.texts) + 1 {
		for _, text := range insert(doc) {
			b.Add(len(next.texts), text.analysis)
			next.texts = append(next.texts, text)
		}
		if doc < len(s.texts) && !drop(doc) {
			moved[doc] = int32(len(next.texts))
			next.texts = append(next.texts, s.texts[doc])
		}
	}
	next.index = b.Build(len(next.texts), s.index, moved)
	return next
}

func freshShelf(texts []analyzed) shelf {
	return shelf{index: &Index{}}.edit(nil, func(int) []analyzed { return texts })
}

func (s shelf) corpus() Corpus {
	return Corpus{
		Indexes: []*Index{s.index},
		Keep:    func(Doc) bool { return true },
		Head:    func(d Doc) Text { return s.texts[d.Number].Text },
		Body:    func(d Doc, read func(string)) { read(s.texts[d.Number].Body) },
	}
}

func TestEditedIndexEqualsAFreshOne(t *testing.T) {
	const docs, vocabulary = BatchSize + 200, 400
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	words := func(n int) (s string) {
		for range n {
			s += fmt.Sprint("w", zipf.Uint64(), " ")
		}
		return s
	}
	texts := func(n int) (made []analyzed) {
		for range n {
			text := Text{words(1), words(random.IntN(4)), words(random.IntN(20))}
			made = append(made, analyzed{text, Analyze(text)})
		}
		return made
	}
	s := freshShelf(texts(docs))
	var patched, merged int
	for step := range 60 {
		odds := []int{docs * 2, docs, docs / 20}[step%3]
		chance := func(int) bool { return random.IntN(odds) == 0 }
		s = s.edit(chance, func(doc int) []analyzed {
			if chance(doc) {
				return texts(1)
			}
			return nil
		})
		if s.index.patch != nil {
			patched++
		} else {
			merged++
		}
		counted := map[term]usage{}
		for _, text := range s.texts {
			for _, u := range text.analysis {
				counted[u.term] = counted[u.term].with(u.posting.level())
			}
		}
		for word := range vocabulary {
			term := wordTerm(fmt.Sprint("w", word))
			if got := s.index.usage(term); got != counted[term] {
				t.Fatalf("step %d: w%d has the usage %v, want %v", step, word, got, counted[term])
			}
		}
		fresh := freshShelf(s.texts)
		for _, limit := range []int{1, 30, 2 * docs} {
			request := words(1 + random.IntN(6))
			want := fresh.corpus().Search(t.Context(), request, limit)
			if got := s.corpus().Search(t.Context(), request, limit); !slices.Equal(got, want) {
				t.Fatalf("step %d, %q (-fresh +edited):\n%s", step, request, cmp.Diff(want, got))
			}
		}
	}
	if patched < 30 || merged < 5 {
		t.Errorf("%d edits were patched and %d merged", patched, merged)
	}
}
