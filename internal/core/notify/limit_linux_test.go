package notify_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skills/skills/internal/core/notify"
	. "github.com/skills/skills/internal/testkit"
)

func TestWatchesOnlyFoldersPastTheLimit(t *testing.T) {
	notify.SetWatchLimit(t, 2)
	r, dir := Registry(t, Files{"a/SKILL.md": Skill("a"), "b/SKILL.md": Skill("b"), "c/SKILL.md": Skill("c")})
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { OK(t, r.Watch(ctx, nil)) })
	Eventually(t, func() string { return cmp.Diff(1, len(r.Diagnostics())) })
	Contains(t, r.Diagnostics()[0].String(), "polling", "max_user_watches")

	Write(t, dir, Files{"a/SKILL.md": Skill("z")})
	Eventually(t, func() string { return cmp.Diff([]string{"b", "c", "z"}, Names(r.List())) })
	Equal(t, isWatched(dir), true)
	Equal(t, isWatched(dir+"/a"), false)
}

// isWatched reports whether this process has an inotify watch on dir.
func isWatched(dir string) bool {
	watch := fmt.Sprintf(" ino:%x ", Must(os.Stat(dir)).Sys().(*syscall.Stat_t).Ino)
	return slices.ContainsFunc(Must(filepath.Glob("/proc/self/fdinfo/*")), func(path string) bool {
		info, _ := os.ReadFile(path) // it may have closed
		return strings.Contains(string(info), watch)
	})
}
