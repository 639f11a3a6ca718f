package withhold

import (
	"path"
	"slices"
	"strings"
)

// A copy of a secret is a secret, and so is its variant for another account or
// stage. Their names are the original's with marks added. A mark is a number, a
// date or one of markWords. There are three rules:
//
//   - Marks at the end of a name do not count, nor does "Copy of" at its start:
//     server.key.1, .npmrc.2024-01-01.
//   - A listed name may have marks or ownerWords on either side of its stem:
//     token 2.json, credentials - Copy.json, gmail_token.json.
//   - A listed name may have any label before its ending, after a dot or in
//     brackets, unless that says it is a sample or a schema: secrets.eu.yaml.
//
// Any other word makes another name (token-list.json), and so does any other
// ending (secrets.py).

var markWords = setOf(
	// What editors, file managers and people call a copy.
	"bak", "bk", "bkp", "backup", "old", "new", "orig", "original", "save", "swp", "swo", "tmp",
	"copy", "conflicted", "copia", "cópia", "copie", "kopie", "копия", "副本", "コピー",
	// Stages.
	"local", "dev", "development", "staging", "prod", "production",
)

// ownerWords say whose secret a file holds. They count beside a listed name's stem
// as marks do: gmail_token.json. Not any word will do, since design-token.json is no secret.
var ownerWords = setOf(
	"my", "user", "admin", "account", "work", "personal", "private", "service", "client", "bot", "app",
	"auth", "oauth", "oauth2", "access", "refresh", "bearer", "session", "login", "api", "db", "database", "smtp",
	"google", "gmail", "drive", "gdrive", "calendar", "gcal", "sheets", "gsheets", "youtube", "firebase", "gcp", "aws", "azure",
	"microsoft", "ms", "graph", "outlook", "github", "gitlab", "slack", "discord", "telegram", "notion", "jira", "dropbox",
	"twitter", "linkedin", "facebook", "instagram", "reddit", "spotify", "strava", "zoom", "stripe", "openai", "anthropic",
)

// original returns, in lower case, the name of the file that name is a copy or
// another spelling of. Windows ignores a stream's name, and final dots and spaces.
func original(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), ":")
	name = strings.TrimLeft(name, "#")
	for strings.HasPrefix(name, "copy of ") {
		name = strings.TrimPrefix(name, "copy of ")
	}
	for {
		name = strings.TrimRightFunc(name, separatesMarks)
		last := strings.LastIndexFunc(name, separatesMarks)
		if last <= 0 || !isMark(name[last+1:]) {
			return name
		}
		name = name[:last]
	}
}

// isVariantOfAny reports whether name is one of listed, perhaps with marks or a label.
func isVariantOfAny(name string, listed []string) bool {
	return slices.ContainsFunc(listed, func(known string) bool { return isVariant(name, known) })
}

func isVariant(name, known string) bool {
	ending := path.Ext(known)
	stem, sameEnding := strings.CutSuffix(name, ending)
	if !sameEnding || path.Ext(name) != ending {
		return false
	}
	before, after, found := strings.Cut(stem, strings.TrimSuffix(known, ending))
	if !found {
		return false
	}
	if at := strings.IndexAny(after, ".("); at >= 0 {
		if describesSecrets(after[at:]) {
			return false
		}
		after = after[:at]
	}
	return onlyMarks(before) && onlyMarks(after)
}

// describesSecrets reports whether a label says that the file has only the shape of the real one.
func describesSecrets(label string) bool {
	for word := range strings.FieldsFuncSeq(label, separatesMarks) {
		if word == "schema" || isSample(word) {
			return true
		}
	}
	return false
}

func onlyMarks(s string) bool {
	for word := range strings.FieldsFuncSeq(s, separatesMarks) {
		if !isMark(word) && !ownerWords[word] {
			return false
		}
	}
	return true
}

// isMark accepts "old" and "old2", and numbers such as "2", "v2" and "20240101t1200z".
func isMark(word string) bool {
	const digits = "0123456789"
	if !strings.ContainsAny(word, digits) {
		return markWords[word]
	}
	isNumber := strings.Trim(word, digits+"vtz") == ""
	return isNumber || markWords[strings.TrimRight(word, digits)]
}

func separatesMarks(r rune) bool {
	switch r {
	case '.', '-', '_', ' ', '(', ')', '~', '#':
		return true
	}
	return false
}
