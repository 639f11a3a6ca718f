package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
)

// many is the most arguments of a command that has no limit.
const many = math.MaxInt

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			names := strings.Fields(cmd.Use)[1:]
			missing := strings.TrimSuffix(names[len(args)], "...")
			return withUsage(cmd, fmt.Errorf("%s is missing", missing))
		case len(args) > most:
			return withUsage(cmd, fmt.Errorf("the argument %q is one too many", args[most]))
		}
		return nil
	}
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
