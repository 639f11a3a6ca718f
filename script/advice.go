package script

import (
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A script that fails for want of a program, a module or a grant says so in words that
// seldom name the sandbox. Those words are recognised here, and answered with what to do.

// maxSaid is how much of a script's standard error is searched for why it failed.
const maxSaid = 8 << 10

var (
	missingModule  = regexp.MustCompile(`(?:No module named|Cannot find (?:module|package)) '([^'./][^']{0,100})'`)
	missingProgram = regexp.MustCompile(`env: ['‘]?([\w.+-]+)['’]?: No such file|: ([\w.+-]+): (?:command )?not found`)
	missingLibrary = regexp.MustCompile(`([\w.+-]+): error while loading shared libraries`)
	missingNetwork = regexp.MustCompile(`(?i)network (?:was|connectivity is) disabled|failure in name resolution|EAI_AGAIN|could not resolve host`)
)

// advise tells w what to install or grant, if the standard error of a failed script shows it.
// sandbox is nil if the script ran without one.
func (l *launch) advise(w io.Writer, said string, sandbox *Sandbox) {
	module := missingModule.FindStringSubmatch(said)
	program := missingProgram.FindStringSubmatch(said)
	library := missingLibrary.FindStringSubmatch(said)
	isOffline := sandbox != nil && !sandbox.Network
	var advice string
	switch {
	case isOffline && missingNetwork.MatchString(said):
		advice = "the script or its dependencies need the network. Grant it (Sandbox.Network, or --network)"
	case module != nil && l.lacksUV:
		advice = "the script lists its dependencies in a PEP 723 header. Install uv, which provides them"
	case module != nil && sandbox != nil:
		advice = "install the module " + module[1] + " for the system or in the skill's folder. The sandbox does not see one in the home folder"
	case module != nil:
		advice = "install the module " + module[1]
	case program != nil && sandbox != nil:
		advice = howToProvide(program[1] + program[2])
	case library != nil && sandbox != nil:
		advice = "the sandbox cannot see the libraries of " + library[1] + ". " + howToGrant
	default:
		return
	}
	fmt.Fprintf(w, "hint: %s.\n", advice)
}

const howToGrant = "Grant the folder that it is installed in, and PATH (Sandbox.ReadOnly and Env, or --read and --env)"

// howToProvide says what to do about a program that a sandbox does not have.
func howToProvide(program string) string {
	if _, err := exec.LookPath(program); err != nil {
		return "install " + program
	}
	return program + " is installed where the sandbox cannot see it. " + howToGrant
}

// causes are bubblewrap's messages about a system that blocks it, with what to do about each.
var causes = []struct {
	messages []string
	advice   string
}{
	{
		[]string{"--size"},
		"Bounding scratch space needs bubblewrap 0.7 or later, not setuid; a scratch limit of -1 does without",
	},
	{
		[]string{"setting up uid map", "loopback: Failed RTM_NEW"},
		"AppArmor is the usual cause: Ubuntu 23.10 and later restrict user namespaces (kernel.apparmor_restrict_unprivileged_userns). " +
			"An administrator can give bwrap an AppArmor profile with the rule \"userns,\"",
	},
	{
		[]string{"No permissions to creat", "Creating new namespace failed"},
		"User namespaces are turned off or used up. Check the sysctls kernel.unprivileged_userns_clone and user.max_user_namespaces. " +
			"In a container, its seccomp and AppArmor profiles must allow them",
	},
	{
		[]string{"Failed to make / slave", "Can't mount proc", "pivot_root"},
		"Mounts are blocked, as in a container whose AppArmor or seccomp profile forbids them, or whose /proc is masked",
	},
}

// startError explains what bubblewrap said when it did not start a script.
func startError(said string) error {
	if _, rest, ok := strings.Cut(said, "execvp "); ok {
		program, _, _ := strings.Cut(rest, ":")
		return fmt.Errorf("%w: %s; %s", exec.ErrNotFound, said, howToProvide(program))
	}
	for _, cause := range causes {
		if slices.ContainsFunc(cause.messages, func(message string) bool { return strings.Contains(said, message) }) {
			return fmt.Errorf("%w: %s. %s", ErrNoSandbox, strings.TrimSuffix(said, "."), cause.advice)
		}
	}
	return fmt.Errorf("%w: %s", ErrNoSandbox, said)
}
