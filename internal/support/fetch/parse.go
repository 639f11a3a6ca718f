package fetch

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/download"
)

// The ways to write a repository.
var (
	shorthand  = regexp.MustCompile(`^(?:(github|gitlab):)?(\w[\w.-]*/\w[\w.-]*?)(?:\.git)?(?:/(.*))?$`)
	gitHubURL  = regexp.MustCompile(`^https://(?:www\.)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|blob)/([^?]+))?/?(?:\?.*)?$`)
	gitLabURL  = regexp.MustCompile(`^(https://gitlab\.com/[\w./-]+?)(?:\.git)?/?$`)
	gitLabPage = regexp.MustCompile(`^(https?://[^?]+?)(?:\.git)?/-/(?:tree|blob)/([^?]+)`)
	gitURL     = regexp.MustCompile(`^(?:ssh|git|file|git\+ssh|ssh\+git)://|^[\w.-]+@(?:[\w.-]+|\[[^/]+\]):|\.git(?:/|$)|/_git/`)
	// host:path, as scp takes it. One letter would be a drive, and an @ may end a password.
	hostAndPath = regexp.MustCompile(`^(?:\w[\w.-]+|\[[^/]+\]):[^:@\\][^@\\]*$`)
	// What looks like that, and is a URL with a slip in it.
	mistypedURL = regexp.MustCompile(`^(?:https?|file|github|gitlab):|://|^[^/]*:\d+(?:/|$)`)
)

// The ways to end a source with @name. Each gives the source and the name.
var (
	// After a path, a plain word or a repository as scp takes it, where the @ cannot be that of a user.
	selector = regexp.MustCompile(`^(.*[^/]/[^/@]*|[^/@:]*|[^/]*:[^/@]*\.git|[\w.-]+@[\w.-]+:[^/@]*)@([^/@#]+)$`)
	// A site with no path, whose @ would otherwise end a password.
	siteSelector = regexp.MustCompile(`^(https?://(?:[^/]*@)?(?:[^/@:]*\.[^/@:]*|localhost|\[[^/]*\]|[^/@:]+:\d+)(?::\d+)?)@([a-z0-9,-]+)$`)
)

// Parse reads a source as a person writes it. [Fetcher.Resolve] settles what only its server knows.
//
// A source may end in #ref and @name, in either order. A file's name may hold
// those signs too, so each is cut off only while what remains is no path that exists.
func Parse(s string) (src Source, err error) {
	if !exists(s) {
		s, src.Skill = cutSkill(s)
	}
	if !exists(s) {
		s, src.fragment, _ = strings.Cut(s, "#")
		src.Ref = src.fragment
	}
	nameMayPrecedeRef := src.Skill == "" && src.Ref != ""
	if nameMayPrecedeRef && !exists(s) {
		s, src.Skill = cutSkill(s)
	}
	if exists(s) {
		return src.onDisk(s)
	}
	if repo, folder := cutFolder(filepath.ToSlash(s)); isRepository(repo) {
		src.Folder = folder
		return src.onDisk(repo)
	}
	src, err = src.onServer(s)
	if err != nil {
		return src, err
	}
	if src.IsBadURL() {
		return src, download.ErrBadURL
	}
	return src, nil
}

// cutSkill splits off the @name at the end of s.
func cutSkill(s string) (rest, skill string) {
	if m := selector.FindStringSubmatch(filepath.ToSlash(s)); m != nil {
		name := m[2]
		endsAddress := strings.HasSuffix(name, ".git") || isFileName(name) // as in tea@1.2.zip
		if !endsAddress {
			return s[:len(m[1])], name
		}
	}
	if m := siteSelector.FindStringSubmatch(s); m != nil && m[2] != "localhost" {
		return m[1], m[2]
	}
	return s, ""
}

// onDisk completes src with a path that exists. A working folder is taken as it is, unless a ref is asked for.
func (src Source) onDisk(name string) (Source, error) {
	src.Kind = Local
	if src.Ref != "" || isRepository(name) {
		src.Kind = Git
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return src, err
	}
	src.Address, err = filepath.EvalSymlinks(name) // as the lock file's path is, for the one relative to it
	return src, err
}

// onServer completes src with a URL, or what stands for one.
func (src Source) onServer(s string) (Source, error) {
	if strings.HasPrefix(s, "github.com/") || strings.HasPrefix(s, "gitlab.com/") {
		s = "https://" + s
	}
	if m := gitHubURL.FindStringSubmatch(s); m != nil {
		return src.hosted(GitHub, "https://github.com/"+m[1], m[2]), nil
	}
	if m := gitLabPage.FindStringSubmatch(s); m != nil {
		return src.hosted(GitLab, m[1], m[2]), nil
	}
	if m := gitLabURL.FindStringSubmatch(s); m != nil && !isFileName(s) {
		return src.hosted(GitLab, m[1], ""), nil
	}
	if m := shorthand.FindStringSubmatch(s); m != nil && !isFileName(s) {
		kind := cmp.Or(m[1], GitHub)
		if owner, _, _ := strings.Cut(m[2], "/"); kind == GitHub && strings.Contains(owner, ".") {
			return src, fmt.Errorf("%q does not exist here, and no owner on GitHub has a dot. For a site, start with https://", s)
		}
		src.Folder = strings.TrimPrefix(m[3], "/")
		return src.hosted(kind, "https://"+kind+".com/"+m[2], ""), nil
	}
	isSCP := hostAndPath.MatchString(s) && !mistypedURL.MatchString(s)
	if isSCP || gitURL.MatchString(s) {
		src.Kind = Git
		src.Address, src.Folder = cutFolder(s)
		return src, nil
	}
	if !strings.HasPrefix(s, "https://") && !strings.HasPrefix(s, "http://") {
		return src, fmt.Errorf("%q is neither a file or folder that exists, a URL, nor owner/repo", s)
	}
	src.Kind = WellKnown
	if path, _, _ := strings.Cut(s, "?"); isFileName(path) {
		src.Kind = Download
	}
	src.Address = s
	src.Ref = ""
	return src, nil
}

// hosted completes src with a repository on GitHub or GitLab. page is what follows /tree/ or /blob/ in its URL.
func (src Source) hosted(kind, repo, page string) Source {
	src.Kind = kind
	src.Address = repo + ".git"
	if page == "" {
		return src
	}
	if plain, err := url.PathUnescape(page); err == nil {
		page = plain
	}
	if walk.IsSkillFile(path.Base(page)) {
		page = path.Dir(page)
	}
	page = strings.TrimSuffix(page, "/")
	ref, folder, inDoubt := strings.Cut(page, "/")
	if inDoubt {
		src.page = page
	}
	return src.onPage(ref, folder)
}

// onPage sets the ref and the folder that a page shows. A #ref wins.
func (src Source) onPage(ref, folder string) Source {
	src.Ref = cmp.Or(src.fragment, ref)
	src.Folder = folder
	return src
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// isRepository reports whether name is a bare repository or a git bundle, whose files only git can read.
func isRepository(name string) bool {
	info, err := os.Stat(name)
	if err != nil {
		return false
	}
	if !info.Mode().IsRegular() {
		has := func(entry string) bool { return exists(filepath.Join(name, entry)) }
		return has("HEAD") && has("objects") && has("refs")
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const v2, v3 = "# v2 git bundle\n", "# v3 git bundle\n"
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(v2)))) // fetching reports a file that cannot be read
	return string(start) == v2 || string(start) == v3
}

func isFileName(s string) bool {
	switch strings.ToLower(path.Ext(s)) {
	case ".zip", ".skill", ".gz", ".tgz", ".md":
		return true
	}
	return false
}

// cutFolder splits a git URL from the folder that follows its .git or a double slash.
func cutFolder(s string) (address, folder string) {
	if address, folder, ok := strings.Cut(s, ".git/"); ok {
		return address + ".git", strings.TrimPrefix(folder, "/")
	}
	// The slashes of a scheme do not count, nor the third of file:///.
	start := min(strings.Index(s, "://")+len(":///"), len(s))
	before, folder, _ := strings.Cut(s[start:], "//")
	return s[:start] + before, folder
}
