package main

import (
	"bufio"
	"bytes"
	"io/fs"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/examples/integrations/internal/seaweed"
	. "github.com/skills/skills/internal/testkit"
)

// baseline is the method of the library's own benchmarks: one goroutine reads
// each SKILL.md up to its closing fence, and decodes that into a struct.
func baseline(t testing.TB, fsys fs.FS) (loaded int) {
	for _, entry := range Must(fs.ReadDir(fsys, ".")) {
		file := Must(fsys.Open(entry.Name() + "/SKILL.md"))
		lines := bufio.NewScanner(file)
		lines.Scan() // the opening fence
		var head bytes.Buffer
		for lines.Scan() && lines.Text() != "---" {
			head.WriteString(lines.Text() + "\n")
		}
		OK(t, file.Close())
		var header struct{ Name, Description string }
		OK(t, yaml.Unmarshal(head.Bytes(), &header))
		if header.Name != "" {
			loaded++
		}
	}
	return loaded
}

// BenchmarkLoad loads 1,000 skills from a store that is 5 ms away.
func BenchmarkLoad(b *testing.B) {
	const count = 1000
	bucket, w := connect(b, seaweed.Start(b), "bench/")
	upload(b, bucket, generate(b, count))
	w.delay = 5 * time.Millisecond
	w.count()

	var ours, theirs time.Duration
	for b.Loop() {
		began := time.Now()
		Equal(b, baseline(b, bucket), count)
		theirs += time.Since(began)
		b.ReportMetric(float64(w.count()), "baseline-requests")

		began = time.Now()
		Equal(b, len(Must(load(b.Context(), bucket)).List()), count)
		ours += time.Since(began)
		b.ReportMetric(float64(w.count()), "requests")
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs)/float64(b.N), "baseline-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "x-faster")
}
