package rank

// A Renumbering has the new number of each document, or [Gone]. Those that stay keep their order.
type Renumbering []int32

// Gone is the number of a document that is there no more.
const Gone = -1

// of returns the new number of doc. A nil renumbering changes none.
func (r Renumbering) of(doc int) int {
	if r == nil {
		return doc
	}
	return int(r[doc])
}

func (r Renumbering) countGone() (n int) {
	for _, now := range r {
		if now == Gone {
			n++
		}
	}
	return n
}

// then returns what r and next do together, and the documents that only next takes away.
func (r Renumbering) then(next Renumbering) (both Renumbering, gone []int) {
	docs := len(r)
	if r == nil {
		docs = len(next)
	}
	both = make(Renumbering, docs)
	for doc := range both {
		between := r.of(doc)
		if between == Gone {
			both[doc] = Gone
			continue
		}
		both[doc] = next[between]
		if both[doc] == Gone {
			gone = append(gone, doc)
		}
	}
	return both, gone
}
