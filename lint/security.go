package lint

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/text"
)

// A pattern is tried only where its start occurs, which is many times quicker than searching for it.
type pattern struct {
	start string
	rest  *regexp.Regexp
	what  string
}

func starting(start, rest, what string) pattern {
	return pattern{start, regexp.MustCompile("^" + regexp.QuoteMeta(start) + rest), what}
}

var secrets = []pattern{
	starting("-----BEGIN ", `[A-Z ]*PRIVATE KEY-----(?:\s|\\n|[\w-]+: .*)+[A-Za-z0-9+/]{40}`, "a private key"),
	starting("AKIA", `[A-Z0-9]{16}\b`, "an AWS access key"),
	starting("AIza", `[\w-]{35}`, "a Google API key"),
	starting("gh", `[pousr]_[A-Za-z0-9]{36}`, "a GitHub token"),
	starting("github_pat_", `\w{40,}`, "a GitHub token"),
	starting("glpat-", `[\w-]{20}`, "a GitLab token"),
	starting("sk-", `(?:(?:ant|proj)-[\w-]{32,}|[A-Za-z0-9]{32,})`, "an API key"),
	starting("sk_live_", `[A-Za-z0-9]{20,}`, "a Stripe key"),
	starting("xox", `[abprs]-\d+-[A-Za-z0-9-]{16,}`, "a Slack token"),
	starting("npm_", `[A-Za-z0-9]{36}`, "an npm token"),
	starting("hf_", `[A-Za-z]{34}`, "a Hugging Face token"),
}

const (
	// A pipe into an interpreter that is given no program of its own.
	intoShell = `\b[^\n|]*\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:\w+=\S*\s+)*(?:/\w+)*/?(?:(?:ba|z|da)?sh\b|(?:python3?|node|ruby|perl)(?:\s+-)?[ \t]*(?:$|[\r\n` + "`" + `]))`
	intoIEX   = `\b[^\n|]*\|\s*(?i:iex|Invoke-Expression)\b`
)

var downloads = []pattern{
	starting("curl", intoShell, ""), starting("wget", intoShell, ""), starting("base64", intoShell, ""),
	starting("curl", `\b[^\n]*(?:&&|;)\s*(?:(?:ba|z)?sh\s+\S+\.sh|chmod \+x \S+\s*&&\s*\./)`, ""),
	starting("sh ", `(?:-c\s+["']?\$|<)\((?:curl|wget)\b`, ""), starting("eval ", `["']?\$\((?:curl|wget)\b`, ""), starting("source ", `<\((?:curl|wget)\b`, ""),
	starting("irm", intoIEX, ""), starting("iwr", intoIEX, ""), starting("Invoke-", `(?:WebRequest|RestMethod)`+intoIEX, ""),
	starting("iex", `\s*\(+\s*(?i:irm|iwr|New-Object)`, ""),
}

// each calls found with up to 20 matches of p in s.
func (p pattern) each(s string, found func(offset int, match string)) {
	for at, n := 0, 0; n < 20; at += len(p.start) {
		i := strings.Index(s[at:], p.start)
		if i < 0 {
			return
		}
		if at += i; at > 0 && p.start != "sh " && unicode.IsLetter(rune(s[at-1])) {
			continue
		}
		if match := p.rest.FindString(strings.ReplaceAll(s[at:min(len(s), at+500)], "\\\n", "  ")); match != "" {
			found(at, match)
			n++
		}
	}
}

var placeholder = regexp.MustCompile(`(?i)example|your|xxxx|0000|12345678|abcdefgh|placeholder|redacted`)

func (f *file) security() {
	f.hidden()
	for _, p := range secrets {
		p.each(f.text, func(offset int, match string) {
			// A .env is never served or packed. The message leaves the secret out, since logs are shared.
			if !placeholder.MatchString(match) && filepath.Base(f.path) != ".env" {
				f.report(f.lineAt(offset), "secret", "this looks like "+p.what)
			}
		})
	}
	for _, p := range downloads {
		p.each(f.text, func(offset int, _ string) {
			f.report(f.lineAt(offset), "download-and-run", "this command runs code that it has just downloaded or decoded")
		})
	}
}

// flags are the only emoji that are spelt with tags: England, Scotland and Wales.
var flags = []string{
	"\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// hidden reports characters that can carry text that no reader sees: tags,
// overrides of direction, and any invisible ones in a run or in numbers. A few
// joiners and selectors are how emoji and many scripts are written.
func (f *file) hidden() {
	const longRun, many = 4, 200
	run, total, lastLine, limit := 0, 0, 0, len(f.findings)+20
	for i := 0; i < len(f.text) && len(f.findings) < limit; {
		if f.text[i] < utf8.RuneSelf {
			i, run = i+1, 0
			continue
		}
		if flag := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(f.text[i:], flag) }); flag >= 0 {
			i += len(flags[flag])
			continue
		}
		r, size := utf8.DecodeRuneInString(f.text[i:])
		i += size
		if !text.Invisible(r) {
			run = 0
			continue
		}
		run++
		if r == 0x200B || r == 0x2060 || r == 0xFEFF || r >= 0xE0100 {
			total++
		}
		if tag := 0xE0000 <= r && r <= 0xE007F; tag || r == 0x202D || r == 0x202E || run == longRun || total == many {
			if line := f.lineAt(i); line != lastLine {
				f.report(line, "hidden-unicode", fmt.Sprintf("there are invisible characters here, such as U+%04X", r))
				lastLine = line
			}
		}
	}
}
