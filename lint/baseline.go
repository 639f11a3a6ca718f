package lint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/atomicfile"
)

const (
	baselineVersion = 1
	maxBaseline     = 64 << 20
)

// A Baseline is the findings that a team knows of, so that only new ones fail its checks.
// It knows a finding by its rule, its message and its path from the baseline's
// folder, so lines may move, and so may the checkout.
type Baseline struct {
	dir    string
	counts map[identity]int
}

type identity struct {
	Path    string `json:"path"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

type baselineEntry struct {
	identity
	Count int `json:"count"`
}

type baselineFile struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// WriteBaseline records the errors and warnings among findings in a file, in a stable order.
// It replaces an earlier baseline, and fails for a file that holds anything else.
func WriteBaseline(name string, findings []skills.Diagnostic) error {
	if err := checkReplaceable(name); err != nil {
		return fmt.Errorf("lint: %w", err)
	}
	b := Baseline{dir: realPath(filepath.Dir(name))}
	out := baselineFile{Version: baselineVersion, Findings: []baselineEntry{}}
	for id, count := range b.count(findings) {
		out.Findings = append(out.Findings, baselineEntry{id, count})
	}
	slices.SortFunc(out.Findings, func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	data, err := json.MarshalIndent(out, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(name, append(data, '\n'))
}

// checkReplaceable fails if writing a baseline to name would destroy something else.
// It does not parse the file, since writing it again is how a merge conflict is settled.
func checkReplaceable(name string) error {
	old, err := readSettings(name, maxBaseline)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(old) == "" || baselineStart.MatchString(old) {
		return nil
	}
	return fmt.Errorf("%s exists and is not a baseline: name another file, or remove it", name)
}

var baselineStart = regexp.MustCompile(`^\s*\{\s*("version":\s*\d+,\s*)?"findings"`)

// ReadBaseline reads what [WriteBaseline] wrote. It fails for another version of the format.
func ReadBaseline(name string) (Baseline, error) {
	source, err := readSettings(name, maxBaseline)
	if err != nil {
		return Baseline{}, fmt.Errorf("lint: %w", err)
	}
	var in baselineFile
	if err := json.Unmarshal([]byte(source), &in); err != nil {
		return Baseline{}, fmt.Errorf("lint: %s is not a baseline: %w", name, err)
	}
	if in.Version != baselineVersion {
		return Baseline{}, fmt.Errorf("lint: %s has format version %d, and this release reads version %d", name, in.Version, baselineVersion)
	}
	b := Baseline{dir: realPath(filepath.Dir(name)), counts: map[identity]int{}}
	for _, entry := range in.Findings {
		b.counts[entry.identity] += entry.Count
	}
	return b, nil
}

// Apply returns the findings that b does not know. Where a file has more of one
// finding than b recorded, it returns them all, since any may be the new one.
func (b Baseline) Apply(findings []skills.Diagnostic) []skills.Diagnostic {
	now := b.count(findings)
	return slices.DeleteFunc(slices.Clone(findings), func(d skills.Diagnostic) bool {
		id := b.identify(d)
		return d.Severity != skills.SeverityInfo && now[id] <= b.counts[id]
	})
}

func (b Baseline) count(findings []skills.Diagnostic) map[identity]int {
	counts := map[identity]int{}
	for _, d := range findings {
		if d.Severity != skills.SeverityInfo {
			counts[b.identify(d)]++
		}
	}
	return counts
}

// measure matches a line number or a size in a message, but no digits of a file's name.
var measure = regexp.MustCompile(`([ :])\d[\d,]*([ %:;)]|$)`)

func (b Baseline) identify(d skills.Diagnostic) identity {
	rel, err := filepath.Rel(b.dir, d.Path)
	if err != nil {
		rel = d.Path // on another drive
	}
	rel = filepath.ToSlash(rel)

	// A message may name another file of the checkout, by its absolute path.
	checkout := b.dir
	for rest := rel; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
		checkout = filepath.Dir(checkout)
	}
	message := strings.ReplaceAll(d.Message, checkout+string(filepath.Separator), "")
	message = strings.ReplaceAll(message, `\`, "/")
	return identity{Path: rel, Code: d.Code, Message: measure.ReplaceAllString(message, "${1}N${2}")}
}
