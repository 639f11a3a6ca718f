package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skills/skills/internal/core/text"
)

// many is the most arguments of a command that has no limit.
const many = math.MaxInt

// takes checks the number of a command's arguments, and that the first is not empty.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return withUsage(cmd, fmt.Errorf("%s is missing", argumentName(cmd, len(args))))
		case len(args) > most:
			return withUsage(cmd, fmt.Errorf("the argument %q is one too many", args[most]))
		case len(args) > 0 && isBlank(args[0]):
			return withUsage(cmd, fmt.Errorf("%s is empty", argumentName(cmd, 0)))
		}
		return nil
	}
}

// argumentName returns what the usage line calls the argument at index i.
func argumentName(cmd *cobra.Command, i int) string {
	names := strings.Fields(cmd.Use)[1:]
	return strings.Trim(names[i], "[.]")
}

// withUsage adds to a mistake on the command line how the command is called.
func withUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nhelp:  %s --help", err, usageLine(cmd), cmd.CommandPath())
}

func usageLine(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND [flags]"
	}
	return cmd.UseLine()
}

// excludedFlags is the annotation of a flag that lists those that it does not go with.
const excludedFlags = "excludes"

// exclusive says that at most one of cmd's named flags may be given. Cobra then
// leaves the others out of completions, and checkExclusive refuses them before cobra would.
func exclusive(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...)
	for i, name := range names {
		notes := cmd.Flags().Lookup(name).Annotations
		notes[excludedFlags] = append(notes[excludedFlags], names[i+1:]...)
	}
}

func checkExclusive(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		for _, other := range flag.Annotations[excludedFlags] {
			if cmd.Flags().Changed(other) {
				err = withUsage(cmd, fmt.Errorf("give --%s or --%s, not both", flag.Name, other))
			}
		}
	})
	return err
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// refuseBlank fails if one of the named flags was given with no value. That is usually
// an unset variable in a script, which must not choose another folder or kind of run.
func refuseBlank(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		lacksValue := len(values) == 0 || slices.ContainsFunc(values, isBlank)
		if flag.Changed && lacksValue {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// flagsThatNeedValues returns the flags given to cmd, but for those that take free text or may stand alone.
func flagsThatNeedValues(cmd *cobra.Command) (names []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		takes, _ := pflag.UnquoteUsage(flag)
		if takes != "TEXT" && flag.NoOptDefVal == "" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// valueForms says what a flag takes, for the types whose own errors quote Go's parsers.
var valueForms = map[string]string{
	"bool":     "true or false",
	"duration": "a time with a unit, such as 30s or 5m",
	"int":      "a whole number",
	"int64":    "a whole number",
}

// explainFlag words the error of a flag that could not be parsed.
func explainFlag(cmd *cobra.Command, err error) error {
	var invalid *pflag.InvalidValueError
	if errors.As(err, &invalid) {
		flag := invalid.GetFlag()
		if form := valueForms[flag.Value.Type()]; form != "" {
			err = fmt.Errorf("--%s takes %s, not %q", flag.Name, form, invalid.GetValue())
		}
	}
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		if near := nearestFlag(cmd, unknown.GetSpecifiedName()); near != "" {
			err = fmt.Errorf("%w; did you mean --%s?", err, near) //nolint:revive,staticcheck // it is a question
		}
	}
	return withUsage(cmd, err)
}

// nearestFlag returns the flag of cmd that typed may be a slip for, or "".
func nearestFlag(cmd *cobra.Command, typed string) (nearest string) {
	best := 0.35 // just under the likeness of two letters swapped in four
	likeness := text.LikenessTo(typed)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if score := likeness.Of(flag.Name); score > best && isOffered(cmd, flag.Name) {
			nearest = flag.Name
			best = score
		}
	})
	return nearest
}

// Every command inherits the flags that name roots, but not every one has a use for them.
// These annotations keep such flags out of a command's help.
const (
	onFolderOnly = "on a folder only" // it refuses remote roots
	withoutRoots = "without roots"    // its arguments name all that it works on
)

// isOffered reports whether cmd has a use for the inherited flag of that name.
func isOffered(cmd *cobra.Command, flag string) bool {
	switch flag {
	case "root", "plugin":
		return cmd.Annotations[withoutRoots] == ""
	case "site", "mcp", "trust-remote", "token-host":
		return cmd.Annotations[withoutRoots] == "" && cmd.Annotations[onFolderOnly] == ""
	}
	return true
}

// rootless marks cmd as one that looks in no root.
func rootless(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{withoutRoots: "yes"}
	return cmd
}
