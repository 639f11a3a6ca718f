package fetch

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
	Local     = "local"
	Git       = "git"
	GitHub    = "github"
	GitLab    = "gitlab"
	WellKnown = "well-known"
	Download  = "url"
)

// A Source is where skills come from.
type Source struct {
	Kind    string
	Address string // an absolute path, or a URL, which may hold a password
	Ref     string
	Folder  string // within it
	Skill   string // the one to take; "" for all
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

// Parse reads a source as a person writes it.
func Parse(s string) (src Source, err error) {
	if _, err := os.Stat(s); err != nil { // a path that exists is taken whole
		if m := selector.FindStringSubmatch(s); m != nil && !strings.HasSuffix(m[2], ".git") && !isFileName(m[2]) {
			s, src.Skill = m[1], m[2]
		} else if m := siteSelector.FindStringSubmatch(s); m != nil && m[2] != "localhost" {
			s, src.Skill = m[1], m[2]
		}
	}
	if _, err := os.Stat(s); err == nil {
		src.Kind = Local
		if src.Address, err = filepath.Abs(s); err == nil { // as the lock file's path is, for the one relative to it
			src.Address, err = filepath.EvalSymlinks(src.Address)
		}
		return src, err
	}
	if s, src.Ref, _ = strings.Cut(s, "#"); src.Skill == "" && src.Ref != "" {
		if m := selector.FindStringSubmatch(s); m != nil {
			s, src.Skill = m[1], m[2]
		}
	}
	if strings.HasPrefix(s, "github.com/") || strings.HasPrefix(s, "gitlab.com/") {
		s = "https://" + s
	}
	hub, lab, short := gitHubURL.FindStringSubmatch(s), gitLabURL.FindStringSubmatch(s), shorthand.FindStringSubmatch(s)
	switch {
	case hub != nil:
		src.Kind, src.Address, src.Folder = GitHub, "https://github.com/"+hub[1]+".git", hub[3]
		src.Ref = cmp.Or(src.Ref, hub[2])
	case lab != nil && (lab[2] != "" || !isFileName(s)):
		src.Kind, src.Address, src.Folder = GitLab, lab[1]+lab[2]+".git", lab[4]
		src.Ref = cmp.Or(src.Ref, lab[3])
	case short != nil && !isFileName(s):
		src.Kind = cmp.Or(short[1], GitHub)
		if owner, _, _ := strings.Cut(short[2], "/"); src.Kind == GitHub && strings.Contains(owner, ".") {
			return src, fmt.Errorf("%q does not exist here, and no owner on GitHub has a dot. For a site, start with https://", s)
		}
		src.Address, src.Folder = "https://"+src.Kind+".com/"+short[2]+".git", strings.TrimPrefix(short[3], "/")
	case gitURL.MatchString(s):
		src.Kind = Git
		src.Address, src.Folder = cutFolder(s)
	case strings.HasPrefix(s, "https://"), strings.HasPrefix(s, "http://"):
		src.Kind, src.Address, src.Ref = WellKnown, s, ""
		if path, _, _ := strings.Cut(s, "?"); isFileName(path) {
			src.Kind = Download
		}
	default:
		return src, fmt.Errorf("%q is neither a file or folder that exists, a URL, nor owner/repo", s)
	}
	if src.IsBadURL() {
		return src, download.ErrBadURL
	}
	return src, nil
}

// IsBadURL reports whether the address is a URL in which a secret cannot be told from the rest.
func (src Source) IsBadURL() bool {
	_, err := url.Parse(src.Address)
	return err != nil && strings.Contains(src.Address, "://")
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

// Shown returns the address for a message.
func (src Source) Shown() string {
	if src.Kind == Local {
		return src.Address
	}
	return download.Redact(src.Address)
}

// Public returns the address for the lock file.
func (src Source) Public() string {
	if src.Kind == Local {
		return src.Address
	}
	return WithoutSecrets(src.Address)
}

// selectingKeys are the query parameters that say which file is meant, and that
// an update therefore needs. A secret may go by any other name.
var selectingKeys = []string{
	"v", "version", "ref", "ref_type", "at", "branch", "tag", "sha", "path", "file", "filename",
	"name", "skill", "slug", "id", "format", "raw", "dl", "download", "export", "inline",
}

// WithoutSecrets returns a URL without its user, and with only the selectingKeys of its query.
func WithoutSecrets(address string) string {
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
