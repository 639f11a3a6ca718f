package alike_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills/internal/support/alike"
	. "github.com/skills/skills/internal/testkit"
)

// madeUp returns a word for each number. Stemming leaves it alone.
func madeUp(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n)) + "ox "
}

// drawn returns n words out of a vocabulary that starts at first.
func drawn(r *rand.Rand, n, first, vocabulary int) string {
	var words strings.Builder
	for range n {
		words.WriteString(madeUp(first + r.IntN(vocabulary)))
	}
	return words.String()
}

// shapes has ways to write the i-th of n texts, with the number of groups that each gives for 5,000, if that is known.
var shapes = []struct {
	name   string
	groups int
	text   func(r *rand.Rand, i, n int) string
}{
	{"copies", 1, func(_ *rand.Rand, i, _ int) string { return fmt.Sprint("Export the sales figures for store ", i) }},
	{"all alike", 1, func(r *rand.Rand, _, n int) string {
		return "Export the weekly sales figures as a spreadsheet for " + drawn(r, 2, 0, n)
	}},
	{"many customers", 1, func(_ *rand.Rand, i, _ int) string { return "onboard customer " + madeUp(i/4) }},
	{"all different", 0, func(r *rand.Rand, i, _ int) string { return drawn(r, 12, i*100, 100) }},
	{"small vocabulary", -1, func(r *rand.Rand, _, _ int) string { return drawn(r, 12, 0, 200) }},
	{"many groups", 100, func(r *rand.Rand, i, n int) string { return drawn(r, 12, i%(n/50)*12, 12) + drawn(r, 3, n, 2000) }},
}

func journal(n int, text func(r *rand.Rand, i, n int) string) []string {
	r := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, n)
	for i := range texts {
		texts[i] = text(r, i, n)
	}
	return texts
}

// withRareTask returns the groups of texts, after checking that they include a task put at the start, middle and end.
func withRareTask(t testing.TB, texts []string) [][]int {
	places := []int{0, len(texts) / 2, len(texts) - 1}
	for i, place := range places {
		texts[place] = recurring["certificates"][i]
	}
	groups := Must(alike.Groups(t.Context(), texts, 3))
	Equal(t, groups[:min(len(groups), 1)], [][]int{places})
	return groups
}

func TestLongJournals(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			groups := withRareTask(t, journal(5000, shape.text))
			if shape.groups >= 0 {
				Equal(t, len(groups)-1, shape.groups)
			}
			members := slices.Sorted(slices.Values(slices.Concat(groups...)))
			Equal(t, len(slices.Compact(members)), len(members))
		})
	}
}

// BenchmarkGrowth reports the time and the bytes allocated for 100,000 texts, as multiples of those for 10,000.
func BenchmarkGrowth(b *testing.B) {
	cost := func(b *testing.B, texts []string) (seconds, bytes float64) {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		withRareTask(b, texts)
		seconds = time.Since(start).Seconds()
		runtime.ReadMemStats(&after)
		return seconds, float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			short := journal(10_000, shape.text)
			long := journal(100_000, shape.text)
			for b.Loop() {
				shortTime, shortBytes := cost(b, short)
				longTime, longBytes := cost(b, long)
				b.ReportMetric(longTime/shortTime, "x-time")
				b.ReportMetric(longBytes/shortBytes, "x-bytes")
				b.ReportMetric(longBytes/1e6, "MB")
			}
		})
	}
}
