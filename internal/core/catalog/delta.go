package catalog

import (
	"maps"
	"slices"
)

// A reload gives an unchanged skill the very entry that it had. So what it changed
// shows by comparing pointers, and each sorted list is made from the last one by
// copying the runs in between. Neither looks into an entry that stayed.

// A delta is how one list of entries differs from an earlier one. An edited skill is in both parts.
type delta struct{ gone, come []*Entry }

// deltaOf compares two lists. It is quickest if they have their common entries in the same order.
func deltaOf(was, is []*Entry) (d delta) {
	if len(was) == 0 {
		return delta{come: slices.Clone(is)}
	}
	gone := map[*Entry]bool{}
	come := map[*Entry]bool{}
	for len(was) > 0 || len(is) > 0 {
		switch {
		case len(was) > 0 && len(is) > 0 && was[0] == is[0]:
			was = was[1:]
			is = is[1:]
		case len(is) > 0 && gone[is[0]]: // it has only moved
			delete(gone, is[0])
			is = is[1:]
		case len(was) > 0 && come[was[0]]:
			delete(come, was[0])
			was = was[1:]
		case len(was) > 0 && (len(is) == 0 || len(gone) <= len(come)):
			gone[was[0]] = true
			was = was[1:]
		default:
			come[is[0]] = true
			is = is[1:]
		}
	}
	return delta{slices.Collect(maps.Keys(gone)), slices.Collect(maps.Keys(come))}
}

func (d delta) both() []*Entry { return slices.Concat(d.gone, d.come) }

// Since returns the entries that only earlier has, and those that only l has, in no order.
func (l *Layer) Since(earlier *Layer) (gone, come []*Entry) {
	if l == earlier {
		return nil, nil
	}
	d := deltaOf(earlier.Entries, l.Entries)
	return d.gone, d.come
}

// patched returns list without gone and with come. All three are sorted by order, and gone is a part of list.
func patched[T any](list, gone, come []T, order func(a, b T) int) []T {
	if len(list) == 0 {
		return come
	}
	if len(gone)+len(come) == 0 {
		return list
	}
	next := make([]T, 0, len(list)-len(gone)+len(come))
	copyUpTo := func(item T) {
		n, _ := slices.BinarySearchFunc(list, item, order)
		next = append(next, list[:n]...)
		list = list[n:]
	}
	for len(gone)+len(come) > 0 {
		goneIsNext := len(gone) > 0 && (len(come) == 0 || order(gone[0], come[0]) <= 0)
		if goneIsNext {
			copyUpTo(gone[0])
			list = list[1:]
			gone = gone[1:]
			continue
		}
		copyUpTo(come[0])
		next = append(next, come[0])
		come = come[1:]
	}
	return append(next, list...)
}
