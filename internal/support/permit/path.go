package permit

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A path rule is a line of a .gitignore. It starts from the file system's root
// after "//", from the home folder after "~/", and otherwise from the project. The
// rule and the input are both made absolute and cleaned, without a look at the disk.

// unknownFolder stands for a folder that we were not told. No real path is below it.
const unknownFolder = "/\x00"

// anyFolder is the expression for any number of leading folders.
const anyFolder = `(?:.*/)?`

func (p Policy) decidePath(input string, grants patterns, denials []string) Verdict {
	if input == "" || strings.Contains(input, "\x00") {
		return unreadable(grants, denials)
	}
	opened, isKnown := asOpened(input)
	file := p.absolute(opened)
	onDrive := p.absolute(onDriveOf(p.Project, opened))
	isDenied := func(pattern string) bool {
		expr := p.denialExpr(pattern)
		if matches(expr, file) {
			return true
		}
		return onDrive != file && matches(expr, onDrive)
	}
	isGranted := func(pattern string) bool { return matches(p.pathExpr(pattern), file) }
	switch {
	case slices.ContainsFunc(denials, isDenied):
		return Deny
	case !isKnown:
		return unreadable(grants, denials)
	case grants.wholeTool || slices.ContainsFunc(grants.list, isGranted):
		return Allow
	}
	return Ask
}

func (p Policy) project() string { return folder(p.Project, "project") }

func (p Policy) home() string { return folder(p.Home, "home") }

func folder(dir, role string) string {
	if dir == "" {
		return unknownFolder + role
	}
	return path.Join("/", slashed(dir))
}

func (p Policy) absolute(input string) string {
	file := slashed(input)
	switch {
	case file == "~" || strings.HasPrefix(file, "~/"):
		return path.Join(p.home(), file[1:])
	case path.IsAbs(file):
		return path.Clean(file)
	}
	return path.Join(p.project(), file)
}

// pathExpr returns the expression for the files that a rule names, and all below them.
func (p Policy) pathExpr(pattern string) string {
	pattern = slashedRule(pattern)
	isBareName := !strings.Contains(strings.TrimSuffix(pattern, "/"), "/")
	switch {
	case strings.HasPrefix(pattern, "//"):
		return globExpr("/", pattern)
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return globExpr(p.home(), pattern[1:])
	case isBareName && pattern != "..":
		return globExpr(p.project(), "**/"+pattern)
	}
	return globExpr(p.project(), pattern)
}

// denialExpr widens pathExpr. Letter case is ignored, as many file systems do. A
// single leading slash may also be the root. An unknown project may be any folder.
func (p Policy) denialExpr(pattern string) string {
	expr := p.pathExpr(pattern)
	if path.IsAbs(pattern) || filepath.IsAbs(pattern) {
		expr += "|" + globExpr("/", slashedRule(pattern))
	}
	return "(?i)" + strings.ReplaceAll(expr, unknownFolder+"project/", anyFolder)
}

var globToken = regexp.MustCompile(`(?s)\*\*/|\*\*$|\[[!^]?[\w.-]+\]|\\.|.`)

// globExpr returns the expression for glob within base, whose own characters are all literal.
func globExpr(base, glob string) string {
	glob = path.Clean(strings.TrimLeft(glob, "/"))
	for glob == ".." || strings.HasPrefix(glob, "../") {
		base = path.Dir(base)
		glob = path.Clean("." + glob[len(".."):])
	}
	expr := regexp.QuoteMeta(strings.TrimSuffix(base, "/"))
	glob = strings.TrimSuffix(glob, "/**")
	if glob != "." {
		expr += "/" + globToken.ReplaceAllStringFunc(glob, tokenExpr)
	}
	// The rule dir/* is only the files directly in dir.
	if path.Base(glob) == "*" {
		return expr
	}
	return expr + "(?:/.*)?"
}

func tokenExpr(token string) string {
	switch {
	case token == "**/":
		return anyFolder
	case token == "**":
		return ".*"
	case token == "*":
		return "[^/]*"
	case token == "?":
		return "[^/]"
	case len(token) > 1 && token[0] == '\\':
		return regexp.QuoteMeta(token[1:])
	case len(token) > 1 && token[0] == '[':
		return classExpr(token)
	}
	return regexp.QuoteMeta(token)
}

// classExpr matches a class such as [a-z], and also its own text, since folders have names such as [id].
func classExpr(token string) string {
	class := strings.NewReplacer("[!", "[^/", "[^", "[^/").Replace(token)
	if _, err := regexp.Compile(class); err != nil {
		return regexp.QuoteMeta(token)
	}
	return "(?:" + class + "|" + regexp.QuoteMeta(token) + ")"
}
