package permit

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// decideScript applies rules such as Bash(git add *). One denied command denies
// the script, and it is allowed only if each of its commands is.
func decideScript(input string, grants patterns, denials []string) Verdict {
	rules := shellRules{wholeTool: grants.wholeTool}
	for _, pattern := range grants.list {
		rules.grants = append(rules.grants, newShellGrant(pattern))
	}
	for _, pattern := range denials {
		rules.denials = append(rules.denials, newShellDenial(pattern))
	}

	s := parseScript(input)
	if rules.deniesLine(input) || rules.denies(s, maxShells) {
		return Deny
	}
	if !s.isPlain || len(s.commands) == 0 {
		return Ask
	}
	for _, c := range s.commands {
		if !rules.allows(c) {
			return Ask
		}
	}
	return Allow
}

type shellRules struct {
	wholeTool bool
	grants    []shellGrant
	denials   []shellDenial
}

// maxShells is how deep a denial follows a script within a script, as in sh -c.
const maxShells = 3

func (r shellRules) denies(s script, depth int) bool {
	for _, c := range s.commands {
		line := c.loosely()
		for _, denial := range r.denials {
			if denial.covers(c, line) {
				return true
			}
		}
		if depth == 0 || len(r.denials) == 0 {
			continue
		}
		if inner := c.innerScript(); inner != "" && r.denies(parseScript(inner), depth-1) {
			return true
		}
	}
	return false
}

// deniesLine applies the denials that span commands, such as "curl * | sh".
func (r shellRules) deniesLine(input string) bool {
	line := command{words: strings.Fields(input)}.loosely()
	return slices.ContainsFunc(r.denials, func(d shellDenial) bool {
		return d.spansCommands && d.anywhere.MatchString(line)
	})
}

func (r shellRules) allows(c command) bool {
	if c.fixed == 0 || c.isRiskyBuiltin() {
		return false
	}
	if slices.ContainsFunc(r.denials, func(d shellDenial) bool { return d.mayCover(c) }) {
		return false
	}
	if len(r.denials) > 0 && c.innerScript() != "" {
		return false // it may compute a denied command
	}
	if slices.ContainsFunc(r.grants, func(g shellGrant) bool { return g.covers(c) }) {
		return true
	}
	mayHideDenied := len(r.denials) > 0 && c.runsOthers()
	return r.wholeTool && !mayHideDenied
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// riskyBuiltins run their arguments, set variables, write files or change what later commands mean.
	riskyBuiltins = wordSet(`. alias bind builtin caller command compgen complete compopt declare enable eval exec export fc
		getopts hash history jobs let local mapfile read readarray readonly set shopt source trap typeset unalias unset wait`)
	shells   = wordSet(`sh bash dash ksh zsh`)
	wrappers = wordSet(`builtin busybox command doas env exec find flock ionice nice nohup setsid stdbuf sudo time timeout watch xargs`)

	printfAssigns = regexp.MustCompile(`%[^a-zA-Z]*[hjlLtz]*n`)
	scriptFlag    = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
)

// isRiskyBuiltin reports whether the shell itself would do more than run a program.
// Even printf and test can: they evaluate the subscript in a variable's name.
func (c command) isRiskyBuiltin() bool {
	args := c.words[1:]
	switch c.words[0] {
	case "printf":
		return c.hasGlob() || slices.ContainsFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "-v") || printfAssigns.MatchString(arg)
		})
	case "test", "[":
		return c.hasGlob() || slices.Contains(args, "-v") || slices.Contains(args, "-R")
	}
	return riskyBuiltins[c.words[0]]
}

func programName(word string) string { return strings.ToLower(path.Base(word)) }

func (c command) runsOthers() bool {
	name := programName(c.words[0])
	return wrappers[name] || shells[name]
}

// innerScript returns the script that c hands to eval or to a shell's -c, or "".
func (c command) innerScript() string {
	if c.words[0] == "eval" {
		return strings.Join(c.words[1:], " ")
	}
	shell := slices.IndexFunc(c.words, func(word string) bool { return shells[programName(word)] })
	if shell < 0 || !c.runsOthers() {
		return ""
	}
	args := c.words[shell+1:]
	flag := slices.IndexFunc(args, scriptFlag.MatchString)
	if flag < 0 || flag == len(args)-1 {
		return ""
	}
	return args[flag+1]
}
