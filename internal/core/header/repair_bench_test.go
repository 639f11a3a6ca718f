package header_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skills/skills/internal/core/header"
)

// BenchmarkRepaired should take about ten times as long for ten times the keys.
func BenchmarkRepaired(b *testing.B) {
	for _, keys := range []int{500, 5000} {
		var source strings.Builder
		source.WriteString("---\nname: a\ndescription: b\n")
		for i := range keys {
			fmt.Fprintf(&source, "k%d: v\n", i)
		}
		source.WriteString("---\n")
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			for b.Loop() {
				if got := len(header.Parse(source.String()).Repaired("a")); got != keys+2 {
					b.Fatalf("got %d fields, want %d", got, keys+2)
				}
			}
		})
	}
}
