package atomicfile

import (
	"errors"

	"golang.org/x/sys/windows"
)

// A move gives "access denied" both for a file in use and for one that is forbidden.
func mayBeInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}
