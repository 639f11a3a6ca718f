package wellknown

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/spec"
)

var (
	// ErrNoIndex is a site that publishes no skills at the address.
	ErrNoIndex = errors.New("no index of skills")
	// ErrDigest is a download that is not what its index says.
	ErrDigest = errors.New("the download does not match its digest")
)

// An Index is the skills that a site publishes.
type Index struct {
	Skills []Entry
	// Skipped says which entries cannot be used, and why.
	Skipped []string

	url    *url.URL
	client *http.Client
}

// Discover reads a site's index, of version 0.2.0 or else 0.1.0. address is the
// site, with any base path, or the index itself. client may be nil. A download
// may have 100 MiB, and only ctx limits its time.
func Discover(ctx context.Context, client *http.Client, address string) (*Index, error) {
	base, err := url.Parse(address)
	if err != nil {
		return nil, download.ErrBadURL
	}
	var first error
	for _, place := range indexPlaces(base) {
		data, final, err := download.Get(ctx, client, place.String(), nil)
		if errors.As(err, new(*url.Error)) { // the site cannot be reached
			return nil, err
		}
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		x, err := parseIndex(data, final, client)
		if !errors.As(err, new(notAnIndex)) {
			return x, err
		}
		first = cmp.Or(first, err)
	}
	if errors.As(first, new(*download.Unauthorized)) { // the one cause that the caller can mend
		return nil, fmt.Errorf("%w: %w", ErrNoIndex, first)
	}
	return nil, fmt.Errorf("%w: %s", ErrNoIndex, first.Error())
}

// indexPlaces returns where the index of the site at base may be, newest version first.
func indexPlaces(base *url.URL) []*url.URL {
	switch {
	case strings.HasSuffix(base.Path, "/"+indexFile):
		return []*url.URL{base}
	case strings.Contains(base.Path, "/.well-known/"):
		return []*url.URL{base.JoinPath(indexFile)}
	}
	return []*url.URL{base.JoinPath(Prefix, indexFile), base.JoinPath("/.well-known/skills", indexFile)}
}

// notAnIndex is something else where an index should be. Many sites answer any path with a page.
type notAnIndex struct{ error }

// parseIndex reads the index that was found at a URL.
func parseIndex(data []byte, at *url.URL, client *http.Client) (*Index, error) {
	var file struct {
		Schema string `json:"$schema"`
		Skills []json.RawMessage
	}
	if err := jsonfile.Decode(data, &file); err != nil {
		return nil, notAnIndex{err}
	}
	if file.Skills == nil {
		return nil, notAnIndex{errors.New("it lists no skills")}
	}
	old := file.Schema == ""
	if !old && file.Schema != schema {
		return nil, fmt.Errorf("the index has the schema %.200q, which this release does not know", file.Schema)
	}
	x := &Index{url: at, client: client}
	taken := map[string]bool{}
	for i, raw := range file.Skills {
		e, problem := parseEntry(raw, old)
		if problem == "" && taken[e.Name] {
			problem = "its name is there twice"
		}
		if problem != "" {
			x.Skipped = append(x.Skipped, fmt.Sprintf("entry %d, %.70q: %s", i+1, e.Name, problem))
			continue
		}
		x.Skills = append(x.Skills, e)
		taken[e.Name] = true
	}
	return x, nil
}

// parseEntry also returns why the entry cannot be used, or "". old is for version 0.1.0.
func parseEntry(raw json.RawMessage, old bool) (e Entry, problem string) {
	if json.Unmarshal(raw, &e) != nil {
		return e, "it is malformed"
	}
	if old {
		e = Entry{Name: e.Name, Description: e.Description, Files: e.Files}
	}
	return e, e.problem(old)
}

var unsafePath = regexp.MustCompile(`[^ -~]|[\\?#\[\]]`)

func (e Entry) problem(old bool) string {
	switch {
	case spec.Slug(e.Name) != e.Name:
		return "its name is not valid"
	case old && (!slices.Contains(e.Files, walk.FileName) || len(e.Files) > bundle.MaxFiles):
		return "its files lack SKILL.md, or are too many"
	case old && slices.ContainsFunc(e.Files, func(f string) bool { return !fs.ValidPath(f) || unsafePath.MatchString(f) }):
		return "the path of one of its files is not valid"
	case old:
	case e.Type != typeMarkdown && e.Type != typeArchive:
		return "its type is unknown"
	case e.URL == "" || !publish.IsDigest(e.Digest):
		return "it has no URL, or no SHA-256 digest"
	}
	return ""
}

// Download returns the files of one of x.Skills, with SKILL.md at the top. It
// fails with [ErrDigest] unless they match the index. Version 0.1.0 has no digests.
// With a [*bundle.NameError] it also returns the archive's other files.
func (x *Index) Download(ctx context.Context, e Entry) (fs.FS, error) {
	files, err := x.download(ctx, e)
	if err != nil {
		return files, fmt.Errorf("download %s: %w", e.Name, err)
	}
	return files, nil
}

func (x *Index) download(ctx context.Context, e Entry) (fs.FS, error) {
	if e.Type == "" {
		return x.downloadEach(ctx, e)
	}
	ref, err := url.Parse(e.URL)
	if err != nil {
		return nil, download.ErrBadURL
	}
	data, err := x.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if publish.Digest(data) != e.Digest {
		return nil, ErrDigest
	}
	if e.Type == typeMarkdown {
		tree := treefs.New()
		return tree, tree.AddData(walk.FileName, data, false)
	}
	files, err := bundle.Read(data)
	if files == nil {
		return nil, err
	}
	if _, missing := fs.Stat(files, walk.FileName); missing != nil {
		return nil, errors.Join(errors.New("the archive has no SKILL.md at its top"), err)
	}
	return files, err
}

// downloadEach gets a skill of version 0.1.0, which has a URL for each file.
func (x *Index) downloadEach(ctx context.Context, e Entry) (fs.FS, error) {
	tree := treefs.New()
	total := 0
	for _, name := range e.Files {
		data, err := x.get(ctx, &url.URL{Path: e.Name + "/" + name})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		total += len(data)
		if total > bundle.MaxBytes {
			return nil, fmt.Errorf("%s: %w", name, skills.ErrTooLarge)
		}
		if err := tree.AddData(name, data, false); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return tree, nil
}

func (x *Index) get(ctx context.Context, ref *url.URL) ([]byte, error) {
	data, _, err := download.Get(ctx, x.client, x.url.ResolveReference(ref).String(), nil)
	return data, err
}
