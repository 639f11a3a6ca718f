package learn_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

func (p project) segments() []string { return Must(filepath.Glob(filepath.Join(p.Dir(), "tasks-*"))) }

func (p project) allBytes() string {
	var all strings.Builder
	for _, path := range Must(filepath.Glob(filepath.Join(p.Dir(), "*"))) {
		all.Write(Must(os.ReadFile(path)))
	}
	return all.String()
}

func TestRecordLeavesOutSecrets(t *testing.T) {
	p := newProject(t, nil)
	token := "gh" + "p_" + strings.Repeat("k7Qm", 9)
	written := Must(p.Record(t.Context(), learn.Record{
		Task:   "Push with " + token,
		Worked: "DB_PASSWORD=teapot make seed",
		Failed: "psql postgres://app:kettle@db",
		Skills: []string{"deploy", token, "deploy"},
	}))
	Contains(t, p.allBytes(), "make seed", "!k7Qm", "!teapot", "!kettle")
	Equal(t, written.Skills, []string{"deploy", "ghp_…"})
	Equal(t, Must(p.Records(t.Context())), []learn.Record{written})
}

func TestRecordRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		record   learn.Record
		tooLarge bool
	}{
		"no task":         {record: learn.Record{Worked: "All."}},
		"an unseen task":  {record: learn.Record{Task: "\u200b \n"}},
		"a long text":     {learn.Record{Task: "Tea.", Failed: strings.Repeat("茶", 4001)}, true},
		"too many skills": {learn.Record{Task: "Tea.", Skills: make([]string, 201)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			_, err := p.Record(t.Context(), c.record)
			Equal(t, err != nil, true)
			Equal(t, errors.Is(err, skills.ErrTooLarge), c.tooLarge)
			Equal(t, p.allBytes(), "")
		})
	}
}

func TestJournalIsPrivate(t *testing.T) {
	p := newProject(t, Files{"tea/SKILL.md": Skill("tea")})
	p.note("Brew tea.")
	Equal(t, len(p.registry().Diagnostics()), 0)
	if runtime.GOOS != "windows" {
		Equal(t, Must(os.Stat(p.Dir())).Mode().Perm(), 0o700)
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	OK(t, exec.Command("git", "init", "-q", p.store.Dir()).Run())
	untracked := Must(exec.Command("git", "-C", p.store.Dir(), "ls-files", "--others", "--exclude-standard").Output())
	Equal(t, string(untracked), "tea/SKILL.md\n")
}

func TestJournalFollowsNoLink(t *testing.T) {
	for _, name := range []string{".journal", ".journal/usage.jsonl", ".journal/write.lock", ".journal/.gitignore"} {
		t.Run(name, func(t *testing.T) {
			elsewhere := t.TempDir()
			target := filepath.Join(elsewhere, "file")
			if name == ".journal" {
				target = elsewhere
			}
			p := newProject(t, Files{name: "-> " + target})
			_, err := p.Record(t.Context(), learn.Record{Task: "Brew tea."})
			Contains(t, fmt.Sprint(err), "a journal")
			Equal(t, len(Must(os.ReadDir(elsewhere))), 0)
		})
	}
}

func TestJournalIsBounded(t *testing.T) {
	const bound = 32 << 10
	p := newProject(t, nil)
	p.Journal = p.open(learn.Options{MaxBytes: bound})
	Must(p.Record(t.Context(), learn.Record{Task: "The first task.", Skills: []string{"tea"}}))
	var written []string
	for i := range 200 {
		written = append(written, fmt.Sprint("Task ", i, strings.Repeat(" more", 60)))
	}
	p.note(written...)

	size := int64(0)
	for _, path := range p.segments() {
		size += Must(os.Stat(path)).Size()
	}
	if size > bound || size < bound*3/4 {
		t.Errorf("the records take %d bytes, with a bound of %d", size, bound)
	}
	kept := p.tasks()
	Equal(t, kept, written[len(written)-len(kept):])
	Equal(t, Must(p.Usage(t.Context())).Skills["tea"].Last.IsZero(), false)
}

func TestDamageCostsNoOtherRecord(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(string) string
		damaged bool
	}{
		"half a line":       {func(s string) string { return s + s[:30] }, true},
		"zeros":             {func(s string) string { return s + "\x00\x00\x00" }, true},
		"a line of another": {func(s string) string { return `{"task": "No format."}` + "\n" + s }, true},
		"a BOM and CRLF":    {change: func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }},
		"no last line end":  {change: strings.TrimSpace},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.note("One.")
			path := p.segments()[0]
			OK(t, os.WriteFile(path, []byte(c.change(string(Must(os.ReadFile(path))))), 0o600))
			Equal(t, p.tasks(), []string{"One."})
			p.note("Two.")
			Equal(t, p.tasks(), []string{"One.", "Two."})
			Equal(t, strings.Contains(p.log.String(), "damaged"), c.damaged)
		})
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	p := newProject(t, Files{".journal/tasks-00000001-a.jsonl": `{"format": 2, "task": ["Tea."]}` + "\n"})
	_, err := p.Records(t.Context())
	Contains(t, fmt.Sprint(err), "has format 2, and this release reads 1")
}

// testdata/v1 is a journal of format 1. It must never be changed.
func TestFormat1Opens(t *testing.T) {
	p := newProject(t, nil)
	OK(t, os.CopyFS(p.Dir(), os.DirFS("testdata/v1")))
	noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

	records := Must(p.Records(t.Context()))
	Equal(t, len(records), 4)
	Equal(t, records[0], learn.Record{
		ID: "aaaaaaaaaaaa", Time: noon, Task: "Brew green tea.", Worked: "Water at 80 °C.", Failed: "Boiling water.", Skills: []string{"brew-tea"},
	})
	Equal(t, Must(p.Recurring(t.Context(), 1))[0].Fresh, []string{"dddddddddddd"})
	Equal(t, Must(p.Usage(t.Context())), learn.Usage{
		Skills: map[string]learn.Use{"brew-tea": {Loads: 3, Last: noon.AddDate(0, 0, 1)}},
		Days:   []time.Time{noon.Add(-12 * time.Hour), noon.Add(12 * time.Hour)},
	})
	Equal(t, p.log.String(), "")
}

const writerVariable = "LEARN_TEST_WRITER"

// TestMain makes this program a writer, if asked. It prints the ID of each finished record, until it is killed.
func TestMain(m *testing.M) {
	dir := os.Getenv(writerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	journal := learn.Open(Must(store.Open(dir, store.Options{})), learn.Options{})
	for {
		r := learn.Record{Task: "Brew tea.", Worked: strings.Repeat("Pour. ", rand.N(600)), Skills: []string{"tea"}}
		fmt.Println(Must(journal.Record(context.Background(), r)).ID)
	}
}

func TestKilledWritersLoseNoRecord(t *testing.T) {
	const atOnce, killsEach = 4, 50
	p := newProject(t, nil)
	finished := make([][]string, atOnce)
	var wg sync.WaitGroup
	for i := range atOnce {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for range killsEach {
				finished[i] = append(finished[i], writeUntilKilled(t, p.store.Dir(), random)...)
			}
		})
	}
	wg.Wait()

	copies := map[string]int{}
	for _, r := range Must(p.Records(t.Context())) {
		copies[r.ID]++
	}
	all := slices.Concat(finished...)
	if len(all) < atOnce*killsEach {
		t.Fatalf("only %d records were finished", len(all))
	}
	for _, id := range all {
		Equal(t, copies[id], 1)
	}
	Must(p.Usage(t.Context()))
}

// writeUntilKilled kills a writer at a random moment after its first record, and returns the IDs that it printed.
func writeUntilKilled(t *testing.T, dir string, random *rand.Rand) []string {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), writerVariable+"="+dir)
	cmd.Stderr = t.Output()
	lines := bufio.NewScanner(Must(cmd.StdoutPipe()))
	Must(0, cmd.Start())
	var ids []string
	for lines.Scan() {
		if ids == nil {
			time.AfterFunc(time.Duration(random.IntN(3000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
		}
		ids = append(ids, lines.Text())
	}
	_ = cmd.Wait() // it was killed
	return ids
}
