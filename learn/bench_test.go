package learn_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

// journalOf returns a journal of n records. Half are of tasks that recur ten times, with a word changed.
func journalOf(b *testing.B, n int) (*learn.Journal, *skills.Registry) {
	words := func(seed uint64, count int) string {
		random := rand.New(rand.NewPCG(seed, 1))
		var all []string
		for range count {
			all = append(all, Word(random.Uint64N(20_000)))
		}
		return strings.Join(all, " ")
	}
	var lines strings.Builder
	for i := range uint64(n) {
		task := words(i+1<<32, 12)
		if i%2 == 0 {
			task = words(i%uint64(n/10), 11) + " " + words(i+1<<32, 1)
		}
		line := map[string]any{"format": 1, "id": fmt.Sprint(i), "time": time.Now(), "task": task, "worked": words(i+1<<33, 30)}
		OK(b, json.NewEncoder(&lines).Encode(line))
	}
	dir := Tree(b, Files{".journal/tasks-00000001-a.jsonl": lines.String(), "tea/SKILL.md": Skill("tea")})
	return learn.Open(Must(store.Open(dir, store.Options{})), learn.Options{}), Load(b, skills.Dir(dir))
}

// BenchmarkReflect reports how the time grows from 10,000 records to 100,000, with a scripted model.
func BenchmarkReflect(b *testing.B) {
	reflect := func(n int) time.Duration {
		journal, r := journalOf(b, n)
		began := time.Now()
		outcomes := Must(journal.Reflect(b.Context(), r, replying(`{"action": "none"}`), learn.ReflectOptions{}))
		took := time.Since(began)
		if len(outcomes) < n/25 {
			b.Fatalf("%d tasks recur among %d records", len(outcomes), n)
		}
		return took
	}
	var small, large time.Duration
	for b.Loop() {
		small += reflect(10_000)
		large += reflect(100_000)
	}
	b.ReportMetric(float64(large.Milliseconds())/float64(b.N), "ms/100k")
	b.ReportMetric(float64(large)/float64(small), "x-10k")
}

func BenchmarkJournal(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		journal, r := journalOf(b, n)
		c := conversation.New(r, conversation.Options{})
		task := Must(journal.Records(b.Context()))[0].Task
		run := func(name string, do func()) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					do()
				}
			})
		}
		run("first Recall", func() {
			fresh := learn.Open(Must(store.Open(r.List()[0].Dir+"/..", store.Options{})), learn.Options{})
			Must(fresh.Recall(b.Context(), c, task))
		})
		Must(journal.Recall(b.Context(), c, task))
		run("Recall", func() { Must(journal.Recall(b.Context(), c, task)) })
		run("Record", func() { Must(journal.Record(b.Context(), learn.Record{Task: task})) })
		run("Loaded", func() { journal.Loaded("tea") })
	}
}
