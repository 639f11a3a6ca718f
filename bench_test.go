package skills_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

const typicalBody = 8300

// baseline is the method of the fastest Go peer: one goroutine, os.DirFS, lines
// up to the closing fence, and the YAML library into a struct. Unlike that peer
// it carries on past a bad header.
func baseline(dir string) int {
	type front struct {
		Name, Description, License, Compatibility string
		Metadata                                  map[string]any
		AllowedTools                              any `yaml:"allowed-tools"`
	}
	fsys := os.DirFS(dir)
	var all []*front
	for _, e := range Must(fs.ReadDir(fsys, ".")) {
		f := Must(fsys.Open(e.Name() + "/SKILL.md"))
		r := bufio.NewReader(f)
		var head bytes.Buffer
		line, err := r.ReadBytes('\n')
		for opened := string(bytes.TrimSpace(line)) == "---"; opened && err == nil; head.Write(line) {
			if line, err = r.ReadBytes('\n'); string(bytes.TrimSpace(line)) == "---" {
				break
			}
		}
		f.Close()
		if v := new(front); yaml.Unmarshal(head.Bytes(), v) == nil {
			all = append(all, v)
		}
	}
	return len(all)
}

// floor lists dir, and opens, reads 4 KiB of and closes each SKILL.md, on every core.
func floor(dir string) {
	f := Must(os.Open(dir))
	names := Must(f.Readdirnames(-1))
	f.Close()
	var wg sync.WaitGroup
	for part := range slices.Chunk(names, len(names)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			buf := make([]byte, 4096)
			for _, name := range part {
				fd := Must(syscall.Open(dir+"/"+name+"/SKILL.md", syscall.O_RDONLY, 0))
				Must(syscall.Read(fd, buf))
				syscall.Close(fd)
			}
		})
	}
	wg.Wait()
}

// inputs runs a benchmark on generated skills of each number, and on the real ones.
func inputs(b *testing.B, sizes []int, run func(b *testing.B, dir string)) {
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) { run(b, Generate(b, n, typicalBody)) })
	}
	b.Run("real", func(b *testing.B) { run(b, Data(b, "corpus/flat")) })
}

// race times the functions in turn, so that all meet the same noise, and returns their medians.
func race(b *testing.B, funcs ...func()) []float64 {
	times := make([][]float64, len(funcs))
	for b.Loop() {
		for i, f := range funcs {
			runtime.GC() // none pays for another's garbage
			start := time.Now()
			f()
			times[i] = append(times[i], time.Since(start).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	medians := make([]float64, len(funcs))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

func heap() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// overhead returns the heap that a registry of dir holds for each skill, beyond its name and description.
func overhead(t testing.TB, dir string) float64 {
	before := heap()
	r := Load(t, skills.Dir(dir))
	held := heap() - before
	n := 0.0
	for _, e := range Must(os.ReadDir(dir)) {
		if info, _, ok := r.Owner(filepath.Join(dir, e.Name())); ok {
			held -= float64(len(info.Name) + len(info.Description))
			n++
		}
	}
	return held / n
}

func BenchmarkNew(b *testing.B) {
	inputs(b, []int{100, 1000, 10_000, 100_000}, func(b *testing.B, dir string) {
		t := race(b, func() { Load(b, skills.Dir(dir)) }, func() { baseline(dir) }, func() { floor(dir) })
		b.ReportMetric(t[0]*1e3, "ms")
		b.ReportMetric(t[1]/t[0], "x-faster-than-baseline")
		b.ReportMetric(t[0]/t[2], "x-floor")
		b.ReportMetric(overhead(b, dir), "B/skill")
	})
}

func BenchmarkOpen(b *testing.B) {
	inputs(b, []int{1000}, func(b *testing.B, dir string) {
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
			each(func(info skills.Info) { Must(r.OpenAsUser(info.Name)) }),
			each(func(info skills.Info) { Must(os.ReadFile(info.Location)) }),
			each(func(info skills.Info) { Must(r.OpenAsUser(info.Name)).Prompt() }))
		b.ReportMetric(t[0]*1e6/float64(len(infos)), "µs")
		b.ReportMetric(t[0]/t[1], "x-ReadFile")
		b.ReportMetric(t[2]*1e6/float64(len(infos)), "µs-with-Prompt")
	})
}

func BenchmarkIndexPrompt(b *testing.B) {
	inputs(b, []int{1000}, func(b *testing.B, dir string) {
		r := Load(b, skills.Dir(dir))
		r.IndexPrompt()
		b.ReportAllocs()
		for b.Loop() {
			r.IndexPrompt()
		}
	})
}
