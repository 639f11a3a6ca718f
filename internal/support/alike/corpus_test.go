package alike_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills/internal/support/alike"
	. "github.com/skills/skills/internal/testkit"
)

// A note is a text, with the task that it truly describes.
type note struct{ text, task string }

// prompts returns the requests that publishers wrote for their skills. Each skill counts as one task.
func prompts(t *testing.T) (tunedOn, heldOut []note) {
	f := Must(os.Open(Data(t, "search/queries.jsonl")))
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		var p struct {
			Query, Source string
			Relevant      []string
		}
		OK(t, lines.Decode(&p))
		n := note{p.Query, p.Relevant[0]}
		if strings.HasPrefix(p.Source, "NVIDIA/") || strings.HasPrefix(p.Source, "samber/") {
			tunedOn = append(tunedOn, n)
		} else {
			heldOut = append(heldOut, n)
		}
	}
	return tunedOn, heldOut
}

// everyday reads a file that has a paragraph for each task and a line for each note. A model wrote and labelled them.
func everyday(path string) []note {
	var notes []note
	task := 0
	for line := range strings.Lines(string(Must(os.ReadFile(path)))) {
		if strings.TrimSpace(line) == "" {
			task++
			continue
		}
		notes = append(notes, note{line, fmt.Sprint(path, task)})
	}
	return notes
}

func byTask(notes []note) map[string][]note {
	tasks := map[string][]note{}
	for _, n := range notes {
		tasks[n.task] = append(tasks[n.task], n)
	}
	return tasks
}

// samples returns 100 journals of a size. For each ten notes, one task recurs with all its
// notes. The rest are drawn at random, but no other task gets more than two.
func samples(notes []note, size int) [][]note {
	tasks := byTask(notes)
	var journals [][]note
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		var journal []note
		taken := map[string]int{}
		for _, n := range mixed(r, notes) {
			if len(taken) < max(size/10, 1) && len(tasks[n.task]) >= 3 && taken[n.task] == 0 {
				journal = append(journal, tasks[n.task]...)
				taken[n.task] = len(tasks[n.task])
			}
		}
		for _, n := range mixed(r, notes) {
			if len(journal) < size && taken[n.task] < 2 {
				journal = append(journal, n)
				taken[n.task]++
			}
		}
		journals = append(journals, mixed(r, journal))
	}
	return journals
}

// orders returns a journal of all the notes in each of five orders.
func orders(notes []note) [][]note {
	var journals [][]note
	for seed := range uint64(5) {
		journals = append(journals, mixed(rand.New(rand.NewPCG(seed, 1)), notes))
	}
	return journals
}

func mixed(r *rand.Rand, notes []note) []note {
	notes = slices.Clone(notes)
	r.Shuffle(len(notes), func(a, b int) { notes[a], notes[b] = notes[b], notes[a] })
	return notes
}

// A tally counts how well journals were grouped.
type tally struct {
	groups, pure     int // a pure group has the notes of one task only
	recurring, found int // the tasks with three notes or more, and those of them that got a pure group
}

func (y *tally) add(t *testing.T, journal []note) {
	var texts []string
	for _, n := range journal {
		texts = append(texts, n.text)
	}
	found := map[string]bool{}
	for _, group := range Must(alike.Groups(t.Context(), texts, 3)) {
		y.groups++
		task := journal[group[0]].task
		if !slices.ContainsFunc(group, func(i int) bool { return journal[i].task != task }) {
			y.pure++
			found[task] = true
		}
	}
	y.found += len(found)
	for _, notes := range byTask(journal) {
		if len(notes) >= 3 {
			y.recurring++
		}
	}
}

// A measurement is a set of journals, with the least that their grouping must reach, in percent.
type measurement struct {
	name          string
	journals      [][]note
	purity, reach float64
}

func (m measurement) check(t *testing.T) {
	var y tally
	for _, journal := range m.journals {
		y.add(t, journal)
	}
	purity := 100 * float64(y.pure) / float64(max(y.groups, 1))
	reach := 100 * float64(y.found) / float64(y.recurring)
	t.Logf("%d of %d groups are pure (%.0f%%); %d of %d recurring tasks have a pure group (%.0f%%)",
		y.pure, y.groups, purity, y.found, y.recurring, reach)
	if purity < m.purity || reach < m.reach {
		t.Errorf("want %.0f%% of the groups pure, and %.0f%% of the tasks found", m.purity, m.reach)
	}
}

// The aim is 90% pure groups everywhere. Short journals on one subject miss it, and so do those of the held-out
// prompts, most of which are on marketing. Their floors are what is reached, so that it gets no worse.
func TestCorpus(t *testing.T) {
	tunedOn, heldOut := prompts(t)
	all := slices.Concat(tunedOn, heldOut)
	oneSubject := slices.DeleteFunc(slices.Clone(tunedOn), func(n note) bool { return !strings.HasPrefix(n.task, "golang-") })
	for _, m := range []measurement{
		{"all/whole", orders(all), 90, 4},
		{"all/8", samples(all, 8), 90, 33},
		{"all/30", samples(all, 30), 90, 25},
		{"all/100", samples(all, 100), 90, 4},
		{"tuned on/whole", orders(tunedOn), 90, 4},
		{"tuned on/8", samples(tunedOn, 8), 90, 43},
		{"tuned on/30", samples(tunedOn, 30), 90, 24},
		{"tuned on/100", samples(tunedOn, 100), 90, 5},
		{"tuned on, one subject/8", samples(oneSubject, 8), 80, 10},
		{"tuned on, one subject/30", samples(oneSubject, 30), 70, 4},
		{"held out/whole", orders(heldOut), 90, 1},
		{"held out/8", samples(heldOut, 8), 80, 20},
		{"held out/30", samples(heldOut, 30), 60, 10},
		{"held out/100", samples(heldOut, 100), 90, 1},
	} {
		t.Run(m.name, m.check)
	}
}

func TestEveryday(t *testing.T) {
	tunedOn := everyday("testdata/tuned-on.txt")
	heldOut := everyday("testdata/held-out.txt")
	for _, m := range []measurement{
		{"tuned on/whole", orders(tunedOn), 90, 40},
		{"tuned on/12", samples(tunedOn, 12), 90, 85},
		{"tuned on/30", samples(tunedOn, 30), 90, 80},
		{"held out/whole", orders(heldOut), 90, 50},
		{"held out/12", samples(heldOut, 12), 90, 80},
		{"held out/30", samples(heldOut, 30), 90, 63},
	} {
		t.Run(m.name, m.check)
	}
}
