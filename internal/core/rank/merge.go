package rank

import (
	"math"
	"slices"
)

// A part is a segment that is to be merged, with the numbers that its documents will have.
type part struct {
	segment
	numbers Renumbering
}

// merge joins parts that have no document in common.
func merge(parts []part) segment {
	parts = slices.DeleteFunc(parts, func(p part) bool { return len(p.records) == 0 })
	if len(parts) == 1 && parts[0].numbers == nil {
		return parts[0].segment
	}
	const ended = math.MaxInt64
	cursors := make([]cursor, len(parts))
	heads := make([]int64, len(parts)) // the term of each cursor
	advance := func(i int) {
		heads[i] = ended
		if cursors[i].next() {
			heads[i] = int64(cursors[i].term)
		}
	}
	size := 0
	for i, p := range parts {
		cursors[i].rest = p.records
		advance(i)
		size += len(p.records)
	}
	var w writer
	w.records = make([]byte, 0, size)
	var postings, more []posting
	for len(heads) > 0 {
		least := slices.Min(heads)
		if least == ended {
			break
		}
		postings = postings[:0]
		for i, head := range heads {
			if head == least {
				more = appendRenumbered(more[:0], cursors[i].list, parts[i].numbers)
				postings = insertSorted(postings, more)
				advance(i)
			}
		}
		w.write(term(least), postings)
	}
	return w.finish()
}

func appendRenumbered(out []posting, l list, numbers Renumbering) []posting {
	for doc, level := range l.all() {
		if now := numbers.of(doc); now != Gone {
			out = append(out, newPosting(now, level))
		}
	}
	return out
}

// insertSorted merges more into postings. It works from the end, so that what comes after all of them is only appended.
func insertSorted(postings, more []posting) []posting {
	i := len(postings) - 1
	postings = append(postings, more...)
	if i < 0 || len(more) == 0 || postings[i] < more[0] {
		return postings
	}
	for j := len(more) - 1; j >= 0; {
		if i >= 0 && postings[i] > more[j] {
			postings[i+j+1] = postings[i]
			i--
		} else {
			postings[i+j+1] = more[j]
			j--
		}
	}
	return postings
}
