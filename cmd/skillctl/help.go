package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

// version returns what the go command recorded: a tag, or a date and a commit.
func version() string {
	const unknown = "(devel)"
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	return cmp.Or(info.Main.Version, unknown)
}

// checkHelpTopics makes help fail for a command that does not exist, where cobra's own succeeds.
func checkHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help := rootless(commandCalled(root, "help"))
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}

// checkShells makes completion fail for a shell that it does not know. Cobra's
// own would print its help, which the user's shell would then run.
func checkShells(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion := rootless(commandCalled(root, "completion"))
	for _, shell := range completion.Commands() {
		rootless(shell)
	}
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("there is no script for %q: use bash, fish, powershell or zsh", args[0])
	}
}

func commandCalled(root *cobra.Command, name string) *cobra.Command {
	all := root.Commands()
	return all[slices.IndexFunc(all, func(c *cobra.Command) bool { return c.Name() == name })]
}

// showHelp takes the place of cobra's template, which knows no width.
func showHelp(cmd *cobra.Command, _ []string) {
	_ = screen.Print(cmd.OutOrStdout(), func(page *screen.Page) { // cobra takes no error
		writeAbout(page, cmp.Or(cmd.Long, cmd.Short+"."))
		writeHeading(page, "Usage:")
		page.Text("  %s", usageLine(cmd))
		if cmd.HasExample() {
			writeHeading(page, "Examples:")
			writeAbout(page, cmd.Example)
		}
		writeCommands(page, cmd)
		writeFlags(page, "Flags:", cmd.LocalFlags())
		writeFlags(page, "Global Flags:", offeredGlobals(cmd))
		if cmd.HasSubCommands() {
			page.Blank()
			page.Line(screen.Whole(cmd.CommandPath()+" COMMAND --help"), screen.Plain(" says more about a command."))
		}
	})
}

func writeHeading(page *screen.Page, title string) {
	page.Blank()
	page.Line(screen.Bold.Of(title))
}

// writeAbout fills paragraphs anew on a terminal. An indented line is a command or a list's item, and stays as it is.
func writeAbout(page *screen.Page, about string) {
	var prose []string
	flush := func() {
		if prose != nil {
			page.Paragraph(strings.Join(prose, " "))
		}
		prose = nil
	}
	for line := range strings.SplitSeq(strings.TrimRight(about, "\n"), "\n") {
		line = strings.ReplaceAll(line, "\t", "  ")
		isProse := line != "" && line[0] != ' '
		if isProse && page.IsTerminal() {
			prose = append(prose, line)
			continue
		}
		flush()
		page.Data(line + "\n")
	}
	flush()
}

func writeCommands(page *screen.Page, cmd *cobra.Command) {
	for _, group := range slices.Concat(cmd.Groups(), []*cobra.Group{{Title: "More commands:"}}) {
		table := screen.Table{Indent: 2, Last: screen.Wrap}
		for _, c := range cmd.Commands() {
			isListed := c.IsAvailableCommand() || c.Name() == "help"
			if isListed && c.GroupID == group.ID {
				table.Row(c.Name(), c.Short)
			}
		}
		if !table.IsEmpty() {
			writeHeading(page, group.Title)
			page.Table(&table)
		}
	}
}

func offeredGlobals(cmd *cobra.Command) *pflag.FlagSet {
	offered := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
		if isOffered(cmd, flag.Name) {
			offered.AddFlag(flag)
		}
	})
	return offered
}

func writeFlags(page *screen.Page, title string, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	table := screen.Table{Indent: 2, Last: screen.Wrap}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			table.Row(describeFlag(flag))
		}
	})
	writeHeading(page, title)
	page.Table(&table)
}

func describeFlag(flag *pflag.Flag) (form, usage string) {
	value, usage := pflag.UnquoteUsage(flag)
	form = "--" + flag.Name
	if flag.Shorthand != "" {
		form = "-" + flag.Shorthand + ", " + form
	}
	switch {
	case value == "":
	case flag.NoOptDefVal != "":
		form += "[=" + strings.ToUpper(value) + "]"
	default:
		form += " " + strings.ToUpper(value)
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return form, usage
}
