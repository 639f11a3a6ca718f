package wellknown

import (
	"context"
	"errors"
	"strings"

	"github.com/skills/skills/internal/support/download"
)

// A registry takes a skill away for an error that is fs.ErrNotExist or fs.ErrPermission.
// Those also come of a firewall, a broken archive or a missing download, so a source's errors
// do not wrap their causes. Only what the index itself answers counts as either.

// A verdict is the index's answer that skills are gone, or not for this client.
type verdict struct {
	kind error // fs.ErrNotExist or fs.ErrPermission
	error
}

func (v verdict) Unwrap() error { return v.error }

// A siteError is a message without secrets, and what a caller may test it for.
type siteError struct {
	message string
	kinds   []error
}

func (e *siteError) Error() string   { return e.message }
func (e *siteError) Unwrap() []error { return e.kinds }

// report returns err as the source's callers get it.
func (s *Source) report(err error) error {
	message := download.Hide(err, s.site.String()).Error()
	reported := &siteError{message: s.Host() + ": " + s.withoutToken(message)}
	var v verdict
	if errors.As(err, &v) {
		reported.kinds = append(reported.kinds, v.kind)
	}
	for _, kind := range []error{ErrDigest, ErrNoIndex, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) {
			reported.kinds = append(reported.kinds, kind)
		}
	}
	return reported
}

// withoutToken is for text that quotes the site, which may say the token back.
func (s *Source) withoutToken(message string) string {
	if s.token == "" {
		return message
	}
	return strings.ReplaceAll(message, s.token, "***")
}
