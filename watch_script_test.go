package skills_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/atomicfile"
	. "github.com/skills/skills/internal/testkit"
)

// A watched registry records what its Watch is told.
type watched struct {
	*skills.Registry
	opts skills.Options
	stop func()

	mu      sync.Mutex
	changes []string               // "+name", "~name" and "-name"
	mirror  map[string]skills.Info // the list, as the changes alone would have it
}

func startWatch(r *skills.Registry, opts skills.Options) *watched {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watched{Registry: r, opts: opts, mirror: map[string]skills.Info{}}
	for _, info := range r.List() {
		w.mirror[info.Name] = info
	}
	var wg sync.WaitGroup
	w.stop = func() { cancel(); wg.Wait() }
	wg.Go(func() {
		Must(0, r.Watch(ctx, func(c skills.Change) {
			w.mu.Lock()
			defer w.mu.Unlock()
			for mark, infos := range map[string][]skills.Info{"+": c.Added, "~": c.Updated, "-": c.Removed} {
				for _, info := range infos {
					w.changes = append(w.changes, mark+info.Name)
					w.mirror[info.Name] = info
					if mark == "-" {
						delete(w.mirror, info.Name)
					}
				}
			}
		}))
	})
	return w
}

// differs says how the registry, or what its Watch was told, differs from a fresh load.
func (w *watched) differs() string {
	fresh, err := skills.New(context.Background(), w.opts)
	if err != nil {
		return err.Error()
	}
	want := map[string]skills.Info{}
	for _, info := range fresh.List() {
		want[info.Name] = info
	}
	diagnostics := slices.DeleteFunc(w.Diagnostics(), func(d skills.Diagnostic) bool { return d.Code == "polling" })
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Diff(fresh.List(), w.List()) + cmp.Diff(fmt.Sprint(fresh.Diagnostics()), fmt.Sprint(diagnostics)) +
		cmp.Diff(fresh.Version(), w.Version()) + cmp.Diff(want, w.mirror)
}

// take returns the changes since the last call, sorted and each once.
func (w *watched) take() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	changes := w.changes
	w.changes = nil
	slices.Sort(changes)
	return slices.Compact(changes)
}

// bothWays runs a test with file events, and with polling.
func bothWays(t *testing.T, run func(t *testing.T, poll time.Duration)) {
	t.Run("events", func(t *testing.T) { run(t, 0) })
	t.Run("polling", func(t *testing.T) { run(t, 5*time.Millisecond) })
}

// watchesBelow counts this process's inotify watches on folders in dir, and those in all.
func watchesBelow(dir string) (below, all int) {
	var watches string
	for _, path := range Must(filepath.Glob("/proc/self/fdinfo/*")) {
		info, _ := os.ReadFile(path) // it may have closed
		watches += string(info)
	}
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			below += strings.Count(watches, fmt.Sprintf(" ino:%x ", inode(info)))
		}
		return nil
	})
	return below, strings.Count(watches, "inotify wd:")
}

// TestWatchScripts runs testdata/watch. Beside testscript's own commands, a script has:
//
//	watch KIND:DIR...       load these roots (dir, project or plugin), and watch them
//	skill DIR [TEXT]        write a skill in place, named after DIR, with TEXT as its description
//	fill DIR N              make N folders in DIR, each with a file
//	move FROM TO            mv, which on Windows waits for the watcher to close what it is reading
//	remove PATH...          rm, likewise
//	touch FILE              change the file's times and nothing else
//	same-tick FILE OLD NEW  replace text, and put the file's time back
//	churn DIR N             create, rename and delete a skill in DIR, N times
//	expect [CHANGE...]      wait until the registry equals a fresh load; it was told exactly these changes
//	expect *                the same, whatever it was told
//	watches DIR N           at most N folders in DIR are watched
func TestWatchScripts(t *testing.T) {
	bothWays(t, func(t *testing.T, poll time.Duration) {
		type key struct{}
		current := func(ts *testscript.TestScript) **watched { return ts.Value(key{}).(**watched) }
		skill := func(ts *testscript.TestScript, dir, text string) {
			ts.Check(os.MkdirAll(dir, 0o755))
			ts.Check(os.WriteFile(dir+"/SKILL.md", []byte(strings.Replace(Skill(filepath.Base(dir)), "About", text, 1)), 0o644))
		}
		remove := func(ts *testscript.TestScript, path string) {
			ts.Check(atomicfile.WhenFree(func() error { return os.RemoveAll(path) }))
		}
		commands := map[string]func(*testscript.TestScript, []string){
			"watch": func(ts *testscript.TestScript, args []string) {
				opts := skills.Options{PollInterval: poll}
				for _, arg := range args {
					kind, dir, _ := strings.Cut(arg, ":")
					opts.Roots = append(opts.Roots, map[string]skills.Root{
						"dir": skills.Dir(ts.MkAbs(dir)), "project": skills.Project(ts.MkAbs(dir)), "plugin": skills.Plugin(ts.MkAbs(dir)),
					}[kind])
				}
				w := startWatch(Must(skills.New(t.Context(), opts)), opts)
				*current(ts) = w
				ts.Defer(w.stop)
			},
			"skill": func(ts *testscript.TestScript, args []string) {
				skill(ts, ts.MkAbs(args[0]), strings.Join(append(args[1:], "Text."), " "))
			},
			"fill": func(ts *testscript.TestScript, args []string) {
				for i := range Must(strconv.Atoi(args[1])) {
					skill(ts, ts.MkAbs(fmt.Sprint(args[0], "/n", i)), "Filler.")
				}
			},
			"move": func(ts *testscript.TestScript, args []string) {
				ts.Check(atomicfile.Rename(ts.MkAbs(args[0]), ts.MkAbs(args[1])))
			},
			"remove": func(ts *testscript.TestScript, args []string) {
				for _, path := range args {
					remove(ts, ts.MkAbs(path))
				}
			},
			"touch": func(ts *testscript.TestScript, args []string) {
				later := time.Now().Add(time.Hour)
				ts.Check(os.Chtimes(ts.MkAbs(args[0]), later, later))
			},
			"same-tick": func(ts *testscript.TestScript, args []string) {
				path := ts.MkAbs(args[0])
				was := Must(os.Stat(path)).ModTime()
				ts.Check(os.WriteFile(path, []byte(strings.Replace(ts.ReadFile(path), args[1], args[2], 1)), 0o644))
				ts.Check(os.Chtimes(path, was, was))
			},
			"churn": func(ts *testscript.TestScript, args []string) {
				a, b := ts.MkAbs(args[0]+"/churn-a"), ts.MkAbs(args[0]+"/churn-b")
				for range Must(strconv.Atoi(args[1])) {
					skill(ts, a, "Churn.")
					_, err := (*current(ts)).Reload(t.Context())
					ts.Check(err)
					ts.Check(atomicfile.Rename(a, b))
					remove(ts, b)
				}
			},
			"expect": func(ts *testscript.TestScript, args []string) {
				w := *current(ts)
				var got []string
				Eventually(ts, func() string {
					diff := w.differs()
					if got = append(got, w.take()...); slices.Contains(args, "*") {
						return diff
					}
					slices.Sort(got)
					return diff + cmp.Diff(strings.Join(slices.Sorted(slices.Values(args)), " "), strings.Join(slices.Compact(got), " "))
				})
			},
			"watches": func(ts *testscript.TestScript, args []string) {
				if runtime.GOOS != "linux" {
					return
				}
				Eventually(ts, func() string {
					if n, _ := watchesBelow(ts.MkAbs(args[0])); n > Must(strconv.Atoi(args[1])) || (n == 0) != (poll > 0) {
						return fmt.Sprint(n, " watches")
					}
					return ""
				})
			},
		}
		params := testscript.Params{
			Dir:   "testdata/watch",
			Setup: func(env *testscript.Env) error { env.Values[key{}] = new(*watched); return nil },
			Cmds:  map[string]func(*testscript.TestScript, bool, []string){},
		}
		for name, command := range commands {
			params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { command(ts, args) }
		}
		testscript.Run(t, params)
	})
}
