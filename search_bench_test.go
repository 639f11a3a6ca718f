package skills_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func BenchmarkSearch(b *testing.B) {
	run := func(b *testing.B, dir string, queries []string) {
		r := Load(b, skills.Dir(dir))
		before := heap()
		r.Search("warm the index", 5)
		size := (heap() - before) / float64(len(r.List()))
		var times []float64
		for i := 0; b.Loop(); i++ {
			start := time.Now()
			r.Search(queries[i%len(queries)], 5)
			times = append(times, time.Since(start).Seconds())
		}
		b.ReportMetric(median(times)*1e6, "µs-median")
		b.ReportMetric(times[len(times)*99/100]*1e6, "µs-p99")
		b.ReportMetric(size, "B/skill")
	}
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := Generate(b, n, typicalBody)
			var queries []string // descriptions: some fifty words each
			for _, info := range Load(b, skills.Dir(dir)).List()[:500] {
				queries = append(queries, info.Description)
			}
			run(b, dir, queries)
		})
	}
	b.Run("16MiB", func(b *testing.B) {
		files := rivals()
		files["together/SKILL.md"] += strings.Repeat("Bridle knot ok.\n", 1<<20-1<<10)
		_, dir := Registry(b, files)
		run(b, dir, []string{rivalQuery})
	})
	b.Run("real", func(b *testing.B) {
		var texts []string
		for _, q := range queries(b) {
			texts = append(texts, q.Query)
		}
		run(b, Data(b, "search/skills"), texts)
	})
}

// BenchmarkFirstSearch compares a load and its first search with the baseline, which only loads.
func BenchmarkFirstSearch(b *testing.B) {
	run := func(b *testing.B, dir string) {
		loadAndSearch := func() { Load(b, skills.Dir(dir)).Search("rotate a pdf", 5) }
		loaded := 0
		t := race(b, loadAndSearch, func() { loaded = baseline(dir) })
		b.ReportMetric(float64(loaded), "baseline-skills")
		b.ReportMetric(t[0]*1e3, "ms")
		b.ReportMetric(t[0]/t[1], "x-baseline")
	}
	inputs(b, []int{10_000}, run)
	b.Run("searched", func(b *testing.B) { run(b, Data(b, "search/skills")) })
}

// BenchmarkSearchAfterEdit compares the search that follows a reload of one skill with the next one.
func BenchmarkSearchAfterEdit(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := Generate(b, n, 1000)
			r := settled(b, skills.Options{Roots: []skills.Root{skills.Dir(dir)}})
			search := func() { r.Search(tenantQuery, 5) }
			search()
			edits := 0
			edit := func() {
				edits++
				name := fmt.Sprintf("skill-%06d", edits*7919%n)
				Write(b, dir, Files{name + "/SKILL.md": Skill(name) + tenantQuery})
				Must(r.Reload(b.Context()))
			}
			t := race(b, edit, search, search)
			b.ReportMetric(t[1]*1e3, "ms")
			b.ReportMetric(t[2]*1e3, "ms-warm")
		})
	}
}
