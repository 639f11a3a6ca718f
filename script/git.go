package script

import (
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// isGitDir reports whether dir holds a repository's own files. Bare
// repositories, and those that a .git file points to, have other names.
func isGitDir(dir string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if path.Base(dir) == ".git" {
		return true
	}
	return has("HEAD") && (has("objects") || has("commondir"))
}

// gitSettings are those that Git needs in order to read a repository, by section.
// Any other may hold a secret, as http.extraHeader and credential.helper do.
var gitSettings = map[string][]string{
	"core":       {"repositoryformatversion", "bare", "worktree", "filemode", "symlinks", "ignorecase", "autocrlf", "eol", "sparsecheckout", "sparsecheckoutcone"},
	"extensions": {"objectformat", "refstorage", "worktreeconfig", "partialclone", "relativeworktrees"},
	"remote":     {"url", "fetch", "promisor"},
	"branch":     {"remote", "merge"},
	"user":       {"name", "email"},
}

var (
	gitSection = regexp.MustCompile(`^\s*(\[(\w+)(?: "[^"@?]*")?\])`)
	gitSetting = regexp.MustCompile(`^\s*(\w+)\s*=\s*"?([^"#;\\]*)"?\s*(?:\s[#;].*)?$`)
	urlSecret  = regexp.MustCompile(`(://).*@|^[^/]*:[^/]*@|\?.*`) // a user and password, or a query
)

// cleanGitConfig returns a Git configuration file with only [gitSettings], and no secret in a URL.
// What it does not understand, or cannot read, is left out.
func cleanGitConfig(name string) string {
	if !isFile(name) {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))

	var clean strings.Builder
	var allowed []string
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			allowed = nil
		}
		if section := gitSection.FindStringSubmatch(line); section != nil {
			allowed = gitSettings[strings.ToLower(section[2])]
			if allowed != nil {
				clean.WriteString(section[1] + "\n")
			}
		}
		setting := gitSetting.FindStringSubmatch(line)
		if setting != nil && slices.Contains(allowed, strings.ToLower(setting[1])) {
			clean.WriteString("\t" + setting[1] + " = " + urlSecret.ReplaceAllString(setting[2], "$1") + "\n")
		}
	}
	return clean.String()
}
