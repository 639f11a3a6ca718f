package wellknown

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/publish"
)

// An artifact's URL follows from its skill's name, its digest and its type. So an
// export needs no list of the earlier versions that it keeps, and nor does a client.

// artifactShape matches the URL of every artifact.
const artifactShape = "*/????????????????/*"

// versionFolder returns the folder of the artifact with this digest.
func versionFolder(name, digest string) string {
	return path.Join(name, strings.TrimPrefix(digest, "sha256:")[:16])
}

// DownloadVersion is [Index.Download] for the version of e that has the given digest.
// An earlier one is there only if [Export] wrote the site, and has not pruned it.
func (x *Index) DownloadVersion(ctx context.Context, e Entry, digest string) (fs.FS, error) {
	if digest == e.Digest {
		return x.Download(ctx, e)
	}
	if !publish.IsDigest(digest) {
		return nil, fmt.Errorf("download %s: %w: %.80q is no SHA-256 digest", e.Name, skills.ErrNotFound, digest)
	}
	// The skill may have had the other type then.
	folder := versionFolder(e.Name, digest)
	var errs []error
	for _, earlier := range []Entry{
		{Name: e.Name, Digest: digest, Type: typeArchive, URL: path.Join(folder, e.Name+archiveSuffix)},
		{Name: e.Name, Digest: digest, Type: typeMarkdown, URL: path.Join(folder, walk.FileName)},
	} {
		files, err := x.Download(ctx, earlier)
		if err == nil {
			return files, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

// removeStale removes every version of the skills that after lacks, and with
// prune the earlier versions of the rest. Other files on the site are left alone.
func removeStale(dir string, before, after []Entry, prune bool) error {
	current := map[string]bool{}
	published := map[string]bool{}
	for _, e := range after {
		current[e.URL] = true
		published[e.Name] = true
	}
	indexed := map[string]bool{}
	for _, e := range before {
		indexed[e.URL] = true
	}
	urls, err := fs.Glob(os.DirFS(dir), artifactShape)
	errs := []error{err}
	for _, url := range urls {
		name, _, _ := strings.Cut(url, "/")
		if current[url] || published[name] && !prune {
			continue
		}
		file := filepath.Join(dir, url)
		if !indexed[url] && !isArtifact(file, name, url) {
			continue
		}
		errs = append(errs, os.Remove(file))
		// These go only if they are empty.
		_ = os.Remove(filepath.Dir(file))
		_ = os.Remove(filepath.Dir(filepath.Dir(file)))
	}
	return errors.Join(errs...)
}

// isArtifact reports whether a file lies in the folder that is named for its own digest.
func isArtifact(file, name, url string) bool {
	data, err := os.ReadFile(file)
	return err == nil && path.Dir(url) == versionFolder(name, publish.Digest(data))
}
