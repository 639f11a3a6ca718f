package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/withhold"
)

// ConfigName is the file that [FindConfig] looks for.
const ConfigName = ".skills-lint.yaml"

// configNames has the other usual ending too, or a file so named would be ignored without a word.
var configNames = []string{ConfigName, ".skills-lint.yml"}

const maxConfig = 1 << 20

// levels are what a config file can make of a rule.
var levels = map[string]skills.Severity{
	"error": skills.SeverityError, "warning": skills.SeverityWarning, "note": skills.SeverityInfo, "off": "",
}

// A Config is a team's choice of rules, severities and paths. The zero value changes nothing.
//
// [Check] never reads one, so a skill's author has no say in a gate that is built on it.
type Config struct {
	path     string
	dir      string                     // that holds it, without links
	severity map[string]skills.Severity // by code; "" for off
	exclude  []string
}

// FindConfig reads the nearest [ConfigName] in dir or above it, as far as the top
// of a Git repository. The name may also end in .yml. Without one it returns the zero Config.
func FindConfig(dir string) (Config, error) {
	dir = realPath(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	for {
		for _, name := range configNames {
			candidate := filepath.Join(dir, name)
			if _, err := os.Lstat(candidate); err == nil {
				return ReadConfig(candidate)
			}
		}
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		if err == nil || filepath.Dir(dir) == dir {
			return Config{}, nil
		}
		dir = filepath.Dir(dir)
	}
}

// ReadConfig reads a config file. It fails, with the name, for an unknown key, rule or level.
func ReadConfig(name string) (Config, error) {
	source, err := readSettings(name, maxConfig)
	if err != nil {
		return Config{}, fmt.Errorf("lint: %w", err)
	}
	c := Config{path: name, dir: realPath(filepath.Dir(name)), severity: map[string]skills.Severity{}}
	if err := c.parse(source); err != nil {
		return Config{}, fmt.Errorf("lint: %s: %w", name, err)
	}
	return c, nil
}

func (c *Config) parse(source string) error {
	var written struct {
		Rules   map[string]string    `yaml:"rules"`
		Exclude []string             `yaml:"exclude"`
		Unknown map[string]yaml.Node `yaml:",inline"`
	}
	err := yaml.Unmarshal([]byte(source), &written)
	if wrongShape := new(yaml.TypeError); errors.As(err, &wrongShape) {
		return fmt.Errorf("write rules as CODE: LEVEL lines, and exclude as a list: %w", err)
	}
	if err != nil {
		return err
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(written.Unknown)) {
		problems = append(problems, fmt.Errorf("unknown key %q: use rules or exclude", key))
	}
	for _, code := range slices.Sorted(maps.Keys(written.Rules)) {
		if _, ok := rule(code); !ok {
			problems = append(problems, fmt.Errorf("there is no rule %q", code))
		}
		severity, ok := levels[strings.ToLower(written.Rules[code])]
		if !ok {
			problems = append(problems, fmt.Errorf("unknown level %q for %s: use error, warning, note or off", written.Rules[code], code))
		}
		c.severity[code] = severity
	}
	for _, pattern := range written.Exclude {
		problems = append(problems, c.addExclusion(pattern))
	}
	return errors.Join(problems...)
}

// windowsSeparator matches a backslash that escapes none of a pattern's marks.
var windowsSeparator = regexp.MustCompile(`\\[\pL\d._]`)

// addExclusion fails for a pattern that is malformed, or that would not mean what its writer meant.
func (c *Config) addExclusion(pattern string) error {
	clean := path.Clean(strings.TrimPrefix(pattern, "/"))
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("the pattern %s starts with !, but nothing can be included again: list only what to exclude", pattern)
	case windowsSeparator.MatchString(pattern):
		return fmt.Errorf("the pattern %s has a backslash: write / between folders, on every system", pattern)
	case clean == "." || !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%q is not a valid pattern", pattern)
	}
	c.exclude = append(c.exclude, clean)
	return nil
}

// Path returns the file that c was read from, or "".
func (c Config) Path() string { return c.path }

// Excludes reports whether a pattern of c matches an absolute path, or a folder above it.
func (c Config) Excludes(name string) bool {
	rel, err := filepath.Rel(c.dir, name)
	if err != nil {
		return false
	}
	for rel = filepath.ToSlash(rel); rel != "."; rel = path.Dir(rel) {
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, rel) }
		if slices.ContainsFunc(c.exclude, matches) {
			return true
		}
	}
	return false
}

// Apply returns the findings that c keeps, with the severities that it gives them.
func (c Config) Apply(findings []skills.Diagnostic) []skills.Diagnostic {
	var kept []skills.Diagnostic
	for _, d := range findings {
		if severity, ok := c.severity[d.Code]; ok {
			d.Severity = severity
		}
		if d.Severity != "" && !c.Excludes(d.Path) {
			kept = append(kept, d)
		}
	}
	return kept
}

// readSettings returns the text of a file that says what to do with findings.
func readSettings(name string, limit int64) (string, error) {
	target := realPath(name)
	rel, err := filepath.Rel(realPath(filepath.Dir(name)), target)
	if err != nil {
		rel = target // on another drive
	}
	if withhold.Credential(filepath.ToSlash(rel)) { // an error might quote it
		return "", fmt.Errorf("%s leads to a withheld file", name)
	}
	data, err := readFile(target, limit)
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return text.Decode(data), nil
}

// realPath returns name as findings have it: absolute, and without links if it exists.
func realPath(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}
