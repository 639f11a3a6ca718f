package text_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skills/skills/internal/core/text"
)

// A bound that is too low would lose a near name, and one that is never low would save nothing.
func TestSketchBoundsLikeness(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		pieces := []string{"pdf", "PDF", "-", "aaaa", "review", "deploy", "茶", "git:", "7", "x"}
		var b strings.Builder
		for range random.IntN(6) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	const tries = 5000
	tight := 0
	for range tries {
		a, b := name(), name()
		likeness := text.LikenessTo(a)
		exact := likeness.Of(b)
		sketch := text.SketchOf(b)
		if !likeness.MayReach(&sketch, exact) {
			t.Fatalf("%q and %q are %v alike, which their sketches rule out", a, b, exact)
		}
		if !likeness.MayReach(&sketch, exact+0.2) {
			tight++
		}
	}
	if tight < tries/2 {
		t.Errorf("only %d of %d bounds are tight", tight, tries)
	}
}
