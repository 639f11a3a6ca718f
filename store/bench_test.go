//go:build unix

package store_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// processorTime returns the seconds that do takes of all processors.
func processorTime(do func()) float64 {
	now := func() float64 {
		var u syscall.Rusage
		Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
	}
	runtime.GC()
	start := now()
	do()
	return now() - start
}

// BenchmarkGrowth reports the processor time for 3,000 skills, or 300,000 lines, over that for a tenth.
func BenchmarkGrowth(b *testing.B) {
	costs := func(n int) map[string]float64 {
		ctx, source := b.Context(), Generate(b, n, 200)
		s := Must(store.Open(Tree(b, nil)+"/.agents/skills", store.Options{}))
		cost := map[string]float64{}
		cost["install"] = processorTime(func() { Must(s.Install(ctx, source, none)) })
		for _, e := range Must(os.ReadDir(source)) {
			Write(b, source, Files{e.Name() + "/new.md": e.Name()})
		}
		cost["update"] = processorTime(func() { Must(s.Update(ctx, nil, none)) })
		OK(b, os.RemoveAll(s.Dir()))
		cost["frozen"] = processorTime(func() { Must(s.InstallFrozen(ctx, none)) })

		// Lines that match almost anywhere are the worst for finding the shortest difference.
		before, after := strings.Repeat("a\nb\n", 50*n), strings.Repeat("a\na\nb\nc\n", 25*n)
		// One small diff is over before the collector runs, so both sizes get as many lines in all.
		rounds := 15_000 / n
		cost["diff"] = processorTime(func() {
			for range rounds {
				store.Diff("a.md", before, after)
			}
		}) / float64(rounds)
		return cost
	}
	for b.Loop() {
		small, large := costs(300), costs(3000)
		for name := range small {
			growth := large[name] / small[name]
			b.ReportMetric(growth, name+"-growth")
			b.Logf("%s: %.2f s, then %.2f s", name, small[name], large[name])
			if growth > 15 {
				b.Errorf("%s: ten times the input takes %.1f times as long", name, growth)
			}
		}
	}
}

// BenchmarkOriginFilter reports a turn with the documented filter over one with a plain filter, at 20,000 skills.
func BenchmarkOriginFilter(b *testing.B) {
	dir := Generate(b, 20_000, 20)
	for i := 0; i < 20_000; i += 10 {
		Write(b, dir, Files{fmt.Sprintf(".store/history/skill-%06d.json", i): `{"format": 1, "versions": [{"origin": "agent", "digest": "sha256:0"}]}`})
	}
	s := Must(store.Open(dir, store.Options{}))
	r := Load(b, skills.Dir(dir))
	plain := r.Filter(func(info skills.Info) bool { return !strings.HasSuffix(info.Name, "0") })
	byOrigin := r.Filter(func(info skills.Info) bool { return s.Origin(info) != store.OriginAgent })
	Equal(b, byOrigin.IndexPrompt(), plain.IndexPrompt())
	turn := func(view *skills.Registry) float64 {
		start := time.Now()
		view.IndexPrompt()
		return time.Since(start).Seconds()
	}
	var plainTime, originTime float64
	for b.Loop() {
		plainTime += turn(plain)
		originTime += turn(byOrigin)
	}
	b.ReportMetric(originTime/plainTime, "x-plain")
	b.ReportMetric(1000*originTime/float64(b.N), "ms/turn")
}
