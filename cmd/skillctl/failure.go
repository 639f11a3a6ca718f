package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

// An exitCode ends the command with a script's own code, and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// isInterrupted reports whether the user has ended cmd. What fails from then on is no skill's fault.
func isInterrupted(cmd *cobra.Command) bool { return cmd.Context().Err() != nil }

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

// cancellation matches the text of [context.Canceled], with the labels of the packages that passed it on.
var cancellation = regexp.MustCompile(`(?m)(?:(^|: )(?:lint: |skills: )+)?` + context.Canceled.Error())

// plainWords returns an error's text without the terms that only a programmer would know.
func plainWords(err error) string { return reword(strings.TrimRight(err.Error(), "\n"), err) }

// reword is plainWords for a message that quotes err, or a part of it.
func reword(message string, err error) string {
	for _, cause := range causesOf(err) {
		switch cause := cause.(type) { //nolint:errorlint // causesOf has unwrapped it
		case *fs.PathError:
			if errors.Is(cause, fs.ErrNotExist) {
				message = strings.ReplaceAll(message, cause.Error(), cause.Path+": there is no such file or folder")
			}
		case *url.Error:
			message = strings.ReplaceAll(message, cause.Error(), whyUnanswered(cause))
		}
	}
	if errors.Is(err, context.Canceled) {
		message = cancellation.ReplaceAllString(message, "${1}interrupted")
	}
	return message
}

// causesOf returns err and all that it wraps, outermost first.
func causesOf(err error) []error {
	all := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, causesOf(part)...)
		}
	}
	if cause := errors.Unwrap(err); cause != nil {
		all = append(all, causesOf(cause)...)
	}
	return all
}

// whyUnanswered leaves out a request's method and URL, since the error around it names its source.
func whyUnanswered(request *url.Error) string {
	var failed *net.OpError
	switch {
	case errors.Is(request, io.EOF):
		return "the server closed the connection without an answer"
	case errors.As(request, &failed) && failed.Op == "dial" && failed.Addr != nil:
		return fmt.Sprintf("cannot reach %s: %s", failed.Addr, strings.TrimPrefix(failed.Err.Error(), "connect: "))
	}
	return request.Err.Error()
}
