package parallel

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 2047, 2048, 10_001} {
		for _, cores := range []int{1, 2, 7} {
			list := random.Perm(n)
			want := slices.Sorted(slices.Values(list))
			sortOn(cores, list, cmp.Compare)
			if !slices.Equal(list, want) {
				t.Errorf("%d items on %d cores are not sorted", n, cores)
			}
		}
	}
}
