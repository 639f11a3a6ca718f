package learn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/skills/skills/internal/support/alike"
	"github.com/skills/skills/internal/support/atomicfile"
)

// Records are appended to numbered files, the segments. When the newest is full
// another is begun, and the oldest are deleted, so nothing is ever rewritten.
// A segment's name also has a random part. A reader that remembers how far it has
// read each one then cannot mistake a journal that was deleted and begun again.

// segmentsInJournal is how many full segments make the journal's bound.
const segmentsInJournal = 16

var segmentName = regexp.MustCompile(`^tasks-(\d{8})-[a-z0-9]+\.jsonl$`)

// A taskLine is a record, or says which records a reflection has dealt with.
type taskLine struct {
	versioned
	*Record
	Considered []string `json:"considered,omitempty"`
}

// segments returns the names of the segments, oldest first.
func (j *Journal) segments() ([]string, error) {
	names, err := j.folder.list()
	return slices.DeleteFunc(names, func(name string) bool { return !segmentName.MatchString(name) }), err
}

// addTask adds a line to the newest segment, or to a new one. The caller holds the lock.
func (j *Journal) addTask(l taskLine) error {
	data, err := encodeLines([]taskLine{l})
	if err != nil {
		return err
	}
	segments, err := j.segments()
	if err != nil {
		return err
	}
	name, err := j.segmentFor(int64(len(data)), segments)
	if err != nil {
		return err
	}
	_, err = appendLines(j.folder.path(name), data, synced)
	return err
}

// segmentFor returns the segment that has room for size more bytes.
func (j *Journal) segmentFor(size int64, segments []string) (string, error) {
	full := j.maxBytes / segmentsInJournal
	number := 0
	if len(segments) > 0 {
		newest := segments[len(segments)-1]
		info, err := os.Stat(j.folder.path(newest))
		if err != nil {
			return "", err
		}
		if info.Size()+size <= full {
			return newest, nil
		}
		number, _ = strconv.Atoi(segmentName.FindStringSubmatch(newest)[1]) // eight digits
	}
	if err := j.dropOldest(segments, max(size, full)); err != nil {
		return "", err
	}
	return fmt.Sprintf("tasks-%08d-%s.jsonl", number+1, newID()), nil
}

// dropOldest deletes segments until the rest leave so much room.
func (j *Journal) dropOldest(segments []string, room int64) error {
	total := room
	for _, name := range slices.Backward(segments) {
		path := j.folder.path(name)
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		total += info.Size()
		if total <= j.maxBytes {
			continue
		}
		// If this fails, the next new segment tries again.
		if err := atomicfile.Remove(path); err != nil {
			j.logger.Warn("could not drop the oldest notes of the journal", "cause", err)
		}
	}
	return nil
}

// contents is what has been read of the segments. The zero value has read nothing.
type contents struct {
	records    []Record
	considered map[string]bool  // by record ID
	offsets    map[string]int64 // how far each segment has been read

	index   alike.Index
	indexed int // how many records are in the index
}

// catchUp reads what has been written since the last call. If anything that
// it had read is gone, it starts again.
func (c *contents) catchUp(ctx context.Context, j *Journal) error {
	err := c.readNew(ctx, j)
	if errors.Is(err, errShrunk) {
		*c = contents{}
		err = c.readNew(ctx, j)
	}
	if err != nil {
		return fmt.Errorf("read the journal: %w", err)
	}
	return nil
}

func (c *contents) readNew(ctx context.Context, j *Journal) error {
	segments, err := j.segments()
	if err != nil {
		return err
	}
	for name := range c.offsets {
		if !slices.Contains(segments, name) {
			return errShrunk
		}
	}
	if c.offsets == nil {
		c.offsets = map[string]int64{}
		c.considered = map[string]bool{}
	}
	for _, name := range segments {
		if err := ctx.Err(); err != nil {
			return err
		}
		lines, offset, err := readLines[taskLine](j, name, c.offsets[name])
		if err != nil {
			return err
		}
		c.offsets[name] = offset
		c.add(lines)
	}
	return nil
}

func (c *contents) add(lines []taskLine) {
	for _, l := range lines {
		if l.Record != nil {
			c.records = append(c.records, *l.Record)
		}
		for _, id := range l.Considered {
			c.considered[id] = true
		}
	}
}

// similar returns the records of the tasks most like this one, best first.
func (c *contents) similar(task string, limit int) []Record {
	for _, r := range c.records[c.indexed:] {
		c.index.Add(r.Task)
	}
	c.indexed = len(c.records)

	var found []Record
	for _, i := range c.index.Similar(task, limit) {
		found = append(found, c.records[i])
	}
	return found
}
