package download

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ForSite returns a copy of client for lasting use with one site. It honours
// Retry-After, and sends token, if any, to the site's origin alone. client may be nil.
func ForSite(client *http.Client, site *url.URL, token string) *http.Client {
	c := *cmp.Or(client, http.DefaultClient)
	next := cmp.Or(c.Transport, http.DefaultTransport)
	if token != "" {
		next = WithToken(next, site, token)
	}
	c.Transport = &sitePauses{next: next, notBefore: map[string]time.Time{}}
	return &c
}

// WithToken returns a transport that sends a bearer token to the site's origin alone.
func WithToken(next http.RoundTripper, site *url.URL, token string) http.RoundTripper {
	return bearer{next: next, origin: originOf(site), token: token}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// originOf returns a URL's scheme, host and port in one spelling.
func originOf(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), defaultPorts[u.Scheme])
}

// A bearer adds its token below the client, which therefore has no header to copy to where a redirect leads.
type bearer struct {
	next          http.RoundTripper
	origin, token string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.stayedHome(req) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(req)
}

// stayedHome reports whether req, and each that was redirected on the way to
// it, is for the token's origin. Another host must not choose what the token fetches.
func (b bearer) stayedHome(req *http.Request) bool {
	for req != nil && originOf(req.URL) == b.origin {
		if req.Response == nil {
			return true
		}
		req = req.Response.Request
	}
	return false
}
