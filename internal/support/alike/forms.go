package alike

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
)

const (
	minShared = 2 // specific words; one alone is chance

	// padding is how many rare words of its own a form is taken to have besides, when its substance is worked out.
	padding = 2.5
)

// A form stands for the texts that differ only in names and numbers.
type form struct {
	texts []int
	parts []part // the words that all those texts have, in the order of their terms

	// substance is near 1 for a form with many rare words, and far less for one with a few or with common ones.
	substance float32
}

// A part is a word with its weight. The squares of a form's weights add up to 1.
type part struct {
	word
	weight float32
	having int32 // how many forms have the word
}

// formsOf returns the forms of the texts that have any words.
func formsOf(ctx context.Context, texts []string) ([]form, error) {
	var forms []form
	places := map[string]int{}
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		words := wordsOf(text)
		key := formKey(words)
		if key == "" {
			continue
		}
		if place, known := places[key]; known {
			forms[place].add(i, words)
			continue
		}
		places[key] = len(forms)
		parts := make([]part, len(words))
		for n, w := range words {
			parts[n].word = w
		}
		forms = append(forms, form{texts: []int{i}, parts: parts})
	}
	weigh(forms)
	return forms, nil
}

// formKey spells out the words that make a form. Names are among them only if nothing else tells what was done.
func formKey(words []word) string {
	told := slices.ContainsFunc(words, word.tellsTask)
	var key []byte
	for _, w := range words {
		varies := w.kind == number || w.kind == name && told
		if !varies {
			key = binary.LittleEndian.AppendUint32(key, w.term)
		}
	}
	return string(key)
}

func (f *form) add(text int, words []word) {
	f.texts = append(f.texts, text)
	f.parts = slices.DeleteFunc(f.parts, func(p part) bool {
		for len(words) > 0 && words[0].term < p.term {
			words = words[1:]
		}
		return len(words) == 0 || words[0].term != p.term
	})
}

// weigh fills in the weights. It counts forms and not texts, so a task's words grow no cheaper as it recurs.
func weigh(forms []form) {
	having := map[uint32]int32{}
	for _, f := range forms {
		for _, p := range f.parts {
			having[p.term]++
		}
	}
	rare := word{kind: telling}.weight(1, len(forms))
	for n, f := range forms {
		var squares float64
		for i := range f.parts {
			p := &f.parts[i]
			p.having = having[p.term]
			weight := p.word.weight(int(p.having), len(forms))
			p.weight = float32(weight)
			squares += weight * weight
		}
		for i := range f.parts {
			f.parts[i].weight /= float32(math.Sqrt(squares))
		}
		forms[n].substance = float32(math.Sqrt(squares / (squares + padding*rare*rare)))
	}
}

// likeness returns the cosine of two forms, less for those of little substance, which share half their words by chance.
func likeness(f, g form) float32 {
	return cosine(f, g) * f.substance * g.substance
}

// cosine returns that of two forms, or 0 if they share no specific word.
func cosine(f, g form) float32 {
	if shared := agreementOf(f, g); shared.specific > 0 {
		return shared.cosine
	}
	return 0
}

// An agreement is what two forms have in common.
type agreement struct {
	cosine   float32
	specific int  // how many such words
	told     bool // one of them is no name
}

// isTelling reports whether it is more than one word, and more than names.
func (o agreement) isTelling() bool { return o.specific >= minShared && o.told }

func agreementOf(f, g form) agreement {
	var o agreement
	for a, b := f.parts, g.parts; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].term < b[0].term:
			a = a[1:]
		case a[0].term > b[0].term:
			b = b[1:]
		default:
			o.cosine += a[0].weight * b[0].weight
			if a[0].isSpecific() {
				o.specific++
			}
			o.told = o.told || a[0].tellsTask() || b[0].tellsTask()
			a = a[1:]
			b = b[1:]
		}
	}
	return o
}
