package notify_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skills/skills/internal/core/notify"
	. "github.com/skills/skills/internal/testkit"
)

func TestPollsPastTheDescriptorBudget(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows always polls")
	}
	notify.SetBudget(t, 50)
	files := Files{}
	for i := range 30 {
		files[fmt.Sprint(i, "/SKILL.md")] = Skill(fmt.Sprint("n", i))
	}
	r, dir := Registry(t, files)
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { OK(t, r.Watch(ctx, nil)) })
	Eventually(t, func() string { return cmp.Diff(1, len(r.Diagnostics())) })
	Contains(t, r.Diagnostics()[0].String(), "polling", "50 file descriptors")
	OK(t, os.RemoveAll(dir+"/7"))
	Eventually(t, func() string { return cmp.Diff(29, len(r.List())) })
}
