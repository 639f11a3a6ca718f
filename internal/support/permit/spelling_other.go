//go:build !windows

package permit

// Here a path is already in the form that rules have, and names the file that it spells.

func slashed(path string) string { return path }

func slashedRule(pattern string) string { return pattern }

func asOpened(input string) (opened string, isKnown bool) { return input, true }

func onDriveOf(_, file string) string { return file }
