package script

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A scratchFolder is a /work that lives in memory, where the kernel bounds its size.
//
// Such a file system ends with the sandbox, unless something outside has it open.
// So bubblewrap is told to wait before it starts the script, while this process
// opens the folder through /proc. Its files are copied out when the script has ended.
type scratchFolder struct {
	settled  chan struct{} // closed once the fields below no longer change
	root     *os.Root      // nil if the sandbox never came up
	reported bytes.Buffer  // what was read of bubblewrap's status
}

// holdScratch opens the /work of the sandbox that line is about to start, with
// skill at /skill. It gives up when ctx ends.
func holdScratch(ctx context.Context, line *commandLine, status io.Reader, skill string) (*scratchFolder, error) {
	landmark, err := os.Stat(skill)
	if err != nil {
		return nil, err
	}
	wait, release, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	line.add("--block-fd", line.pass(wait))
	s := &scratchFolder{settled: make(chan struct{})}
	go func() {
		defer close(s.settled)
		defer release.Close()
		var sandbox struct {
			PID int `json:"child-pid"`
		}
		if json.NewDecoder(io.TeeReader(status, &s.reported)).Decode(&sandbox) == nil {
			s.root = awaitWork(ctx, fmt.Sprintf("/proc/%d/root", sandbox.PID), landmark)
		}
	}()
	return s, nil
}

// awaitWork opens /work under a process's root. That root is the host's until
// the sandbox is complete, which shows in its /skill being the landmark.
func awaitWork(ctx context.Context, root string, landmark fs.FileInfo) *os.Root {
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		info, err := os.Stat(root + "/skill")
		if err != nil || !os.SameFile(info, landmark) {
			continue
		}
		if work, err := os.OpenRoot(root + "/work"); err == nil {
			return work
		}
	}
	return nil
}

// copyTo copies the files, folders and links into dir, and frees the memory. It counts
// bytes again, because holes and hard links take little room until they are copied.
func (s *scratchFolder) copyTo(dir string, limit int64) error {
	if s.root == nil {
		return nil
	}
	defer s.root.Close()
	files := 0
	room := limit
	_ = s.root.Chmod(".", 0o700) // the walk reports it if it matters
	return fs.WalkDir(s.root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := s.root.Lstat(name)
		if err != nil {
			return err
		}
		files++
		if info.Mode().IsRegular() {
			room -= info.Size()
		}
		if files > maxFiles || room < 0 {
			return fmt.Errorf("it may have %d files and %d bytes", maxFiles, limit)
		}
		return s.copyEntry(name, info, filepath.Join(dir, name))
	})
}

func (s *scratchFolder) copyEntry(name string, info fs.FileInfo, to string) error {
	switch {
	case info.IsDir():
		return errors.Join(s.root.Chmod(name, 0o700), os.Mkdir(to, info.Mode().Perm()|0o700))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := s.root.Readlink(name)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !info.Mode().IsRegular(): // a pipe or socket holds nothing
		return nil
	}
	if err := s.root.Chmod(name, 0o600); err != nil {
		return err
	}
	from, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, from, info.Size())
	return errors.Join(err, file.Close())
}
