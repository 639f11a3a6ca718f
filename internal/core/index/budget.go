package index

import (
	"slices"
	"sort"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// useful is the least that is worth spending on a description.
const useful = 6 * text.Token

// A planner fits items into a budget. It looks at no more of them than fit, so
// a huge catalog costs little more than listing the names that it omits.
type planner struct {
	Options
	items []Item
	order []int  // pinned items first, then by rank
	lines []line // for the start of order
}

// A line is an item made ready for a prompt.
type line struct {
	summary    string
	when       int       // where in summary it says when to use the skill; 0 if unknown
	bare, more text.Cost // of the entry without a description, and what the description adds
}

func newPlanner(items []Item, opts Options) *planner {
	byRank := map[int][]int{}
	var ranks []int
	for i, item := range items {
		rank := item.Rank
		if item.Pinned {
			rank = -1
		}
		if byRank[rank] == nil {
			ranks = append(ranks, rank)
		}
		byRank[rank] = append(byRank[rank], i)
	}
	slices.Sort(ranks)
	p := &planner{Options: opts, items: items}
	for _, rank := range ranks {
		p.order = append(p.order, byRank[rank]...)
	}
	return p
}

// line returns the nth item of the order.
func (p *planner) line(n int) line {
	for len(p.lines) <= n {
		item := p.items[p.order[len(p.lines)]]
		l := line{summary: p.escape(item.Description), bare: p.price(item, "")}
		if item.WhenToUse != "" {
			l.summary, l.when = l.summary+" "+p.escape(item.WhenToUse), len(l.summary)+1
		}
		l.more = p.price(item, l.summary) - l.bare
		p.lines = append(p.lines, l)
	}
	return p.lines[n]
}

// plan returns the summary of each item that is listed, in the order.
func (p *planner) plan(budget text.Cost, frame string) []string {
	room := budget - text.Price(frame)
	summaries := make([]string, 0, min(len(p.items), 4096))
	left := room
	for n := range p.order {
		if left -= p.line(n).bare + p.line(n).more; left < 0 {
			break
		}
		summaries = append(summaries, p.line(n).summary)
	}
	if left >= 0 {
		return summaries
	}

	room -= text.Price(p.notice(len(p.items), len(p.items)))
	summaries = summaries[:0]
	pinned := 0
	for n, i := range p.order {
		l := p.line(n)
		switch {
		case p.items[i].Pinned:
			room, summaries, pinned = room-l.bare-l.more, append(summaries, l.summary), pinned+1
		case l.bare <= room:
			room, summaries = room-l.bare, append(summaries, "")
		default:
			return summaries
		}
	}
	p.share(room, p.lines[pinned:], summaries[pinned:])
	return summaries
}

// share spends room on descriptions. Each gets the same allowance, and what a
// short one leaves goes to the others.
func (p *planner) share(room text.Cost, lines []line, summaries []string) {
	spend := func(allowance text.Cost) (sum text.Cost) {
		for _, l := range lines {
			sum += min(l.more, allowance)
		}
		return sum
	}
	markup := p.price(Item{}, " ") - p.price(Item{}, "") - 1
	allowance := text.Cost(sort.Search(int(max(room, 0))+1, func(n int) bool { return spend(text.Cost(n)) > room }) - 1)
	// Where that is too little to say anything, the first by precedence get enough, and the rest none.
	allowance = max(allowance, markup+useful)
	var spare text.Cost // what ending at a word or sentence has left over
	for n, l := range lines {
		offer := min(allowance+min(spare, allowance/2), room)
		cost := l.more
		summaries[n] = l.summary
		if cost > offer {
			summaries[n], cost = "", 0
			if offer >= markup+useful {
				summaries[n] = shorten(l.summary, l.when, offer-markup)
				cost = markup + text.Price(summaries[n])
			}
		}
		room, spare = room-cost, spare+min(l.more, allowance)-cost
	}
}

func (p *planner) write(budget text.Cost) Result {
	intro := p.intro(budget < 400*text.Token)
	summaries := p.plan(budget, intro+opening+closing)
	place := make([]int, len(p.items)) // in the order, from 1; 0 if omitted
	size := 1024
	for n, summary := range summaries {
		place[p.order[n]] = n + 1
		size += len(p.items[p.order[n]].Name) + len(summary) + 5
	}
	var r Result
	r.Omitted = slices.Grow(r.Omitted, len(p.items)-len(summaries))
	var b strings.Builder
	b.Grow(size)
	b.WriteString(intro + opening)
	for i, item := range p.items {
		n := place[i] - 1
		if n < 0 {
			r.Omitted = append(r.Omitted, item.Name)
			continue
		}
		if summaries[n] != p.lines[n].summary {
			r.Shortened = append(r.Shortened, item.Name)
		}
		for _, part := range p.entry(item, summaries[n]) {
			b.WriteString(part)
		}
	}
	notice := p.notice(len(r.Shortened), len(r.Omitted))
	b.WriteString(closing + notice)
	r.Text = b.String()
	if len(summaries) == 0 {
		r.Text = notice
		if text.Price(notice) > budget {
			r.Text = ""
		}
	}
	r.Tokens = text.Tokens(r.Text)
	if p.Count != nil {
		r.Tokens = p.Count(r.Text)
	}
	return r
}
