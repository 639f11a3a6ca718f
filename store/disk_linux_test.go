package store_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// smallDisk mounts 1 MiB on a new folder.
func smallDisk(t *testing.T) string {
	dir := Tree(t, nil)
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
		t.Skipf("this user cannot mount a file system: %v", err)
	}
	t.Cleanup(func() { OK(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func makeReadOnly(t *testing.T, disk string) {
	OK(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

func TestAFullDiskChangesNothing(t *testing.T) {
	for left, full := int64(0), true; full; left += 4 << 10 {
		disk := smallDisk(t)
		source := Tree(t, editions[0])
		// A long lock file needs more room than all that is written before the swap.
		Write(t, disk, Files{"skills-lock.json": fmt.Sprintf(`{"version": 1, "note": %q}`, strings.Repeat("x", 40<<10))})
		s := Must(store.Open(disk, store.Options{}))
		Must(s.Install(t.Context(), source, none))
		Write(t, source, Files{"refs/a.md": "Newer"})
		var free syscall.Statfs_t
		OK(t, syscall.Statfs(disk, &free))
		OK(t, os.WriteFile(disk+"/filler", make([]byte, int64(free.Bavail)*free.Bsize-left), 0o644))

		_, err := s.Update(t.Context(), nil, none)
		full = errors.Is(err, syscall.ENOSPC)
		got := snapshot(disk + "/tea")["refs/a.md"]
		versions := len(Must(s.Log(t.Context(), "tea")))
		if full {
			Contains(t, err.Error(), "changed", "!live")
			Equal(t, fmt.Sprint(got, versions), "A1")
		} else {
			OK(t, err)
			Equal(t, fmt.Sprint(got, versions), "Newer2")
			Equal(t, left > 0, true)
		}
	}
}

func TestAReadOnlyStore(t *testing.T) {
	t.Run("is read", func(t *testing.T) {
		disk := smallDisk(t)
		s := Must(store.Open(disk, store.Options{}))
		Must(s.Install(t.Context(), Tree(t, editions[0]), none))
		p := Must(s.Propose(t.Context(), store.Edit{Action: store.Create, Name: "kite", Reason: "It flew.", Description: "Flies.", Content: "Run."}))
		makeReadOnly(t, disk)
		Equal(t, len(Must(s.Log(t.Context(), "tea"))), 1)
		Equal(t, len(Must(s.Proposals(t.Context()))), 1)
		Contains(t, Must(s.Review(t.Context(), p.ID)).Change.Diff, "+Run.")
		Must(s.InstallFrozen(t.Context(), none))
		for _, err := range []error{second(s.Approve(t.Context(), p.ID, false)), s.Remove(t.Context(), "tea", false)} {
			is(t, err, syscall.EROFS)
			Contains(t, err.Error(), "it was not changed", "!earlier")
		}
	})
	t.Run("is read after a crash", func(t *testing.T) {
		disk := smallDisk(t)
		OK(t, os.CopyFS(disk, os.DirFS("testdata/v1")))
		OK(t, os.Rename(disk+"/records", disk+"/.store"))
		makeReadOnly(t, disk)
		Equal(t, len(Must(Must(store.Open(disk, store.Options{})).Log(t.Context(), "tea"))), 2)
	})
	t.Run("lock file stops a change before it is made", func(t *testing.T) {
		disk := smallDisk(t)
		makeReadOnly(t, disk)
		s := Must(store.Open(t.TempDir(), store.Options{LockFile: disk + "/skills-lock.json"}))
		is(t, second(s.Install(t.Context(), Tree(t, editions[0]), none)), syscall.EROFS)
		Equal(t, snapshot(s.Dir()+"/tea"), nil)
	})
}
