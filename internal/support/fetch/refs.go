package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// The lengths of a commit's name.
const (
	shortestCommit = 7
	sha1Commit     = 40
	sha256Commit   = 64
)

var errNoBranch = errors.New("it has no branch")

// refs are the commits of a repository's refs, by full name.
type refs map[string]string

// listRefs asks a repository for its refs, once.
func (f *Fetcher) listRefs(ctx context.Context, src Source) (refs, error) {
	return f.refs.get(src.Address, func() (refs, error) {
		ctx, cancel := f.begin(ctx, src)
		defer cancel()
		dir, err := f.scratch()
		if err != nil {
			return nil, err
		}
		out, err := repository{dir: dir, remote: src.Address}.git(ctx, "ls-remote", "--", src.Address)
		if err != nil {
			return nil, err
		}
		listed := refs{}
		for line := range strings.Lines(out) {
			commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if isCommit(commit) { // an annotated tag is followed by its commit, as NAME^{}
				listed[strings.TrimSuffix(name, "^{}")] = commit
			}
		}
		return listed, nil
	})
}

// find returns the full name of ref, or "". It looks in git's order. The ref ""
// is HEAD, or the only branch where there is no HEAD, as in many bundles.
func (r refs) find(ref string) string {
	if ref == "" {
		branches := r.branches()
		if r["HEAD"] == "" && len(branches) == 1 {
			return "refs/heads/" + branches[0]
		}
		ref = "HEAD"
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} {
		if r[prefix+ref] != "" {
			return prefix + ref
		}
	}
	return ""
}

func (r refs) branches() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			names = append(names, branch)
		}
	}
	return names
}

// missing returns the error for a ref that find does not find.
func (r refs) missing(ref string) error {
	branches := text.Some(r.branches(), 20)
	switch {
	case len(r.branches()) == 0 && ref == "":
		return errNoBranch
	case ref == "":
		return fmt.Errorf("it has no default branch; add #BRANCH, with one of: %s", branches)
	}
	return fmt.Errorf("it has no branch or tag %q. Its branches are: %s", ref, branches)
}

// objectFormat returns the hash that the repository names its commits with.
func (r refs) objectFormat() string {
	for _, commit := range r {
		if len(commit) == sha256Commit {
			return "sha256"
		}
	}
	return "sha1"
}

// isCommit reports whether ref may be a commit's name, or the start of one.
func isCommit(ref string) bool {
	return len(ref) >= shortestCommit && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == ""
}

// isAt reports whether the ref of src leads to commit.
func (f *Fetcher) isAt(ctx context.Context, src Source, commit string) bool {
	if src.Ref == commit && len(commit) >= sha1Commit {
		return true
	}
	listed, err := f.listRefs(ctx, src)
	if err != nil {
		return false
	}
	if name := listed.find(src.Ref); name != "" {
		return listed[name] == commit
	}
	return isCommit(src.Ref) && strings.HasPrefix(commit, strings.ToLower(src.Ref))
}

// resolvePage splits the path of a folder's page, such as fix/AB-1/skills/tea,
// after the longest start of it that is a branch or a tag.
func (f *Fetcher) resolvePage(ctx context.Context, src Source) (Source, error) {
	listed, err := f.listRefs(ctx, src)
	if err != nil {
		return src, err
	}
	parts := strings.Split(src.page, "/")
	for n := len(parts); n > 0; n-- {
		if ref := strings.Join(parts[:n], "/"); listed.find(ref) != "" {
			return src.onPage(ref, strings.Join(parts[n:], "/")), nil
		}
	}
	return src, nil // the page is a commit's, or fetching says what is missing
}
