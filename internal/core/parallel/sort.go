package parallel

import (
	"runtime"
	"slices"
)

// Sort is slices.SortFunc on several cores. order must be safe for concurrent use.
func Sort[T any](list []T, order func(a, b T) int) {
	if !slices.IsSortedFunc(list, order) {
		sortOn(runtime.GOMAXPROCS(0), list, order)
	}
}

func sortOn[T any](cores int, list []T, order func(a, b T) int) {
	const leastWorthSplitting = 2048
	if cores < 2 || len(list) < leastWorthSplitting {
		slices.SortFunc(list, order)
		return
	}
	middle := len(list) / 2
	halves := [2][]T{slices.Clone(list[:middle]), list[middle:]}
	For(2, 2, func(i int) { sortOn(cores/2, halves[i], order) })

	// The merge never overtakes the right half, so what is left of that is in place.
	left := halves[0]
	right := halves[1]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && order(right[0], left[0]) < 0 {
			list[i] = right[0]
			right = right[1:]
		} else {
			list[i] = left[0]
			left = left[1:]
		}
	}
}
