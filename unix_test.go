//go:build unix

package skills_test

import (
	"io/fs"
	"syscall"
	"testing"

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

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func cpuSeconds() float64 {
	var u syscall.Rusage
	Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
}
