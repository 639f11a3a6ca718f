package atomicfile

import (
	"errors"

	"golang.org/x/sys/windows"
)

// A move gives "access denied" both for a file in use and for one that is forbidden.
// A deleted file may stay in its folder until it is closed.
func mayBeInUse(err error) bool {
	var code windows.Errno
	if !errors.As(err, &code) {
		return false
	}
	return code == windows.ERROR_SHARING_VIOLATION || code == windows.ERROR_ACCESS_DENIED || code == windows.ERROR_DIR_NOT_EMPTY
}
