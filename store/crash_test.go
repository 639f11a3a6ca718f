package store_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

var kills = flag.Int("kills", 40, "processes that TestKills kills")

// editions are two whole states of the skill, which differ in every file.
var editions = []Files{
	{"SKILL.md": Skill("tea") + "A", "refs/a.md": "A", "only-a": "A", ".env": "A"},
	{"SKILL.md": Skill("tea") + "B", "refs/a.md": "B", "only-b": "B", ".env": "B"},
}

func kitchen(t *testing.T) (*store.Store, string) {
	s, dir := project(t, nil)
	Write(t, dir+"/0", editions[0])
	Write(t, dir+"/1", editions[1])
	Must(s.Install(t.Context(), dir+"/0", none))
	return s, dir
}

// changes are the ways to change the skill.
var changes = []func(context.Context, *store.Store, string) error{
	func(ctx context.Context, s *store.Store, dir string) error {
		return second(s.Install(ctx, dir+"/1", store.InstallOptions{Force: true}))
	},
	func(ctx context.Context, s *store.Store, _ string) error { return s.Remove(ctx, "tea", false) },
	func(ctx context.Context, s *store.Store, _ string) error { return second(s.Rollback(ctx, "tea", 1)) },
}

// whole returns the source of the edition that the skill is, or "" if it is absent.
func whole(t *testing.T, s *store.Store) string {
	t.Helper()
	got := snapshot(s.Dir() + "/tea")
	for i, edition := range editions {
		if fmt.Sprint(got) == fmt.Sprint(edition) {
			return fmt.Sprint("./", i)
		}
	}
	if got != nil {
		t.Fatalf("neither old nor new: %v", got)
	}
	return ""
}

// agree checks that the next use of the store finds the records true to the folder.
func agree(t *testing.T, s *store.Store, dir string) {
	t.Helper()
	whole(t, s) // before anything is mended
	log := Must(s.Log(t.Context(), "tea"))
	source := whole(t, s)
	Equal(t, []string{log[len(log)-1].Author, locked(dir, "tea")["source"]}, []string{source, source})
	for _, v := range log {
		if v.Reason == "written by hand" {
			t.Fatalf("a change went unrecorded: %+v", log)
		}
	}
	// The trail has each version once, and ends with what is live.
	trail := snapshot(s.Dir() + "/.audit")
	Equal(t, strings.Count(trail["tea.jsonl"], "\n"), len(log))
	Equal(t, provenance(t, s, "tea").Changed, false)
}

func TestFailingWrites(t *testing.T) {
	for _, exchange := range []bool{true, false} {
		if exchange && runtime.GOOS == "windows" {
			continue // it has none, so both rounds would be the same
		}
		if !exchange {
			store.WithoutExchange(t)
		}
		for i, change := range changes {
			for n, reached := 2, true; reached; n++ {
				s, dir := kitchen(t)
				if i == 2 {
					OK(t, s.Remove(t.Context(), "tea", false))
				}
				stop := store.FailAt(n/2, n%2 == 1)
				err := change(t.Context(), s, dir)
				reached = stop()
				Equal(t, err != nil, reached)
				agree(t, s, dir)
				Must(s.Rollback(t.Context(), "tea", 1))
				Equal(t, whole(t, s), "./0")
			}
		}
	}
}

// TestChild is the body of the processes that other tests start.
func TestChild(t *testing.T) {
	dir, role := os.Getenv("STORE_TEST_DIR"), os.Getenv("STORE_TEST_ROLE")
	if dir == "" {
		return
	}
	ctx, s := t.Context(), Must(store.Open(dir+"/.agents/skills", store.Options{}))
	if strings.HasPrefix(role, "churn") {
		if role == "churn-false" {
			store.WithoutExchange(t)
		}
		fmt.Println("ready")
		for range 1000 {
			_ = changes[rand.IntN(len(changes))](ctx, s, dir) // removing what is absent fails
		}
		return
	}
	Must(s.Install(ctx, dir+"/sources@"+role, none))
	for n := 0; n < 3; {
		p := Must(s.Propose(ctx, store.Edit{Action: store.Patch, Name: "notes", Reason: role, Old: "END", New: fmt.Sprint(role, "-", n, "\nEND")}))
		if _, err := s.Approve(ctx, p.ID, false); errors.Is(err, store.ErrStale) {
			OK(t, s.Reject(ctx, p.ID))
		} else {
			OK(t, err)
			n++
		}
	}
}

func child(dir, role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^TestChild$")
	// What a killed process leaves in its scratch folder goes with dir.
	cmd.Env = append(os.Environ(), "STORE_TEST_DIR="+dir, "STORE_TEST_ROLE="+role, "TMPDIR="+dir, "TMP="+dir)
	return cmd
}

func TestKills(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s *store.Store
	var dir string
	inFlight := 0
	for i := range *kills {
		if i%50 == 0 {
			s, dir = kitchen(t)
		}
		cmd := child(dir, fmt.Sprint("churn-", i%2 == 0))
		out := Must(cmd.StdoutPipe())
		OK(t, cmd.Start())
		Must(bufio.NewReader(out).ReadString('\n'))
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond) // the random point
		OK(t, cmd.Process.Kill())
		_ = cmd.Wait() // killed
		if _, err := os.Stat(s.Dir() + "/.store/journal.json"); err == nil {
			inFlight++
		}
		agree(t, s, dir)
	}
	t.Logf("%d of %d kills came between staging and the last record", inFlight, *kills)
}

func TestEightWriters(t *testing.T) {
	s, dir := project(t, Files{".agents/skills/notes/SKILL.md": Skill("notes") + "END"})
	var wg sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("w", i)
		Write(t, dir, Files{"sources/" + name + "/SKILL.md": Skill(name)})
	}
	for i := range 8 {
		wg.Go(func() {
			if out, err := child(dir, fmt.Sprint("w", i)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	for i := range 8 {
		name := fmt.Sprint("w", i)
		Contains(t, snapshot(s.Dir())["notes/SKILL.md"], name+"-0\n", name+"-1\n", name+"-2\n")
		Equal(t, locked(dir, name)["source"], "./sources")
	}
	Equal(t, len(Must(s.Log(t.Context(), "notes"))), 1+8*3)
}
