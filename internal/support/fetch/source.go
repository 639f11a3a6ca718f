package fetch

import (
	"net/url"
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
	Digest  string // the version of a site's skill to take, if the site still has it

	// What Parse leaves for Resolve.
	fragment string // what followed #
	page     string // the ref and the folder of a page's URL, joined by a slash
}

// IsBadURL reports whether the address is a URL in which a secret cannot be told from the rest.
func (src Source) IsBadURL() bool {
	_, err := url.Parse(src.Address)
	return err != nil && strings.Contains(src.Address, "://")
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
	if err != nil {
		return address
	}
	if u.User == nil && u.RawQuery == "" {
		return address
	}
	if u.Scheme == "ssh" && u.User != nil {
		u.User = url.User(u.User.Username()) // the account, such as git, is no secret
	} else {
		u.User = nil
	}
	pairs := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		key, value, _ := strings.Cut(pair, "=")
		holdsMore := strings.ContainsAny(value, ";=")
		return holdsMore || !slices.Contains(selectingKeys, strings.ToLower(key))
	})
	u.RawQuery = strings.Join(pairs, "&")
	return u.String()
}
