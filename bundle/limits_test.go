package bundle_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
)

// zipOf returns a zip of members with these headers and no content.
func zipOf(headers ...*zip.FileHeader) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, h := range headers {
		Must(w.CreateRaw(h))
	}
	Must(0, w.Close())
	return archive.String()
}

func named(names ...string) (headers []*zip.FileHeader) {
	for _, name := range names {
		headers = append(headers, &zip.FileHeader{Name: name})
	}
	return headers
}

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func TestReadHasLimits(t *testing.T) {
	for name, c := range map[string]struct {
		names []string
		want  error
	}{
		"the longest path": {[]string{strings.Repeat("a", 1024)}, nil},
		"a longer path":    {[]string{strings.Repeat("a", 1025)}, skills.ErrTooLarge},
		"the deepest path": {[]string{strings.Repeat("a/", 32) + "a"}, nil},
		"a deeper path":    {[]string{strings.Repeat("a/", 33) + "a"}, skills.ErrTooLarge},
		"the most files":   {numbered("%d", bundle.MaxFiles), nil},
		"those in folders": {numbered("%d/a", bundle.MaxFiles), nil},
		"too many folders": {numbered("%d/a/b/c/d", bundle.MaxFiles/2), skills.ErrTooLarge},
		"one more file":    {numbered("%d", bundle.MaxFiles+1), skills.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := bundle.Read([]byte(zipOf(named(c.names...)...))); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestReadLeavesOutWhatOtherToolsAdd(t *testing.T) {
	var byGit bytes.Buffer
	gz := gzip.NewWriter(&byGit)
	w := tar.NewWriter(gz)
	OK(t, w.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "abc"}}))
	OK(t, w.WriteHeader(&tar.Header{Name: "kite/", Typeflag: tar.TypeDir}))
	OK(t, w.WriteHeader(&tar.Header{Name: "kite/SKILL.md"}))
	OK(t, errors.Join(w.Close(), gz.Close()))
	for tool, archive := range map[string]string{
		"git":   byGit.String(),
		"macOS": zipOf(named("kite/", "kite/SKILL.md", "kite/._SKILL.md", "__MACOSX/kite/x")...),
	} {
		t.Run(tool, func(t *testing.T) {
			files := Must(bundle.Read([]byte(archive)))
			Equal(t, Must(fs.Glob(files, "*")), []string{"kite"})
			Equal(t, Must(fs.Glob(files, "kite/*")), []string{"kite/SKILL.md"})
		})
	}
}

func TestASkillOverTheLimitIsRefusedUnread(t *testing.T) {
	s, dir := open(t, Files{"kite/SKILL.md": Skill("kite"), "kite/film": ""})
	OK(t, os.Truncate(dir+"/kite/film", bundle.MaxBytes+1))
	_, err := bundle.New(s, bundle.Options{Target: bundle.OpenAIAPI})
	Equal(t, errors.Is(err, skills.ErrTooLarge), true)
}

func TestAnArchiveKeepsToItsTargetsLimit(t *testing.T) {
	noise := make([]byte, 17e6) // three of these do not fit in 50 MB
	Must(rand.NewChaCha8([32]byte{}).Read(noise))
	content := string(noise)
	s, _ := open(t, Files{"kite/SKILL.md": Skill("kite"), "kite/a": content, "kite/b": content, "kite/c": content})
	err := Must(bundle.New(s, bundle.Options{Target: bundle.OpenAIAPI})).Write(io.Discard, bundle.ArchiveOptions{})
	Contains(t, fmt.Sprint(err), "over the target's limit")
}

// overlapping returns a zip whose members can each be read, but claim more bytes together than it has.
func overlapping() string {
	const deflatedNothing = "\x03\x00"
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, name := range []string{"a", "b"} {
		member := Must(w.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, CompressedSize64: 150}))
		Must(io.WriteString(member, deflatedNothing))
	}
	Must(0, w.Close())
	return archive.String()
}

func TestAnArchiveThatCannotBeScannedWholeIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ archive, want string }{
		"an unknown method":  {zipOf(&zip.FileHeader{Name: "a", Method: 93}), "a method that cannot be read"},
		"members that share": {overlapping(), "damaged archive"},
		"too many members":   {zipOf(named(numbered("%d", 100_001)...)...), "over 100000 members"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/data": c.archive})
			catalog, diagnostics := bundle.Catalog(r)
			Equal(t, Must(fs.Glob(catalog, "*")), nil)
			Equal(t, diagnostics[0].Code, "not-scanned")
			Contains(t, diagnostics[0].Message, c.want)
		})
	}
}
