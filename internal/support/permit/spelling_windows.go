package permit

import (
	"path/filepath"
	"regexp"
	"strings"
)

// Rules are matched as Claude Code matches them, with C:\Users written as /c/Users.

var (
	// drive also matches \\?\C:\ and \\.\C:\, and //C:/ in a rule.
	drive = regexp.MustCompile(`^(?://(?:[?.]/)?)?([a-zA-Z]):(?:/|$)`)
	// longShare starts the long form of \\server\share.
	longShare = regexp.MustCompile(`(?i)^//[?.]/UNC/`)
	// unclearStart matches C:file, which starts from a folder that each process keeps, the
	// path of a device, and /c/file, which is on C: for Git Bash and in a folder c for others.
	unclearStart = regexp.MustCompile(`^(?:[a-zA-Z]:|//[?.]/|/\?\?/|/[a-zA-Z](?:/|$))`)
)

// slashed returns a path in the form that rules have.
func slashed(path string) string {
	path = longShare.ReplaceAllString(filepath.ToSlash(path), "//")
	if m := drive.FindStringSubmatch(path); m != nil {
		return "/" + strings.ToLower(m[1]) + "/" + path[len(m[0]):]
	}
	return path
}

// slashedRule is slashed for a rule, in which a drive stands for two slashes.
func slashedRule(pattern string) string {
	pattern = filepath.ToSlash(pattern)
	if drive.MatchString(pattern) {
		return "/" + slashed(pattern)
	}
	return pattern
}

// asOpened returns the path of the file that Windows opens for input: key.pem, for both
// "key.pem. " and "key.pem::$DATA". If that is not known, opened is a guess.
func asOpened(input string) (opened string, isKnown bool) {
	input = longShare.ReplaceAllString(filepath.ToSlash(input), "//")
	start := drive.FindString(input)
	isKnown = start != "" || !unclearStart.MatchString(input)
	names := strings.Split(input[len(start):], "/")
	for i, name := range names {
		if name == "" || name == "." || name == ".." {
			continue
		}
		name, _, _ = strings.Cut(name, ":")
		names[i] = strings.TrimRight(name, ". ")
		if names[i] == "" {
			isKnown = false
		}
	}
	return start + strings.Join(names, "/"), isKnown
}

// onDriveOf gives a file that starts with one slash the drive of the project.
func onDriveOf(project, file string) string {
	if strings.HasPrefix(file, "/") && !strings.HasPrefix(file, "//") {
		return filepath.VolumeName(project) + file
	}
	return file
}
