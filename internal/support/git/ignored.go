package git

import (
	"context"
	"slices"
	"strings"
)

// pathspecVariables each make check-ignore fail.
var pathspecVariables = []string{"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"}

// Ignored returns those of the slash-separated paths below dir that git ignores and
// does not track. They need not exist. Without git, or outside a repository, there are none.
func Ignored(ctx context.Context, dir string, paths []string) map[string]bool {
	var asked strings.Builder
	for _, p := range paths {
		asked.WriteString("./" + p + "\x00") // so that no name is taken for pathspec magic
	}
	command := Command{Dir: dir, Env: Environ(slices.Concat(HookVariables, pathspecVariables)...), Stdin: strings.NewReader(asked.String())}
	output, _, err := command.Run(ctx, "check-ignore", "--stdin", "-z")
	if err != nil { // which is also how it says that there are none
		return nil
	}
	ignored := map[string]bool{}
	for p := range strings.SplitSeq(output, "\x00") {
		ignored[strings.TrimPrefix(p, "./")] = true
	}
	return ignored
}
