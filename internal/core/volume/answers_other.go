//go:build !windows

package volume

import "syscall"

// A socket gives ENXIO or EOPNOTSUPP when it is opened, and macOS gives EILSEQ for a name that is not UTF-8.
var systemAnswers = []error{
	syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EISDIR, syscall.EINVAL, syscall.ENXIO, syscall.EOPNOTSUPP, syscall.EILSEQ,
}
