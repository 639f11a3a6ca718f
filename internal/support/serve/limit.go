package serve

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A Limit says how large a request may be.
type Limit int

const (
	// Reads is the limit of a server that only gives skills out.
	Reads Limit = iota
	// Edits has room for an edit of 1 MiB, which JSON's escapes can make six times as long.
	Edits
)

func (l Limit) bytes() int {
	if l == Edits {
		return 7 << 20
	}
	return 1 << 20
}

func (l Limit) exceeded() error {
	if l == Edits {
		return fmt.Errorf("a request may have %d MiB, and an edit in it 1 MiB", l.bytes()>>20)
	}
	return fmt.Errorf("a request may have %d MiB", l.bytes()>>20)
}

// A client waits for ever on a refusal that lacks its request's id. A line past the
// limit is never held whole, but its id comes before or after its long parameters.

// endSize is how much of a long line's end is searched for the id.
const endSize = 512

// lastID matches an id that only the version follows in the outermost object.
var lastID = regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?}\s*$`)

// skipLine reads the rest of a line whose start has filled in's buffer. It returns
// the id of its message, if that can be found, and the error of the last read.
func skipLine(in *bufio.Reader, start []byte) (jsonrpc.ID, error) {
	id := firstID(start)
	end := bytes.Clone(endOf(start))
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = in.ReadSlice('\n')
		end = endOf(append(end, endOf(part)...))
	}
	if match := lastID.FindSubmatch(end); id == nil && match != nil {
		id = match[1]
	}
	return parseID(id), err
}

func endOf(data []byte) []byte { return data[max(0, len(data)-endSize):] }

// firstID returns the id among the whole members that a JSON object starts with, or nil.
func firstID(start []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(start, []byte("\ufeff"))))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		key, err := decoder.Token()
		if err != nil {
			return nil
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil
		}
		if key == "id" {
			return value
		}
	}
}

// parseID returns the zero ID for a value that is no usable one.
func parseID(raw json.RawMessage) jsonrpc.ID {
	var value any
	_ = json.Unmarshal(raw, &value)
	id, _ := jsonrpc.MakeID(value)
	return id
}
