package skills_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// openFloor gets Open's main results from the standard library alone: the file, its hash, and up to 50 other files' names.
func openFloor(info skills.Info) {
	sha256.Sum256(Must(os.ReadFile(info.Location)))
	files := 0
	for folders := []string{info.Dir}; len(folders) > 0 && files <= 50; folders = folders[1:] {
		for _, e := range Must(os.ReadDir(folders[0])) {
			if e.IsDir() {
				folders = append(folders, folders[0]+"/"+e.Name())
			} else {
				files++
			}
		}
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

// BenchmarkReadLarge reads parts of a reference of 1 MB, with 2,000 sections.
func BenchmarkReadLarge(b *testing.B) {
	var reference strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&reference, "## Part %d\n%s\n", i, strings.Repeat("一些文字 and words. ", 22))
	}
	r, dir := Registry(b, Files{"big/SKILL.md": Skill("big"), "big/big.md": reference.String()})
	for name, ref := range map[string]string{"first page": "big.md", "later page": "big.md#page=20", "section": "big.md#part-1999"} {
		b.Run(name, func(b *testing.B) {
			t := race(b, func() { Must(r.Read("big", ref)).Prompt() }, func() { Must(os.ReadFile(dir + "/big/big.md")) })
			b.ReportMetric(t[0]*1e3, "ms")
			b.ReportMetric(t[0]/t[1], "x-ReadFile")
		})
	}
}
