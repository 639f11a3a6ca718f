package catalog

import "slices"

// A Pair is one name in two views. Either side may be the zero Member.
type Pair struct{ Old, New Member }

// Diff returns the names whose skill differs between two moments of one view, in order.
func Diff(before, after View) (pairs []Pair) {
	var names []string
	for i := range after {
		for _, e := range changedWinners(before[i].Snapshot, after[i].Snapshot) {
			names = append(names, e.Name)
			for _, below := range after[i+1:] { // it may override, or have overridden, one of another name
				if twin := below.at(e.Folder.Storage, e.Dir()); twin != nil {
					names = append(names, twin.Name)
				}
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p := Pair{before.listed(name), after.listed(name)}
		hidden := p.Old.Entry == nil && p.New.Entry == nil
		unchanged := p.Old.Entry != nil && p.New.Entry != nil && p.Old.same(p.New.Entry)
		if !hidden && !unchanged {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// listed returns the skill that List has under a name, or the zero Member.
func (v View) listed(name string) Member {
	if m, ok := v.Winner(name); ok && v.Shows(m) {
		return m
	}
	return Member{}
}

// changedWinners returns the winners of either snapshot that the other does not have just the same.
func changedWinners(before, after *Snapshot) (changed []*Entry) {
	if before.generation == after.generation {
		return nil
	}
	was := before.winners
	is := after.winners
	for len(was) > 0 && len(is) > 0 {
		switch {
		case was[0].same(is[0]):
			was = was[1:]
			is = is[1:]
		case was[0].Name < is[0].Name:
			changed = append(changed, was[0])
			was = was[1:]
		default:
			changed = append(changed, is[0])
			is = is[1:]
		}
	}
	return slices.Concat(changed, was, is)
}

// Disturbed returns the entries whose problems may differ between two snapshots of one
// catalog, as a view of either alone has them: those that changed, their rivals, and those that are kept.
func Disturbed(before, after *Snapshot) (was, is []Member) {
	d := deltaOf(before.all, after.all)
	suspects := d.both()
	for _, s := range []*Snapshot{before, after} {
		_, rivals := s.rivalsOf(d)
		if len(rivals) > 0 || slices.ContainsFunc(d.both(), s.looksQualified) { // any loser may have a new ID
			suspects = append(suspects, s.shadowed...)
		}
		for _, l := range s.Layers {
			for e := range l.Kept {
				if e != nil && !s.twins[e] {
					suspects = append(suspects, e)
				}
			}
		}
	}
	slices.SortFunc(suspects, compareOrigins)
	return before.members(suspects, setOf(d.come)), after.members(suspects, setOf(d.gone))
}

// members returns each of entries once, but for those that are left out.
func (s *Snapshot) members(entries []*Entry, leftOut map[*Entry]bool) (members []Member) {
	for _, e := range entries {
		if !leftOut[e] {
			leftOut[e] = true
			members = append(members, Member{Entry: e, ID: s.id(e)})
		}
	}
	return members
}
