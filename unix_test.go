//go:build unix

package skills_test

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestPipesDoNotBlock(t *testing.T) {
	dir := Tree(t, at(Files{"pipe/x": "", "kite/agents/x": ""}, "kite"))
	for _, name := range []string{"pipe/SKILL.md", "kite/notes.md", "kite/agents/openai.yaml", "top"} {
		OK(t, syscall.Mkfifo(dir+"/"+name, 0o600))
	}
	r := Load(t, skills.Dir(dir))
	Equal(t, codes(r.Diagnostics()), "bad-sidecar unreadable")
	_, err := r.Read("kite", "notes.md")
	Contains(t, err.Error(), "not a regular file")
}

func TestWatchOutlastsALackOfDescriptors(t *testing.T) {
	const inChild = "SKILLS_TEST_CHILD" // the limit is the whole process's
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), Must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		Contains(t, string(output), "--- PASS: "+t.Name())
		OK(t, err)
		return
	}
	dir := Tree(t, at(nil, "a", "group/b", ".staged/c"))
	opts := skills.Options{Roots: []skills.Root{skills.Dir(dir)}}
	w := startWatch(Must(skills.New(t.Context(), opts)), opts)
	defer w.stop()
	Write(t, dir, at(nil, "d"))
	Eventually(t, w.differs)
	w.take()

	var usual syscall.Rlimit
	OK(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	OK(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 0, Max: usual.Max}))
	OK(t, os.Rename(dir+"/.staged/c", dir+"/c")) // an event that takes no descriptor
	Eventually(t, func() string { return cmp.Diff(true, strings.Contains(codes(w.Diagnostics()), skills.CodeUnavailable)) })
	Equal(t, Names(w.List()), []string{"a", "b", "d"})
	wantOutage(t, "Open", errorOf(w.Open("a")))

	OK(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))
	Eventually(t, w.differs)
	Equal(t, w.take(), []string{"+c"})
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func cpuSeconds() float64 {
	var u syscall.Rusage
	Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
}
