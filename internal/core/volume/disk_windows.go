package volume

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

const noWait = 0

// This system has no quicker way to the paths below a folder.
type openFolder struct{}

func (d disk) near(string) (backend, func()) { return d, func() {} }

func (disk) stat(p string) (Stat, error) {
	f, err := openShared(p, windows.FILE_READ_ATTRIBUTES, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return Stat{}, err
	}
	defer f.Close()
	return statOfOpen(f)
}

func (d disk) open(p string) (io.ReadCloser, Stat, error) {
	if _, err := d.stat(p); err != nil {
		return nil, Stat{}, err
	}
	f, err := openShared(p, windows.GENERIC_READ, 0)
	if err != nil {
		return nil, Stat{}, err
	}
	st, err := statOfOpen(f)
	if err != nil {
		f.Close()
		return nil, Stat{}, err
	}
	return f, st, nil
}

func (disk) openDir(dir string) (*os.File, error) { return openShared(dir, windows.GENERIC_READ, 0) }

func (d disk) linkTarget(p string) (string, error) {
	if isDevice(p) {
		return "", fs.ErrNotExist
	}
	return readLinkOf(d, p, func() (string, error) { return os.Readlink(p) })
}

// isDevice reports whether p ends in a name such as NUL or CON, which is a device in every folder.
func isDevice(p string) bool {
	name := filepath.Base(p)
	isName := name != ".." && !strings.ContainsAny(name, `\:`)
	return isName && !filepath.IsLocal(name)
}

// openShared lets others delete or rename what is being read, which [os.Open] does not.
func openShared(p string, access, flags uint32) (*os.File, error) {
	if isDevice(p) {
		return nil, &fs.PathError{Op: "open", Path: p, Err: fs.ErrNotExist}
	}
	name, err := windows.UTF16PtrFromString(p)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: p, Err: fs.ErrInvalid}
	}
	const withAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	flags |= windows.FILE_FLAG_BACKUP_SEMANTICS // or no folder would open
	handle, err := windows.CreateFile(name, access, withAll, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: p, Err: err}
	}
	return os.NewFile(uintptr(handle), p), nil
}

// basicInfo is FILE_BASIC_INFO.
type basicInfo struct {
	_, _, written, changed windows.Filetime
	_                      uint64 // the attributes. Windows needs the alignment too
}

// statOfOpen adds the time of the last change, which package os leaves out. Unlike
// the time of writing, it moves on when a copy brings a file's old times along.
func statOfOpen(f *os.File) (Stat, error) {
	st, err := statOf(f.Stat())
	if err != nil {
		return Stat{}, err
	}
	var info basicInfo
	err = windows.GetFileInformationByHandleEx(windows.Handle(f.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if isKept := err == nil && info.changed != (windows.Filetime{}); !isKept { // as on FAT
		return st, nil
	}
	return newStat(st.Size, info.written.Nanoseconds(), info.changed.Nanoseconds(), 0), nil
}
