package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

// An exitCode ends the command with a script's own code, and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// sayFailure writes the error that ends a command.
func sayFailure(cmd *cobra.Command, err error) {
	message := plainWords(err)
	spans := []screen.Span{screen.Red.Of("skillctl:"), screen.Plain(" ")}
	var failed *fs.PathError
	if errors.As(err, &failed) { // its path may have spaces
		if before, after, found := strings.Cut(message, failed.Path); found {
			spans = append(spans, screen.Plain("%s", before), screen.Whole(failed.Path))
			message = after
		}
	}
	tell(cmd, append(spans, screen.Plain("%s", message))...)
}

// plainWords returns an error's text without the terms that only a programmer would know.
func plainWords(err error) string {
	message := strings.TrimRight(err.Error(), "\n")
	if errors.Is(err, context.Canceled) {
		message = strings.ReplaceAll(message, context.Canceled.Error(), "interrupted")
	}
	var failed *fs.PathError
	if errors.As(err, &failed) && errors.Is(failed, fs.ErrNotExist) {
		message = strings.Replace(message, failed.Error(), failed.Path+": there is no such file or folder", 1)
	}
	return message
}
