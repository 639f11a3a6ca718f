package catalog

import "slices"

// merge joins the layers. A folder that several roots reach belongs to the first, and its later entries are twins.
func (s *Snapshot) merge(base *Snapshot) {
	filled := slices.DeleteFunc(slices.Clone(s.Layers), func(l *Layer) bool { return len(l.Entries) == 0 })
	if len(filled) == 1 {
		s.all = filled[0].Entries
		return
	}
	s.twins = base.twins
	if !s.keepsTwinsOf(base) {
		s.twins = findTwins(filled)
	}
	lists := make([][]*Entry, len(filled))
	for i, l := range filled {
		lists[i] = l.Entries
	}
	s.all = slices.Concat(lists...)
	if len(s.twins) > 0 {
		s.all = slices.DeleteFunc(s.all, func(e *Entry) bool { return s.twins[e] })
	}
}

// claim returns the path that only one root may have e at. Each link to a command's file gives another name.
func (e *Entry) claim() string {
	if e.IsCommand() {
		return e.Via()
	}
	return e.Dir()
}

func findTwins(layers []*Layer) map[*Entry]bool {
	twins := map[*Entry]bool{}
	byStorage := map[Storage][]*Layer{}
	for _, l := range layers {
		byStorage[l.Root.Storage] = append(byStorage[l.Root.Storage], l)
	}
	for _, group := range byStorage {
		earlier := 0
		for _, l := range group[:len(group)-1] {
			earlier += len(l.Entries)
		}
		claimed := make(map[string]bool, earlier)
		for i, l := range group {
			for _, e := range l.Entries {
				if i > 0 && claimed[e.claim()] {
					twins[e] = true
				} else if i < len(group)-1 {
					claimed[e.claim()] = true
				}
			}
		}
	}
	return twins
}

// keepsTwinsOf reports whether each entry that has changed since base has its folder to itself.
func (s *Snapshot) keepsTwinsOf(base *Snapshot) bool {
	const mostWorthAsking = 1000 // each is looked for in every layer
	if base.Layers == nil {
		return false
	}
	for i, l := range s.Layers {
		gone, come := l.Since(base.Layers[i])
		tooMany := len(gone)+len(come) > mostWorthAsking
		if tooMany || slices.ContainsFunc(gone, base.hasTwin) || slices.ContainsFunc(come, s.hasTwin) {
			return false
		}
	}
	return true
}

// hasTwin reports whether another layer has e's folder too.
func (s *Snapshot) hasTwin(e *Entry) bool {
	isTwin := func(other *Entry) bool { return other.claim() == e.claim() }
	return slices.ContainsFunc(s.Layers, func(l *Layer) bool {
		isNeighbour := l.Root.Storage == e.Folder.Storage && l.Root != e.Folder.Root
		return isNeighbour && l.find(e.claim(), isTwin) != nil
	})
}
