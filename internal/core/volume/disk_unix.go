//go:build linux || darwin

package volume

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Discovery is a few system calls a skill, so it makes them itself: os.File adds
// a third to their cost, and os.FileInfo has no portable time of last change.

const noWait = unix.O_NONBLOCK // opening a FIFO must not block

// An openFolder is one from which the paths below it are quicker to look up. The zero value is none.
type openFolder struct {
	dir string
	fd  int
}

func (d disk) near(dir string) (backend, func()) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return d, func() {}
	}
	return disk{openFolder{dir, fd}}, func() { unix.Close(fd) }
}

func (f openFolder) at(p string) (int, string) {
	if rel, ok := Rel(f.dir, p); ok {
		return f.fd, rel
	}
	return unix.AT_FDCWD, p
}

func (d disk) stat(p string) (Stat, error) {
	dir, rel := d.from.at(p)
	var st unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(dir, rel, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return statOfUnix(&st, err)
}

func (d disk) open(p string) (io.ReadCloser, Stat, error) {
	dir, rel := d.from.at(p)
	fd, err := retry(func() (int, error) {
		return unix.Openat(dir, rel, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC|noWait, 0)
	})
	if errors.Is(err, unix.ELOOP) {
		err = ErrLink
	}
	if err != nil {
		return nil, Stat{}, short(err)
	}
	var raw unix.Stat_t
	_, err = retry(func() (int, error) { return 0, unix.Fstat(fd, &raw) })
	st, err := statOfUnix(&raw, err)
	if err != nil {
		unix.Close(fd)
		return nil, Stat{}, err
	}
	return file(fd), st, nil
}

func (d disk) openDir(p string) (*os.File, error) {
	dir, rel := d.from.at(p)
	fd, err := retry(func() (int, error) { return unix.Openat(dir, rel, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p), nil
}

// linkTarget tells with one call both whether p is a link and where it leads.
func (d disk) linkTarget(p string) (string, error) {
	dir, rel := d.from.at(p)
	var target [unix.PathMax]byte
	n, err := retry(func() (int, error) { return unix.Readlinkat(dir, rel, target[:]) })
	if errors.Is(err, unix.EINVAL) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return string(target[:n]), nil
}

func statOfUnix(st *unix.Stat_t, err error) (Stat, error) {
	switch {
	case err != nil:
		return Stat{}, short(err)
	case st.Mode&unix.S_IFMT == unix.S_IFLNK:
		return Stat{}, ErrLink
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		return Stat{}, ErrIrregular
	}
	return newStat(st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino), nil
}

// short gives the commonest error the form that errors.Is finds at once.
func short(err error) error {
	if err == unix.ENOENT { //nolint:errorlint // straight from a system call
		return fs.ErrNotExist
	}
	return err
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // straight from a system call
			return n, err
		}
	}
}

type file int

func (f file) Close() error { return unix.Close(int(f)) }

func (f file) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(f), p) })
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}
