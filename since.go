package skills

import "slices"

// Since returns how r differs from earlier, a [Registry.Snapshot] that was taken of
// it, without reading a file. It lets a cache follow reloads at the cost of what they
// changed, whoever ran them. Filters are asked now, so a change in their answers
// alone does not show. Beside a registry with other roots, every skill is added or removed.
func (r *Registry) Since(earlier *Registry) Change {
	sameRoots := slices.EqualFunc(r.levels, earlier.levels, func(a, b level) bool { return a.tier == b.tier })
	if !sameRoots {
		return Change{Added: r.List(), Removed: earlier.List()}
	}
	return changeBetween(earlier.view(), r.view())
}
