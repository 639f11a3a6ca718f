package learn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/atomicfile"
)

// The journal's files have one JSON object a line. A writer that is killed may
// leave half a line. The next writer then starts a new one, and readers pass
// over the half, so that it costs no other line.

// maxFile is the most that is read of one file. The journal's own are far smaller.
const maxFile = 1 << 30

// versioned is embedded in every kind of line.
type versioned struct {
	Format int `json:"format"`
}

func (v versioned) version() int { return v.Format }

type line interface{ version() int }

func encodeLines[L line](lines []L) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		if err := encoder.Encode(l); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// A durability says whether a write must survive a power cut. Every write survives the end of its process.
type durability bool

const (
	synced   durability = true
	buffered durability = false
)

// appendLines adds data to a file, and returns the size that the file had before. The caller holds the lock.
func appendLines(path string, data []byte, d durability) (before int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	before, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	last := []byte{'\n'}
	if before > 0 {
		if _, err := file.ReadAt(last, before-1); err != nil {
			return 0, err
		}
	}
	if last[0] != '\n' {
		data = append([]byte{'\n'}, data...)
	}
	if _, err := file.Write(data); err != nil {
		return 0, err
	}
	if d == synced {
		return before, file.Sync()
	}
	return before, nil
}

// errShrunk is a file that has less than was read from it before.
var errShrunk = errors.New("the file has shrunk")

// readFrom returns a file from an offset to the end of its last whole line. A missing file is empty.
func readFrom(path string, offset int64) ([]byte, error) {
	file, err := atomicfile.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read

	size, err := file.Seek(0, io.SeekEnd)
	switch {
	case err != nil:
		return nil, err
	case size < offset:
		return nil, errShrunk
	case size > maxFile:
		return nil, fmt.Errorf("%s has more than 1 GiB", path)
	}
	data := make([]byte, size-offset)
	if _, err := file.ReadAt(data, offset); err != nil {
		return nil, err
	}

	// What follows the last line end is being written just now, unless an editor dropped that line end.
	end := bytes.LastIndexByte(data, '\n') + 1
	if json.Valid(data[end:]) {
		return data, nil
	}
	return data[:end], nil
}

// decodeLines returns the lines of data, and counts those that are damaged.
// A line of a later format is an error, since what it means is not known.
func decodeLines[L line](data []byte) (lines []L, damaged int, err error) {
	for raw := range bytes.Lines([]byte(text.Borrow(data))) {
		if len(bytes.TrimSpace(raw)) == 0 {
			continue
		}
		var l L
		err := json.Unmarshal(raw, &l)
		switch {
		case l.version() > format:
			return nil, 0, fmt.Errorf("it has format %d, and this release reads %d", l.version(), format)
		case err != nil || l.version() < 1:
			damaged++
		default:
			lines = append(lines, l)
		}
	}
	return lines, damaged, nil
}

// readLines decodes a file of the journal from an offset on, and returns the offset that it reached.
func readLines[L line](j *Journal, name string, offset int64) ([]L, int64, error) {
	path := j.folder.path(name)
	data, err := readFrom(path, offset)
	if err != nil {
		return nil, 0, err
	}
	lines, damaged, err := decodeLines[L](data)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	if damaged > 0 {
		j.logger.Warn("passed over damaged lines of the journal", "file", path, "lines", damaged)
	}
	return lines, offset + int64(len(data)), nil
}
