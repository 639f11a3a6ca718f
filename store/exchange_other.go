//go:build !linux && !darwin

package store

import "errors"

// exchange would swap two folders in one step, which this system cannot.
var exchange = func(string, string) error { return errors.ErrUnsupported }
