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
	places := []*url.URL{base.JoinPath(Prefix, indexFile), base.JoinPath("/.well-known/skills", indexFile)}
	if strings.HasSuffix(base.Path, "/"+indexFile) {
		places = []*url.URL{base}
	} else if strings.Contains(base.Path, "/.well-known/") {
		places = []*url.URL{base.JoinPath(indexFile)}
	}
	var first error
	for _, place := range places {
		var file struct {
			Schema string `json:"$schema"`
			Skills []json.RawMessage
		}
		data, final, err := download.Get(ctx, client, place.String(), nil)
		if unreachable := new(url.Error); errors.As(err, &unreachable) {
			return nil, err
		} else if err == nil { // many sites answer any path with a page
			err = jsonfile.Decode(data, &file)
		}
		switch {
		case err != nil || file.Skills == nil:
			first = cmp.Or(first, err, errors.New("it lists no skills"))
			continue
		case file.Schema != schema && file.Schema != "":
			return nil, fmt.Errorf("the index has the schema %q, which this release does not know", file.Schema)
		}
		x := &Index{url: final, client: client}
		taken := map[string]bool{}
		for i, raw := range file.Skills {
			var e Entry
			problem := "it is malformed"
			if json.Unmarshal(raw, &e) == nil {
				if file.Schema == "" {
					e.Type, e.URL, e.Digest = "", "", ""
				}
				problem = e.problem(file.Schema == "")
			}
			if problem == "" && taken[e.Name] {
				problem = "its name is there twice"
			}
			if problem != "" {
				x.Skipped = append(x.Skipped, fmt.Sprintf("entry %d, %.70q: %s", i+1, e.Name, problem))
				continue
			}
			x.Skills, taken[e.Name] = append(x.Skills, e), true
		}
		return x, nil
	}
	if errors.As(first, new(*download.Unauthorized)) { // the one cause that the caller can mend
		return nil, fmt.Errorf("%w: %w", ErrNoIndex, first)
	}
	return nil, fmt.Errorf("%w: %s", ErrNoIndex, first.Error())
}

var (
	digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	unsafePath = regexp.MustCompile(`[^ -~]|[\\?#\[\]]`)
)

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
	case e.URL == "" || !digestForm.MatchString(e.Digest):
		return "it has no URL, or no SHA-256 digest"
	}
	return ""
}

// Download returns the files of one of x.Skills, with SKILL.md at the top. It
// fails with [ErrDigest] unless they match the index. Version 0.1.0 has no digests.
func (x *Index) Download(ctx context.Context, e Entry) (fs.FS, error) {
	files, err := x.download(ctx, e)
	if err != nil {
		return nil, fmt.Errorf("download %s: %w", e.Name, err)
	}
	return files, nil
}

func (x *Index) download(ctx context.Context, e Entry) (fs.FS, error) {
	get := func(ref *url.URL) ([]byte, error) {
		to := x.url.ResolveReference(ref)
		data, _, err := download.Get(ctx, x.client, to.String(), nil)
		return data, err
	}
	tree := treefs.New()
	if e.Type == "" {
		total := 0
		for _, name := range e.Files {
			data, err := get(&url.URL{Path: e.Name + "/" + name})
			if total += len(data); total > bundle.MaxBytes {
				err = skills.ErrTooLarge
			}
			if err = cmp.Or(err, tree.AddData(name, data, false)); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		return tree, nil
	}
	ref, err := url.Parse(e.URL)
	if err != nil {
		return nil, download.ErrBadURL
	}
	data, err := get(ref)
	switch {
	case err != nil:
		return nil, err
	case publish.Digest(data) != e.Digest:
		return nil, ErrDigest
	case e.Type == typeMarkdown:
		return tree, tree.AddData(walk.FileName, data, false)
	}
	files, err := bundle.Read(data)
	if err == nil {
		if _, err = fs.Stat(files, walk.FileName); err != nil {
			err = errors.New("the archive has no SKILL.md at its top")
		}
	}
	return files, err
}
