package text

import (
	"iter"
	"math/bits"
)

// pairs yields each two adjacent bytes of s, without their case and with a mark at either end. There are len(s)+1.
func pairs(s string) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		last := byte('-')
		for i := range len(s) {
			c := s[i] | 0x20
			if !yield(uint16(last)<<8 | uint16(c)) {
				return
			}
			last = c
		}
		yield(uint16(last)<<8 | '-')
	}
}

// A Likeness measures, from 0 to 1, how many pairs of adjacent bytes other strings
// share with one, whatever their order or case.
type Likeness struct {
	has    [1 << 10]uint64 // a bit for each pair
	sketch Sketch
}

// LikenessTo returns the measure of likeness to s.
func LikenessTo(s string) *Likeness {
	l := &Likeness{sketch: SketchOf(s)}
	for p := range pairs(s) {
		l.has[p/64] |= 1 << (p % 64)
	}
	return l
}

// Of returns the likeness of other.
func (l *Likeness) Of(other string) float64 {
	shared := 0
	for p := range pairs(other) {
		shared += int(l.has[p/64] >> (p % 64) & 1)
	}
	return float64(2*min(shared, l.sketch.pairs)) / float64(l.sketch.pairs+len(other)+1)
}

// MayReach is false only if the string that other was made from has less likeness than least.
// Each bit that only other has stands for at least one pair that is not shared.
func (l *Likeness) MayReach(other *Sketch, least float64) bool {
	const rounding = 1e-6
	unshared := bits.OnesCount64(other.bits[0]&^l.sketch.bits[0]) + bits.OnesCount64(other.bits[1]&^l.sketch.bits[1])
	return float64(2*(other.pairs-unshared))+rounding >= least*float64(l.sketch.pairs+other.pairs)
}

// A Sketch is the pairs of a string, hashed to a few bits. It tells in a few instructions that most strings are unlike.
type Sketch struct {
	bits  [2]uint64
	pairs int
}

// SketchOf returns the sketch of s.
func SketchOf(s string) Sketch {
	const goldenRatio = 0x9E3779B1
	sketch := Sketch{pairs: len(s) + 1}
	for p := range pairs(s) {
		bit := uint32(p) * goldenRatio >> 25
		sketch.bits[bit/64] |= 1 << (bit % 64)
	}
	return sketch
}
