package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/atomicfile"
)

// The audit trail is the record that travels with a repository. Each skill has a
// file in .audit, with one line of JSON for each version and each rejection.
//
// Lines are only ever added, and a file means the set of its lines: their order
// and their repeats say nothing. So two branches merge by keeping the lines of
// both, which git's union driver does, and which a reader also makes of a file
// that still has conflict markers. A file may be a stranger's, so each line is checked.

const (
	trailFolder = ".audit"
	trailEnding = ".jsonl"
	trailFormat = 1
	maxTrail    = 64 << 20 // bytes for one skill
)

// gitSettings lie beside the trails. They override a project's own rules for such files, as for LFS.
var gitSettings = map[string]string{
	".gitattributes": "* text eol=lf\n*.jsonl merge=union diff !filter\n",
	".gitignore":     "!*.jsonl\n!.gitattributes\n!.gitignore\n.tmp-*\n",
}

// A line of a trail has either a version or a rejection.
type line struct {
	Format    int        `json:"format"`
	Skill     string     `json:"skill"` // for whoever reads the line alone. The store goes by the file's name.
	Version   *record    `json:"version,omitempty"`
	Rejection *Rejection `json:"rejection,omitempty"`
}

// linesOf leaves only the last record its files' hashes. The others are never a head, and need none.
func linesOf(records []record) []line {
	var lines []line
	for i, r := range records {
		if i < len(records)-1 {
			r.Files = nil
		}
		lines = append(lines, line{Version: &r})
	}
	return lines
}

// A trail is what one skill's file says.
type trail struct {
	records    []record
	rejections []Rejection
	places     map[string]int // in records, by ID
}

func (s *Store) trailDir() string { return filepath.Join(s.dir, trailFolder) }

func (s *Store) trailPath(name string) string {
	return filepath.Join(s.trailDir(), stemOf(name)+trailEnding)
}

// trailText returns a skill's file, or "" if there is none.
func (s *Store) trailText(name string) (string, error) {
	path := s.trailPath(name)
	if err := refuseLink(s.trailDir()); err != nil {
		return "", err
	}
	if !exists(path) {
		return "", nil
	}
	if err := refuseLink(path); err != nil {
		return "", err
	}
	data, err := volume.Disk.ReadFile(filepath.ToSlash(path), maxTrail)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text.Borrow(data), nil
}

// readTrail returns the lines that can be read, with an error that names the first of any others.
func (s *Store) readTrail(name string) (trail, error) {
	source, err := s.trailText(name)
	if err != nil {
		return trail{}, err
	}
	t := trail{places: map[string]int{}}
	var damage error
	seen := map[string]bool{}
	number := 0
	for raw := range strings.Lines(source) {
		number++
		raw = strings.Trim(raw, " \t\r\n\ufeff") // a merge may leave a byte order mark on any line
		if raw == "" || seen[raw] || isConflictMarker(raw) {
			continue
		}
		seen[raw] = true
		if err := t.add(name, raw); err != nil && damage == nil {
			damage = fmt.Errorf("%s:%d: %w", s.trailPath(name), number, err)
		}
	}
	slices.SortFunc(t.rejections, compareRejections)
	return t, damage
}

func isConflictMarker(raw string) bool {
	const width = 7
	return strings.ContainsAny(raw[:1], "<|=>") && strings.HasPrefix(raw, strings.Repeat(raw[:1], width))
}

var errDamagedLine = errors.New("this line of the audit trail is damaged")

func (t *trail) add(name, raw string) error {
	var l line
	err := json.Unmarshal([]byte(raw), &l)
	switch {
	case l.Format > trailFormat:
		return fmt.Errorf("this line of the audit trail has format %d, and this release reads %d", l.Format, trailFormat)
	case err != nil || l.Format != trailFormat:
		return errDamagedLine
	case l.Version != nil && l.Version.isWellFormed():
		l.Version.Unlinked = nil // no other machine has a say in these
		l.Version.Pruned = false
		return t.addRecord(*l.Version)
	case l.Rejection != nil && l.Rejection.Proposal != "":
		l.Rejection.Name = name
		t.rejections = append(t.rejections, *l.Rejection)
	default:
		return errDamagedLine
	}
	return nil
}

// addRecord takes a version once. Two machines that carry over one released history
// may give it other hashes, but lines that disagree on who made it have been tampered with.
func (t *trail) addRecord(r record) error {
	at, isKnown := t.places[r.ID]
	if !isKnown {
		t.places[r.ID] = len(t.records)
		t.records = append(t.records, r)
		return nil
	}
	known := t.records[at]
	if known.Origin != r.Origin || known.ApprovedBy != r.ApprovedBy {
		return errors.New("this line of the audit trail contradicts an earlier one")
	}
	return nil
}

var digestPattern = regexp.MustCompile(`^(sha256:[0-9a-f]{64})?$`)

func (r *record) isWellFormed() bool {
	knownOrigin := slices.Contains([]Origin{OriginPerson, OriginAgent, OriginSource}, r.Origin)
	validLock := r.Lock == nil || json.Unmarshal(r.Lock, new(entry)) == nil
	validHashes := digestPattern.MatchString(r.Digest) && r.ID == idOf(r.Version)
	return knownOrigin && validLock && validHashes
}

// trailWith returns a skill's file with more lines. Those that it has stay as they are, even if damaged.
func (s *Store) trailWith(name string, lines []line) ([]byte, error) {
	source, err := s.trailText(name)
	if err != nil {
		return nil, err
	}
	data := bytes.NewBufferString(source)
	if source != "" && !strings.HasSuffix(source, "\n") {
		data.WriteByte('\n')
	}
	encoder := json.NewEncoder(data)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		l.Format = trailFormat
		l.Skill = name
		if err := encoder.Encode(l); err != nil {
			return nil, err
		}
	}
	if data.Len() > maxTrail {
		return nil, fmt.Errorf("%w: %s may have %d MiB", skills.ErrTooLarge, s.trailPath(name), maxTrail>>20)
	}
	return data.Bytes(), nil
}

// extendTrail adds all of the lines or none. The caller holds the lock, and has called beginTrail.
func (s *Store) extendTrail(name string, lines ...line) error {
	data, err := s.trailWith(name, lines)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(s.trailPath(name), data)
}

// beginTrail makes the folder and its settings for git, unless they are there.
func (s *Store) beginTrail() error {
	if err := refuseLink(s.trailDir()); err != nil {
		return err
	}
	if err := os.MkdirAll(s.trailDir(), 0o755); err != nil {
		return err
	}
	for name, settings := range gitSettings {
		path := filepath.Join(s.trailDir(), name)
		if exists(path) {
			continue
		}
		if err := atomicfile.WriteBytes(path, []byte(settings)); err != nil {
			return err
		}
	}
	return nil
}
