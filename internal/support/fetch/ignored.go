package fetch

import (
	"context"
	"os/exec"
	"strings"
)

// Ignored returns those of the slash-separated paths below dir that git ignores and
// does not track. They need not exist. Without git, or outside a repository, there are none.
func Ignored(ctx context.Context, dir string, paths []string) map[string]bool {
	var asked strings.Builder
	for _, p := range paths {
		asked.WriteString("./" + p + "\x00") // so that no name is taken for pathspec magic
	}
	// A repository's fsmonitor setting names a program, which reading the index would run.
	cmd := exec.CommandContext(ctx, "git", "-C", dir, "-c", "core.fsmonitor=", "check-ignore", "--stdin", "-z")
	cmd.Env = gitEnvironment()
	cmd.Stdin = strings.NewReader(asked.String())
	out, err := cmd.Output()
	if err != nil { // which is also how it says that there are none
		return nil
	}
	ignored := map[string]bool{}
	for p := range strings.SplitSeq(string(out), "\x00") {
		ignored[strings.TrimPrefix(p, "./")] = true
	}
	return ignored
}
