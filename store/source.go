package store

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills/internal/support/download"
)

// The kinds of source, as the lock file calls them. The skills CLI has no name for a download.
const (
	kindLocal     = "local"
	kindGit       = "git"
	kindGitHub    = "github"
	kindGitLab    = "gitlab"
	kindWellKnown = "well-known"
	kindDownload  = "url"
)

// A source is where skills come from.
type source struct {
	kind    string
	address string // an absolute path, or a URL, which may hold a password
	ref     string
	folder  string // within it
	skill   string // the one to take; "" for all
}

var (
	shorthand = regexp.MustCompile(`^(?:(github|gitlab):)?(\w[\w.-]*/\w[\w.-]*?)(?:\.git)?(?:/(.*))?$`)
	gitHubURL = regexp.MustCompile(`^https://(?:www\.)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|blob)/([^/]+)(?:/(.*))?)?/?$`)
	gitLabURL = regexp.MustCompile(`^(https://gitlab\.com/[\w./-]+?)(?:\.git)?/?$|^(https?://[^?]+?)/-/(?:tree|blob)/([^/]+)(?:/([^?]*))?`)
	gitURL    = regexp.MustCompile(`^(?:ssh|git|file)://|^[\w.-]+@[\w.-]+:|\.git(?:/|$)|/_git/`)
	selector  = regexp.MustCompile(`^(.*[^/]/[^/@]*|[^/@:]*)@([^/@#]+)$`)
	// A site with no path, whose @ would otherwise end a password.
	siteSelector = regexp.MustCompile(`^(https?://(?:[^/]*@)?(?:[^/@:]*\.[^/@:]*|localhost|\[[^/]*\]|[^/@:]+:\d+)(?::\d+)?)@([a-z0-9-]+)$`)
)

// parseSource reads a source as a person writes it.
func parseSource(s string) (src source, err error) {
	if _, err := os.Stat(s); err != nil { // a path that exists is taken whole
		if m := selector.FindStringSubmatch(s); m != nil && !strings.HasSuffix(m[2], ".git") && !isFileName(m[2]) {
			s, src.skill = m[1], m[2]
		} else if m := siteSelector.FindStringSubmatch(s); m != nil && m[2] != "localhost" {
			s, src.skill = m[1], m[2]
		}
	}
	if _, err := os.Stat(s); err == nil {
		src.kind = kindLocal
		if src.address, err = filepath.Abs(s); err == nil { // as the lock file's path is, for the one relative to it
			src.address, err = filepath.EvalSymlinks(src.address)
		}
		return src, err
	}
	if s, src.ref, _ = strings.Cut(s, "#"); src.skill == "" && src.ref != "" {
		if m := selector.FindStringSubmatch(s); m != nil {
			s, src.skill = m[1], m[2]
		}
	}
	if strings.HasPrefix(s, "github.com/") || strings.HasPrefix(s, "gitlab.com/") {
		s = "https://" + s
	}
	hub, lab, short := gitHubURL.FindStringSubmatch(s), gitLabURL.FindStringSubmatch(s), shorthand.FindStringSubmatch(s)
	switch {
	case hub != nil:
		src.kind, src.address, src.folder = kindGitHub, "https://github.com/"+hub[1]+".git", hub[3]
		src.ref = cmp.Or(src.ref, hub[2])
	case lab != nil && (lab[2] != "" || !isFileName(s)):
		src.kind, src.address, src.folder = kindGitLab, lab[1]+lab[2]+".git", lab[4]
		src.ref = cmp.Or(src.ref, lab[3])
	case short != nil && !isFileName(s):
		src.kind = cmp.Or(short[1], kindGitHub)
		if owner, _, _ := strings.Cut(short[2], "/"); src.kind == kindGitHub && strings.Contains(owner, ".") {
			return src, fmt.Errorf("%q does not exist here, and no owner on GitHub has a dot. For a site, start with https://", s)
		}
		src.address, src.folder = "https://"+src.kind+".com/"+short[2]+".git", strings.TrimPrefix(short[3], "/")
	case gitURL.MatchString(s):
		src.kind = kindGit
		src.address, src.folder = cutFolder(s)
	case strings.HasPrefix(s, "https://"), strings.HasPrefix(s, "http://"):
		src.kind, src.address, src.ref = kindWellKnown, s, ""
		if path, _, _ := strings.Cut(s, "?"); isFileName(path) {
			src.kind = kindDownload
		}
	default:
		return src, fmt.Errorf("%q is neither a file or folder that exists, a URL, nor owner/repo", s)
	}
	if src.isBadURL() {
		return src, download.ErrBadURL
	}
	return src, nil
}

// isBadURL reports whether the address is a URL in which a secret cannot be told from the rest.
func (src source) isBadURL() bool {
	_, err := url.Parse(src.address)
	return err != nil && strings.Contains(src.address, "://")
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
	start := strings.Index(s, "://") + len("://")
	if i := strings.Index(s[min(start+1, len(s)):], "//"); i >= 0 {
		return s[:start+1+i], s[start+3+i:]
	}
	return s, ""
}

// shown returns the address for a message.
func (src source) shown() string {
	if src.kind == kindLocal {
		return src.address
	}
	return download.Redact(src.address)
}

// public returns the address for the lock file.
func (src source) public() string {
	if src.kind == kindLocal {
		return src.address
	}
	return withoutSecrets(src.address)
}

// selectingKeys are the query parameters that say which file is meant, and that
// an update therefore needs. A secret may go by any other name.
var selectingKeys = []string{
	"v", "version", "ref", "ref_type", "at", "branch", "tag", "sha", "path", "file", "filename",
	"name", "skill", "slug", "id", "format", "raw", "dl", "download", "export", "inline",
}

// withoutSecrets returns a URL without its user, and with only the selectingKeys of its query.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil && u.RawQuery == "" {
		return address
	}
	if u.Scheme != "ssh" {
		u.User = nil
	} else if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	pairs := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		key, value, _ := strings.Cut(pair, "=")
		holdsMore := strings.ContainsAny(value, ";=")
		return holdsMore || !slices.Contains(selectingKeys, strings.ToLower(key))
	})
	u.RawQuery = strings.Join(pairs, "&")
	return u.String()
}

// entry returns the source as the lock file has it.
func (s *Store) entry(src source) entry {
	e := entry{Source: src.public(), SourceType: src.kind, Ref: src.ref}
	switch src.kind {
	case kindLocal:
		if rel, err := filepath.Rel(filepath.Dir(s.opts.LockFile), src.address); err == nil {
			if e.Source = filepath.ToSlash(rel); !strings.HasPrefix(e.Source+"/", "../") && rel != "." {
				e.Source = "./" + e.Source
			}
		}
	case kindGitHub:
		e.Source = strings.TrimSuffix(strings.TrimPrefix(e.Source, "https://github.com/"), ".git")
	case kindWellKnown:
		if u, err := url.Parse(e.Source); err == nil {
			e.Source, e.SourceURL = u.Hostname(), e.Source
		}
	default:
		e.SourceURL = e.Source
	}
	return e
}

// source returns where the lock file says that the skill called name came from.
func (s *Store) source(name string, e entry) (source, error) {
	src := source{kind: e.SourceType, address: e.SourceURL, ref: e.Ref, skill: name}
	if src.address == "" {
		src.address = e.Source
	}
	if e.SkillPath != "" {
		src.folder, src.skill = path.Dir(e.SkillPath), ""
	}
	switch e.SourceType {
	case kindLocal:
		if src.address = filepath.FromSlash(e.Source); !filepath.IsAbs(src.address) {
			src.address = filepath.Join(filepath.Dir(s.opts.LockFile), src.address)
		}
	case kindGitHub, kindGitLab:
		if !strings.Contains(src.address, ":") {
			src.address = "https://" + e.SourceType + ".com/" + src.address + ".git"
		}
	case kindGit, kindDownload, kindWellKnown:
	default:
		return src, fmt.Errorf("its sourceType in %s is %q, which cannot be fetched here", s.opts.LockFile, e.SourceType)
	}
	if src.isBadURL() {
		return src, download.ErrBadURL
	}
	return src, checkName(name)
}
