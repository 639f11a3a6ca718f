package script

import (
	"io/fs"
	"syscall"
)

// A fileID is the same for all the names of one file.
type fileID struct{ device, inode uint64 }

// hardLinkID identifies a file, if it has more than one name.
func hardLinkID(info fs.FileInfo) (fileID, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink < 2 {
		return fileID{}, false
	}
	return fileID{uint64(stat.Dev), stat.Ino}, true //nolint:unconvert // narrower on some processors
}
