package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/jsonfile"
)

// print writes a command's result: v as JSON under --json, and otherwise what write adds.
func (a *app) print(cmd *cobra.Command, v any, write func(*screen.Page)) error {
	if a.json {
		return printJSON(cmd, v)
	}
	return printPage(cmd, write)
}

func printJSON(cmd *cobra.Command, v any) error {
	data, err := jsonfile.Encode(v)
	if err != nil {
		return err
	}
	// Within a JSON string, the escapes that Data writes mean the same characters.
	return printPage(cmd, func(page *screen.Page) { page.Data(string(data)) })
}

func printPage(cmd *cobra.Command, write func(*screen.Page)) error {
	endProgress(cmd) // a pager may be about to take the window
	return screen.Print(cmd.OutOrStdout(), write)
}

// say writes a message to standard error.
func say(cmd *cobra.Command, format string, args ...any) { tell(cmd, screen.Plain(format, args...)) }

// tell is say for a message that has colour, or something to copy.
func tell(cmd *cobra.Command, spans ...screen.Span) { writeMessage(cmd.ErrOrStderr(), spans...) }

func writeMessage(w io.Writer, spans ...screen.Span) {
	_ = screen.Print(w, func(page *screen.Page) { page.Line(spans...) }) // there is nowhere else to say it
}

// showProgress says on a terminal what cmd is doing, if that takes more than a moment.
func showProgress(cmd *cobra.Command, format string, args ...any) {
	if !isInterrupted(cmd) {
		screen.ShowProgress(cmd.ErrOrStderr(), fmt.Sprintf(format, args...))
	}
}

func endProgress(cmd *cobra.Command) { screen.EndProgress(cmd.ErrOrStderr()) }

// countProgress shows activity, and returns a function that adds how far it has come.
func countProgress(cmd *cobra.Command, activity, noun string) func(done, total int) {
	showProgress(cmd, "%s", activity)
	return func(done, total int) { showProgress(cmd, "%s: %d of %s", activity, done, counted(total, noun)) }
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// nonNil makes an empty list [] in JSON, not null.
func nonNil[T any](list []T) []T { return append([]T{}, list...) }
