package permit

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// plainHost is a host that every client reads alike.
var plainHost = regexp.MustCompile(`^[a-z0-9._:-]+$`)

// decideURL applies rules such as WebFetch(domain:*.example.com).
func decideURL(input string, grants patterns, denials []string) Verdict {
	address, err := url.Parse(strings.TrimSpace(input))
	if err != nil {
		return unreadable(grants, denials)
	}
	host := foldHost(address.Hostname())
	covers := func(pattern string) bool {
		domain, isDomain := strings.CutPrefix(pattern, "domain:")
		if !isDomain {
			return pattern == input
		}
		return matches(hostExpr(foldHost(domain)), host)
	}
	// An author who leaves out "domain:" has still said what to keep away from.
	isDenied := func(pattern string) bool {
		asAddress := matches("(?i)"+wildcards(pattern), strings.TrimSpace(input))
		asHost := covers("domain:" + pattern)
		return covers(pattern) || asAddress || asHost
	}
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	switch {
	case slices.ContainsFunc(denials, isDenied):
		return Deny
	case !isWeb || !plainHost.MatchString(host):
		return unreadable(grants, denials)
	case grants.wholeTool || slices.ContainsFunc(grants.list, covers):
		return Allow
	}
	return Ask
}

func foldHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")
}

// hostExpr lets only a leading * span dots, so that example.* is not example.evil.test.
func hostExpr(domain string) string {
	if domain == "*" {
		return ".*"
	}
	rest, isBelow := strings.CutPrefix(domain, "*.")
	expr := strings.ReplaceAll(regexp.QuoteMeta(rest), `\*`, `[^.]*`)
	if isBelow {
		return `.+\.` + expr
	}
	return expr
}
