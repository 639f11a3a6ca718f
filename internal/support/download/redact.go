package download

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// ErrBadURL stands in for the error of [url.Parse], which quotes what may be a password.
var ErrBadURL = errors.New("the URL is not valid; in a password, characters such as / # ? and % must be percent-encoded")

var (
	userInURL    = regexp.MustCompile(`://[^\s/]*@`)
	barePassword = regexp.MustCompile(`[^\s/"':@]+:[^\s/"@]+@`)
	query        = regexp.MustCompile(`\?[^\s"]*[^\s"':,;]`)
)

// Redact returns a message without the user names, passwords and query values
// of the URLs in it. Nothing tells a secret value from another, so all go.
func Redact(message string) string {
	message = userInURL.ReplaceAllString(message, "://")
	message = query.ReplaceAllStringFunc(message, func(q string) string {
		pairs := strings.Split(q[1:], "&")
		for i, pair := range pairs {
			pairs[i] = "***"
			if key, value, _ := strings.Cut(pair, "="); strings.Trim(value, "=") != "" {
				pairs[i] = key + "=***"
			}
		}
		return "?" + strings.Join(pairs, "&")
	})
	return barePassword.ReplaceAllString(message, "")
}

// Hide returns err with its message redacted. The secrets of address also go
// where they stand outside a URL, since a server may say them back.
func Hide(err error, address string) error {
	if err == nil {
		return nil
	}
	message := Redact(err.Error())
	for _, secret := range secrets(address) {
		message = strings.ReplaceAll(message, secret, "***")
	}
	if message == err.Error() {
		return err
	}
	return &hidden{message: message, cause: err}
}

// secrets returns what may be secret in address, longest first.
func secrets(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	all := []string{u.User.Username(), password}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.Index(pair, "=")+1:]
		decoded, _ := url.QueryUnescape(value) // "" if it has only the one spelling
		all = append(all, value, decoded)
	}
	const shortest = 6 // replacing the 2 of v=2 would garble the message
	all = slices.DeleteFunc(all, func(s string) bool { return len(s) < shortest })
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

// A hidden error answers errors.Is and errors.As as its cause does. It has no
// Unwrap, so that a logger which walks the chain does not print the cause.
type hidden struct {
	message string
	cause   error
}

func (e *hidden) Error() string        { return e.message }
func (e *hidden) Is(target error) bool { return errors.Is(e.cause, target) }
func (e *hidden) As(target any) bool   { return errors.As(e.cause, target) }
