package scan

import (
	"regexp"
	"strings"
)

// A secretKind is one service's form of token.
type secretKind struct {
	prefix string
	rest   *regexp.Regexp // its first group is the random part
	what   string
	// ambiguous says that the prefix also turns up within words or encoded data.
	ambiguous bool
}

func after(pattern string) *regexp.Regexp { return regexp.MustCompile(`^` + pattern) }

const keyPrefix = "-----BEGIN "

var gitHubToken = after(`([A-Za-z0-9]{36})`)

var secretKinds = []secretKind{
	// The lines of a key may be quoted, escaped or commented out, and may follow headers.
	{keyPrefix, after(`[A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s"'+,>#]|\\+[nr]?|[\w-]+: .*)+([A-Za-z0-9+/]{40})`), "a private key", false},
	{"AKIA", after(`([A-Z0-9]{16})\b`), "an AWS access key", true},
	{"AIza", after(`([\w-]{35})(?:\W|$)`), "a Google API key", true},
	{"ghp_", gitHubToken, "a GitHub token", false},
	{"gho_", gitHubToken, "a GitHub token", false},
	{"ghu_", gitHubToken, "a GitHub token", false},
	{"ghs_", gitHubToken, "a GitHub token", false},
	{"ghr_", gitHubToken, "a GitHub token", false},
	{"github_pat_", after(`(\w{40,})`), "a GitHub token", false},
	{"glpat-", after(`([\w-]{20})`), "a GitLab token", false},
	{"sk-", after(`((?:ant|proj)-[\w-]{32,}|[A-Za-z0-9]{32,})`), "an API key", true},
	{"sk_live_", after(`([A-Za-z0-9]{20,})`), "a Stripe key", false},
	{"xox", after(`[abprs]-(\d+-[A-Za-z0-9-]{16,})`), "a Slack token", true},
	{"npm_", after(`([A-Za-z0-9]{36})`), "an npm token", true},
	{"hf_", after(`([A-Za-z]{34})`), "a Hugging Face token", true},
}

var secretPrefixes = func() *prefixSet {
	var prefixes []string
	for _, kind := range secretKinds {
		prefixes = append(prefixes, kind.prefix)
	}
	return newPrefixSet(prefixes)
}()

// tokenWindow is as much of a token as is needed to know it. A longer one matches by its start.
const tokenWindow = 128

// secretAt reports whether a secret of this kind starts at s[at].
func (kind secretKind) secretAt(s string, at int) bool {
	rest, ok := strings.CutPrefix(s[at:], kind.prefix)
	if !ok || kind.ambiguous && !startsWord(s, at) {
		return false
	}
	// Any amount of space may come before a key's first line. Stopping at the next
	// key means that no byte is read twice.
	if kind.prefix == keyPrefix {
		rest, _, _ = strings.Cut(rest, keyPrefix)
	} else {
		rest = rest[:min(len(rest), tokenWindow)]
	}
	groups := kind.rest.FindStringSubmatch(rest)
	return groups != nil && !isPlaceholder(groups[1])
}

func findSecrets(s string) []match {
	var matches []match
	for at, i := range secretPrefixes.all(s) {
		if secretKinds[i].secretAt(s, at) {
			matches = append(matches, match{at, "this looks like " + secretKinds[i].what})
		}
		if len(matches) == maxFindings {
			break
		}
	}
	return matches
}

// Redact returns a message with "…" in place of the random part of each token.
func Redact(message string) string {
	var redacted strings.Builder
	kept := 0
	for at, i := range secretPrefixes.all(message) {
		if at < kept || !secretKinds[i].secretAt(message, at) {
			continue
		}
		random := at + len(secretKinds[i].prefix)
		redacted.WriteString(message[kept:random] + "…")
		kept = random + len(tokenCharacters.FindString(message[random:]))
	}
	return redacted.String() + message[kept:]
}

var (
	tokenCharacters = after(`(?:[A-Z ]*PRIVATE KEY.*|[\w-]*)`)
	// No random token has these words, though one may well have "your" or 0000.
	placeholderWords = regexp.MustCompile(`example|placeholder|redacted|(?:^|[-_])your[-_]|your.*(?:key|token|secret)`)
	filler           = regexp.MustCompile(`xxxx|0000|12345678|abcdefgh`)
)

// isPlaceholder reports whether the random part of a token was made up for a
// manual: it says so, or at least half of it is runs such as xxxx and 1234.
func isPlaceholder(random string) bool {
	random = strings.ToLower(random)
	if placeholderWords.MatchString(random) {
		return true
	}
	if !filler.MatchString(random) {
		return false
	}
	const shortestRun = 4
	inRuns, start := 0, 0
	for i := 1; i <= len(random); i++ {
		if i < len(random) && random[i]-random[i-1] <= 1 {
			continue
		}
		if i-start >= shortestRun {
			inRuns += i - start
		}
		start = i
	}
	return 2*inRuns >= len(random)
}
