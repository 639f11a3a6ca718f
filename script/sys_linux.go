package script

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openPlace opens a file or folder only to refer to it. It fails if name has come to lead through a link.
func openPlace(name string) (*os.File, error) {
	f, err := os.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	if opened, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd())); opened != name {
		f.Close()
		return nil, fmt.Errorf("%s changed while the sandbox was being made", name)
	}
	return f, nil
}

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
