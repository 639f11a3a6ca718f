package lint

import (
	"iter"
	"regexp"
	"strings"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/support/starter"
)

// offsets yields each place where part is in s.
func offsets(s, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := strings.Index(s[from:], part)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(part)
		}
	}
}

const maxHostPaths = 20 // of one file

var (
	hostRoots   = []string{"/mnt/", "/Users/", "/home/", `:\`}
	hostPath    = regexp.MustCompile(`^(?:/mnt/(?:skills|user-data)/|(?:/Users/|/home/|:\\+[Uu]sers\\+)(\pL[\pL\d._-]*)[/\\])`)
	discouraged = regexp.MustCompile(`(?i)hard.?cod|absolute path|[✗❌]`)
	// anyUser matches a name that stands for the reader's, or an account that is the same on every machine.
	anyUser = regexp.MustCompile(`(?i)^(you|your.*|my.*|me|user.?(name|\d)?|example|foo|x+|(john|jane).?(doe)?|shared|public|default|runner|node|app(user)?|vscode|linuxbrew|site|ubuntu|ec2-user|vagrant|jovyan|pi)$`)
)

// hostPaths reports folders that only one machine or product has, each at its first mention.
func (f *file) hostPaths(target bundle.Target) {
	reported := map[string]bool{}
	for _, root := range hostRoots {
		if root == "/mnt/" && target == bundle.ClaudeAI { // these are its own folders
			continue
		}
		for at := range offsets(f.text, root) {
			found := f.hostPathAt(at)
			if found == "" || reported[found] {
				continue
			}
			reported[found] = true
			f.report(f.lineAt(at), "host-path", "the path "+found+" exists on one host only")
			if len(reported) == maxHostPaths {
				return
			}
		}
	}
}

// hostPathAt returns the start of a host's own path at an offset, or "".
func (f *file) hostPathAt(at int) string {
	before, rest := f.around(at, at)
	m := hostPath.FindStringSubmatch(rest)
	if m == nil || anyUser.MatchString(m[1]) || exampleCue.in(before) {
		return ""
	}
	isShown := f.isSample() || discouraged.MatchString(before+rest)
	if isShown {
		return ""
	}
	if before == "" {
		return m[0]
	}
	last := before[len(before)-1]
	if rest[0] == ':' {
		return string(last) + m[0] // the drive
	}
	if isPathByte(last) && !strings.HasSuffix(before, "file://") { // the middle of a URL or a longer path
		return ""
	}
	return m[0]
}

// unfilled reports a template's blank that the text still has.
func (f *file) unfilled() {
	at := starter.FindBlank(f.text)
	if at < 0 {
		return
	}
	before, line := f.around(at, at)
	line = strings.TrimSpace(line)
	if strings.HasSuffix(before, `"`) { // a value of the header
		line = strings.TrimSuffix(line, `"`)
	}
	f.report(f.lineAt(at), "unfilled-template", "the template's text is still here: "+strings.ToValidUTF8(line, ""))
}
