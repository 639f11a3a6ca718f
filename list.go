package skills

import "github.com/skills/skills/internal/core/catalog"

// ListPage returns up to limit of the skills that the model may use, sorted by name
// and after the first offset, and how many there are in all. It is for a tool that
// lists skills. Once they have been counted, it looks no further than the page's
// end, beyond asking a filter about each skill. A negative number counts as 0.
func (r *Registry) ListPage(offset, limit int) (page []Info, total int) {
	view := r.view()
	total = r.countForModel(view)
	offset = max(offset, 0)
	limit = min(limit, total-offset)
	if limit <= 0 {
		return nil, total
	}
	members := view.FirstForModel(offset + limit)
	return infosOf(members[min(offset, len(members)):]), total // a filter may have changed its answers
}

func (r *Registry) countForModel(view catalog.View) int {
	var stamp catalog.Stamp
	for _, level := range view {
		stamp = stamp.Add(level)
	}
	if known := r.memoFor(stamp).forModel.Load(); known != nil {
		return *known
	}
	members, stamp := view.List()
	return *r.memoFor(stamp).forModel.get(func() (count int) {
		for _, m := range members {
			if !m.ManualOnly {
				count++
			}
		}
		return count
	})
}

// ListWithPaths returns the skills that the model may use and that have [Info.Paths],
// sorted by name. The other skills add nothing to its cost, so call it whenever a file is used.
func (r *Registry) ListWithPaths() []Info { return infosOf(r.view().WithPaths()) }

func infosOf(members []catalog.Member) []Info {
	infos := make([]Info, len(members))
	for i, m := range members {
		infos[i] = infoOf(m.Entry, m.ID)
	}
	return infos
}
