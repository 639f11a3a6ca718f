package proc

import "fmt"

// An Output keeps the head and tail of what is written to it.
type Output struct {
	half       int
	head, tail []byte
	total      int64
}

// NewOutput returns an output that keeps limit bytes.
func NewOutput(limit int) *Output { return &Output{half: max(limit/2, 1)} }

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	forHead := min(len(p), o.half-len(o.head))
	o.head = append(o.head, p[:forHead]...)
	o.tail = append(o.tail, last(p[forHead:], o.half)...)
	// The tail may grow to twice its size, so that it is seldom moved.
	if len(o.tail) > 2*o.half {
		o.tail = append(o.tail[:0], last(o.tail, o.half)...)
	}
	return len(p), nil
}

// last returns up to n bytes from the end of p.
func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

// String returns what was kept, and says how much was not.
func (o *Output) String() string {
	tail := last(o.tail, o.half)
	gap := ""
	if lost := o.total - int64(len(o.head)+len(tail)); lost > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", lost)
	}
	return string(o.head) + gap + string(tail)
}
