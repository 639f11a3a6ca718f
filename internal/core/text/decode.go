package text

import (
	"bytes"
	"unsafe"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as text. A byte order mark selects UTF-8 or UTF-16 and is
// dropped; without one the bytes are kept as they are.
func Decode(data []byte) string { return Borrow(bytes.Clone(data)) }

// Borrow is Decode without the copy: data must not change while the result is in use.
func Borrow(data []byte) string {
	// These transformers replace what they cannot decode, and never fail.
	s, _, _ := transform.String(encoding.BOMOverride(transform.Nop), unsafe.String(unsafe.SliceData(data), len(data)))
	return s
}

// A Decoder is Decode without an allocation for each call. The zero value is ready.
type Decoder struct {
	transformer transform.Transformer
	buf         []byte
}

// Decode returns data as text that is good until the next call.
func (d *Decoder) Decode(data []byte) string {
	if d.transformer == nil {
		d.transformer = encoding.BOMOverride(transform.Nop)
	}
	d.buf, _, _ = transform.Append(d.transformer, d.buf[:0], data) // as in Borrow
	return unsafe.String(unsafe.SliceData(d.buf), len(d.buf))
}
