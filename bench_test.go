package skills_test

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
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

// settled loads dir once its files are too old to change unnoticed.
func settled(b *testing.B, opts skills.Options) *skills.Registry {
	time.Sleep(50 * time.Millisecond)
	return Must(skills.New(b.Context(), opts))
}

func BenchmarkReload(b *testing.B) {
	inputs(b, []int{1000, 10_000}, func(b *testing.B, dir string) {
		r := settled(b, skills.Options{Roots: []skills.Root{skills.Dir(dir)}})
		t := race(b, func() { Must(r.Reload(b.Context())) }, func() { Load(b, skills.Dir(dir)) })
		b.ReportMetric(t[0]*1e3, "ms")
		b.ReportMetric(t[0]/t[1], "x-New")
	})
}

// BenchmarkWatchEdit times a change to one skill, up to the callback. That includes the 10 ms of quiet that Watch waits for.
func BenchmarkWatchEdit(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := Generate(b, n, typicalBody)
			r := settled(b, skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Logger: slog.New(slog.DiscardHandler)})
			changed := make(chan struct{}, 1)
			go func() { OK(b, r.Watch(b.Context(), func(skills.Change) { changed <- struct{}{} })) }()
			edits := 0
			write := func(name string) {
				edits++
				Write(b, dir, Files{name + "/SKILL.md": Skill(name, fmt.Sprint("version: ", edits))})
				<-changed
			}
			edit := func() { write(fmt.Sprintf("skill-%06d", edits*37%n)) }
			add := func() { write("the-last") }
			remove := func() {
				OK(b, os.RemoveAll(dir+"/the-last"))
				<-changed
			}
			edit()
			t := race(b, edit, add, remove)
			b.ReportMetric(t[0]*1e3, "ms")
			b.ReportMetric(t[1]*1e3, "ms-add")
			b.ReportMetric(t[2]*1e3, "ms-remove")
		})
	}
}

// BenchmarkWatchIdle needs -benchtime=120s to include several safety polls.
func BenchmarkWatchIdle(b *testing.B) {
	dir := Generate(b, 1000, typicalBody)
	for name, root := range map[string]skills.Root{"events": skills.Dir(dir), "polling": skills.FS(os.DirFS(dir))} {
		b.Run(name, func(b *testing.B) {
			w := startWatch(settled(b, skills.Options{Roots: []skills.Root{root}}), skills.Options{})
			defer w.stop()
			time.Sleep(min(30*time.Second, Must(time.ParseDuration(flag.Lookup("test.benchtime").Value.String())))) // polling backs off
			start := cpuSeconds()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(100*(cpuSeconds()-start)/b.Elapsed().Seconds(), "%CPU")
		})
	}
}

// BenchmarkLookupDuringReload compares a reader's median time while reloads run and while none does.
func BenchmarkLookupDuringReload(b *testing.B) {
	r := settled(b, skills.Options{Roots: []skills.Root{skills.Dir(Generate(b, 10_000, 100))}})
	read := func() float64 {
		times := make([]float64, 5000)
		for i := range times {
			start := time.Now()
			for range 100 {
				Must(r.Lookup("skill-004711"))
			}
			times[i] = time.Since(start).Seconds()
		}
		return median(times)
	}
	var ratios []float64
	for b.Loop() {
		idle := read()
		ctx, cancel := context.WithCancel(b.Context())
		var wg sync.WaitGroup
		wg.Go(func() {
			for ctx.Err() == nil {
				_, _ = r.Reload(ctx) // the last one is cancelled
			}
		})
		ratios = append(ratios, read()/idle)
		cancel()
		wg.Wait()
	}
	b.ReportMetric(median(ratios), "x-idle")
}

func BenchmarkIndexOverBudget(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := Load(b, skills.Dir(Generate(b, n, 10)))
			t := race(b, func() { r.Index(skills.IndexOptions{}) }, func() { r.Index(skills.IndexOptions{Budget: 40 * n}) })
			b.ReportMetric(t[0]*1e3, "ms-default-budget")
			b.ReportMetric(t[1]*1e6/float64(n), "µs/skill-all-shortened")
		})
	}
}
