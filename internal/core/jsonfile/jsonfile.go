// Package jsonfile reads and writes the JSON files that people also edit.
package jsonfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// An Error is a fault in a JSON file.
type Error struct {
	Line  int
	Field string // set if only this field has the wrong type, and the rest was decoded
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Decode reads data, which may have a byte order mark, into v.
func Decode(data []byte, v any) error {
	source := text.Borrow(data)
	err := json.Unmarshal([]byte(source), v)
	line := func(offset int64) int { return 1 + strings.Count(source[:min(int(offset), len(source))], "\n") }
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		return &Error{Line: line(syntax.Offset), Cause: "not valid JSON: " + err.Error()}
	case errors.As(err, &mistyped):
		subject := cmp.Or(strings.ToLower(mistyped.Field), "the file")
		return &Error{Line: line(mistyped.Offset), Field: mistyped.Field, Cause: subject + " cannot be a JSON " + mistyped.Value}
	}
	return err
}

// Encode returns v with two spaces of indentation and a final line break.
func Encode(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(v)
	return b.Bytes(), err
}
