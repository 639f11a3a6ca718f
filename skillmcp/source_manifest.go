package skillmcp

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/source"
)

// A manifest is what a server's entry says of one skill. It does not change once it is in a listing.
type manifest struct {
	uri      string // of its SKILL.md
	key      string // "" if its URI gives none
	revision string
	fault    error // why the entry is invalid

	frontmatter map[string]any
	files       map[string]remoteFile // by path
	dynamic     bool                  // it names no files and no digests
	sidecar     []byte                // nil unless fetched
}

type remoteFile struct {
	uri    string
	digest string // "" in a dynamic skill
	size   int64
}

func revisionOf(entry []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(entry)) }

func newManifest(entry json.RawMessage) *manifest {
	m := &manifest{revision: revisionOf(entry)}
	m.fault = m.parse(entry)
	return m
}

func (m *manifest) parse(entry json.RawMessage) error {
	var wire struct {
		URI         string          `json:"uri"`
		Frontmatter json.RawMessage `json:"frontmatter"`
		Resources   json.RawMessage `json:"resources"`
	}
	if json.Unmarshal(entry, &wire) != nil || wire.URI == "" {
		return errors.New("it has no URI")
	}
	if len(wire.URI) > maxURI {
		return fmt.Errorf("its URI is over %d bytes", maxURI)
	}
	m.uri = wire.URI
	folder, ok := strings.CutSuffix(m.uri, "/"+source.SkillFile)
	if !ok {
		return fmt.Errorf("its URI %q does not end in /%s", m.uri, source.SkillFile)
	}
	m.key = keyOf(folder)
	if json.Unmarshal(wire.Frontmatter, &m.frontmatter) != nil || m.frontmatter == nil {
		return errors.New("its frontmatter is not an object")
	}
	if string(wire.Resources) == `"dynamic"` {
		m.dynamic = true
		m.files = map[string]remoteFile{source.SkillFile: {uri: m.uri}}
		return nil
	}
	return m.parseFiles(wire.Resources)
}

func (m *manifest) parseFiles(resources json.RawMessage) error {
	var wire []struct {
		URI    string `json:"uri"`
		Digest string `json:"digest"`
		Size   *int64 `json:"size"`
	}
	if json.Unmarshal(resources, &wire) != nil {
		return errors.New(`its resources are neither a list of files nor "dynamic"`)
	}
	m.files = make(map[string]remoteFile, len(wire))
	for _, f := range wire {
		name, ok := m.pathOf(f.URI)
		_, isRepeated := m.files[name]
		switch {
		case !ok:
			return fmt.Errorf("%q is not a file in its folder", f.URI)
		case isRepeated:
			return fmt.Errorf("%q is listed twice", f.URI)
		case !publish.IsDigest(f.Digest):
			return fmt.Errorf("%q has no SHA-256 digest", f.URI)
		case f.Size == nil || *f.Size < 0:
			return fmt.Errorf("%q has no size", f.URI)
		}
		m.files[name] = remoteFile{uri: f.URI, digest: f.Digest, size: *f.Size}
	}
	if _, ok := m.files[source.SkillFile]; !ok {
		return fmt.Errorf("its resources lack its %s", source.SkillFile)
	}
	for name := range m.files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := m.files[dir]; isFile {
				return errFileAndFolder
			}
		}
	}
	return nil
}

var errFileAndFolder = errors.New("a path is both a file and a folder")

// folder returns the URI of the skill's folder.
func (m *manifest) folder() string { return strings.TrimSuffix(m.uri, "/"+source.SkillFile) }

// pathOf returns the path of a URI within the skill, if it is in there.
func (m *manifest) pathOf(uri string) (name string, ok bool) {
	const maxDepth = 64
	rest, ok := strings.CutPrefix(uri, m.folder()+"/")
	if !ok || len(uri) > maxURI || strings.Count(rest, "/") >= maxDepth {
		return "", false
	}
	segments := strings.Split(rest, "/")
	for i, segment := range segments {
		segments[i] = unescape(segment)
		if !isFileName(segments[i]) {
			return "", false
		}
	}
	return strings.Join(segments, "/"), true
}

// keyOf returns the key of a skill's folder: its path for skill://, and with any other scheme as a
// first segment. A segment that could not be a folder's name is escaped, so it stays text.
func keyOf(folder string) string {
	rest, isPlain := strings.CutPrefix(folder, scheme)
	if !isPlain {
		rest = strings.Replace(folder, "://", ":/", 1)
	}
	segments := strings.Split(rest, "/")
	for i, segment := range segments {
		name := unescape(segment)
		if !isFileName(name) {
			name = "%" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
		}
		segments[i] = name
	}
	return strings.Join(segments, "/")
}

// unescape decodes a segment of a URI. One with a bare % is taken as it is.
func unescape(segment string) string {
	if name, err := url.PathUnescape(segment); err == nil {
		return name
	}
	return segment
}

func isFileName(name string) bool {
	if name == "" || name == "." || name == ".." {
		return false
	}
	return utf8.ValidString(name) && !strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (m *manifest) lacksSidecar() bool {
	_, listed := m.files[source.SidecarFile]
	return m.fault == nil && listed && m.sidecar == nil
}

func (m *manifest) item(key string) source.Item {
	item := source.Item{Key: key, Revision: m.revision}
	if !m.lacksSidecar() {
		item.Head = m.head()
		item.Sidecar = m.sidecar
	}
	return item
}

// head writes the frontmatter as a header, with the name and description first.
func (m *manifest) head() []byte {
	first := []string{"name", "description"}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(m.frontmatter)), func(key string) bool { return slices.Contains(first, key) })
	head := []byte("---\n")
	for _, key := range append(first, others...) {
		if value, ok := m.frontmatter[key]; ok {
			head = append(head, header.Set(key, value).Source...)
		}
	}
	return append(head, "---\n"...)
}

// errMismatch marks a file that is not what its entry says. Either the entry is stale, or the server lies.
var errMismatch = errors.New("does not match the server's entry")

// check says how the bytes of a file differ from the entry.
func (m *manifest) check(name string, data []byte) error {
	file := m.files[name]
	if !m.dynamic {
		if int64(len(data)) != file.size {
			return fmt.Errorf("the size of %q %w", file.uri, errMismatch)
		}
		if publish.Digest(data) != file.digest {
			return fmt.Errorf("the digest of %q %w", file.uri, errMismatch)
		}
	}
	if name == source.SkillFile && !m.hasFrontmatterOf(data) {
		return fmt.Errorf("the frontmatter of %q %w", file.uri, errMismatch)
	}
	return nil
}

func (m *manifest) hasFrontmatterOf(markdown []byte) bool {
	text := string(bytes.TrimPrefix(markdown, []byte("\ufeff")))
	h := header.Parse(text)
	fields, err := h.Frontmatter(text)
	if err != nil {
		return false
	}
	// Of a key that is there twice, the entry could show one value and a registry use the other.
	mapping, err := h.Mapping(text)
	if err != nil || len(mapping.Content) != 2*len(fields) {
		return false
	}
	// JSON has one kind of number, so the two are compared as JSON.
	encoded, err := json.Marshal(fields)
	if err != nil {
		return false
	}
	var got map[string]any
	return json.Unmarshal(encoded, &got) == nil && reflect.DeepEqual(got, m.frontmatter)
}
