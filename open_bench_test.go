package skills_test

import (
	"crypto/sha256"
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// openFloor is the work that no reader with Open's results can leave out: it reads the file, hashes it and lists its folder.
func openFloor(info skills.Info) {
	sha256.Sum256(Must(os.ReadFile(info.Location)))
	if info.Dir != "" {
		Must(os.ReadDir(info.Dir))
	}
}

// BenchmarkOpen opens each skill once and writes its prompt. Only those of corpus/trees have other files to list.
func BenchmarkOpen(b *testing.B) {
	run := func(b *testing.B, dir string) {
		r := Load(b, skills.Dir(dir))
		infos := r.List()
		each := func(f func(skills.Info)) func() {
			return func() {
				for _, info := range infos {
					f(info)
				}
			}
		}
		t := race(b,
			each(func(info skills.Info) { Must(r.OpenAsUser(info.Name)).Prompt() }),
			each(func(info skills.Info) { Must(os.ReadFile(info.Location)) }),
			each(openFloor))
		b.ReportMetric(t[0]*1e6/float64(len(infos)), "µs")
		b.ReportMetric(t[0]/t[1], "x-ReadFile")
		b.ReportMetric(t[2]/t[1], "floor-x-ReadFile")
	}
	b.Run("generated", func(b *testing.B) { run(b, Generate(b, 1000, typicalBody)) })
	b.Run("flat", func(b *testing.B) { run(b, Data(b, "corpus/flat")) })
	b.Run("trees", func(b *testing.B) { run(b, Data(b, "corpus/trees")) })
}
