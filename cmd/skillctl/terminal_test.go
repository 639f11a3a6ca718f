//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/clipperhouse/displaywidth"
	"github.com/creack/pty"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
	"github.com/skills/skills/wellknown"
)

const (
	longAbout = "Brews tea of any kind, and says how long each must steep. Use it when someone wants tea, or asks why theirs is bitter, weak or cold."
	longName  = "a-skill-with-a-rather-long-name"
)

// A project is a folder with awkward skills, a proposal, and a home folder of its own.
type project struct{ dir, proposal string }

func newProject(t *testing.T) project {
	skill := func(name, about string) string {
		return "---\nname: " + name + "\ndescription: " + about + "\n---\n" + longAbout + "\n"
	}
	dir := Tree(t, Files{
		"home/.keep":                  "",
		"s/tea/SKILL.md":              skill("tea", longAbout),
		"s/" + longName + "/SKILL.md": skill(longName, "Flies kites: high ones."),
		"s/cha/SKILL.md":              skill("cha", strings.Repeat("先把水烧开，再放茶叶🍵", 9)),
		"s/bare/SKILL.md":             "No header, and a [link](gone.md) \x1b[2J.\n",
		"new/boat/SKILL.md":           skill("boat", longAbout),
	})
	s := Must(store.Open(filepath.Join(dir, "s"), store.Options{}))
	edit := store.Edit{Action: store.Create, Name: "kite", Author: "agent", Reason: longAbout, Description: "Flies.", Content: longAbout}
	return project{dir: dir, proposal: Must(s.Propose(t.Context(), edit)).ID}
}

func (p project) command(t *testing.T, args string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "skillctl", strings.Fields(args)...)
	cmd.Dir = p.dir
	cmd.Env = append([]string{"HOME=" + filepath.Join(p.dir, "home"), "PATH=" + os.Getenv("PATH"), "TERM=xterm"}, env...)
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0") // under -race, each exit would wait a second
	return cmd
}

// A window is a pseudo-terminal with a command in it.
type window struct {
	cmd      *exec.Cmd
	keyboard *os.File
	closed   chan struct{}

	mu   sync.Mutex
	sent bytes.Buffer
}

// inWindow starts cmd. Each of its streams that is not set yet goes to the terminal.
func inWindow(t *testing.T, cmd *exec.Cmd, columns int) *window {
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(columns), Rows: 24})
	OK(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	w := &window{cmd: cmd, keyboard: keyboard, closed: make(chan struct{})}
	go func() {
		_, _ = io.Copy(w, keyboard) // Linux ends it with an error
		close(w.closed)
	}()
	return w
}

func (w *window) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent.Write(data)
}

func (w *window) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.ReplaceAll(w.sent.String(), "\r\n", "\n")
}

// wait returns all that the command sent.
func (w *window) wait() string {
	_ = w.cmd.Wait() // some commands are meant to fail
	<-w.closed
	return w.String()
}

func (w *window) await(t *testing.T, part string) {
	Eventually(t, func() string {
		if sent := w.String(); !strings.Contains(sent, part) {
			return fmt.Sprintf("no %q in %q", part, sent)
		}
		return ""
	})
}

func (w *window) press(keys string) { Must(w.keyboard.WriteString(keys)) }

var colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// visible returns what stays on the screen: no colours, and nothing that was written over.
func visible(sent string) string {
	var rows []string
	for line := range strings.SplitSeq(colours.ReplaceAllString(sent, ""), "\n") {
		var row []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			row = append(over, row[min(len(over), len(row)):]...)
		}
		rows = append(rows, strings.TrimRight(string(row), " "))
	}
	return strings.Join(rows, "\n")
}

func checkFits(t *testing.T, shown string, columns int) {
	t.Helper()
	Contains(t, shown, "!level=", "!time=", "!\x1b")
	for row := range strings.SplitSeq(shown, "\n") {
		toCopy := len(strings.Fields(row)) == 1 && strings.Contains(row, "/") || strings.HasPrefix(row, "  skillctl ")
		if displaywidth.String(row) > columns && !toCopy {
			t.Errorf("%q is over %d columns", row, columns)
		}
	}
}

func TestTerminalFits(t *testing.T) {
	const (
		install = "install --to s ./new"
		remove  = "remove --to s boat"
		approve = "review --to s --approve ID"
		start   = "new pot"
	)
	// ID stands for the project's proposal.
	cases := []struct {
		after []string // the commands that it needs to have run
		args  string
		want  string
	}{
		{args: "--help", want: "forget-token-host"},
		{args: "install --help", want: "--allow-risks"},
		{args: "serve --help", want: "--manual-only"},
		{args: "help no-such-command", want: "unknown command"},
		{args: "--version", want: "skillctl version "},
		{args: "show", want: "NAME is missing"},
		{args: "list --no-such-flag", want: "skillctl list --help"},
		{args: "list --root s", want: longName},
		{args: "search --root s tea kites", want: longName},
		{args: "stats --root s", want: longName},
		{args: "stats --root home", want: "!total"},
		{args: "doctor --root s", want: "[no-header]"},
		{args: "lint s", want: "[invalid-header]"},
		{args: "review --to s", want: "ID"},
		{args: "review --to s ID", want: "» "},
		{args: approve, want: "kite)"},
		{args: install, want: "installed boat"},
		{after: []string{install}, args: "status --to s", want: "up to date"},
		{after: []string{install}, args: "update --to s typo", want: "!failed typo failed typo"},
		{after: []string{install}, args: remove, want: "removed boat"},
		{after: []string{install, remove}, args: "rollback --to s boat", want: "boat: rolled back"},
		{after: []string{approve, install, remove, "rollback --to s boat"}, args: "log --to s", want: "kite"},
		{after: []string{install, remove}, args: "prune --to s", want: "boat"},
		{args: "note --to s --skill tea brew some", want: "used tea"},
		{args: "learn --to s", want: "nothing to propose"},
		{args: start, want: "the skill pot"},
		{after: []string{start}, args: "pack pot -o a.zip", want: "the skill pot"},
		{after: []string{start}, args: "eval pot", want: "pot"},
		{args: "export --root s site", want: longName},
		{args: "lint --fix s/bare", want: "bare is"},
	}
	for _, columns := range []int{40, 80, 120} {
		for _, c := range cases {
			t.Run(fmt.Sprint(columns, " ", c.args), func(t *testing.T) {
				t.Parallel()
				p := newProject(t)
				withID := strings.NewReplacer("ID", p.proposal).Replace
				for _, earlier := range c.after {
					OK(t, p.command(t, withID(earlier)).Run())
				}
				shown := visible(inWindow(t, p.command(t, withID(c.args)), columns).wait())
				checkFits(t, shown, columns)
				Contains(t, strings.Join(strings.Fields(shown), " ")+" ", withID(c.want))
			})
		}
	}
}

func TestTerminalColour(t *testing.T) {
	p := newProject(t)
	for args, colour := range map[string]string{"lint s": "\x1b[31merror", "review --to s " + p.proposal: "\x1b[32m+name: kite"} {
		Contains(t, inWindow(t, p.command(t, args), 80).wait(), colour)
		for _, setting := range []string{"NO_COLOR=1", "TERM=dumb"} {
			Contains(t, inWindow(t, p.command(t, args, setting), 80).wait(), "SKILL.md", "!\x1b")
		}
	}
}

func TestTerminalStreamsAreJudgedAlone(t *testing.T) {
	p := newProject(t)
	var piped strings.Builder
	cmd := p.command(t, "lint s")
	cmd.Stdout = &piped
	Contains(t, inWindow(t, cmd, 40).wait(), "\x1b[31mskillctl:")
	Contains(t, piped.String(), "s/bare/SKILL.md:1: error: the file has no header [invalid-header]. Run", "!\x1b")

	piped.Reset()
	cmd = p.command(t, "lint s")
	cmd.Stderr = &piped
	Contains(t, inWindow(t, cmd, 40).wait(), "\x1b[31merror")
	Contains(t, piped.String(), "skillctl: 4 checked", "!\x1b")

	Contains(t, string(Must(p.command(t, "list --root s").Output())), longAbout+"\n")
}

func TestTerminalKeepsDataExact(t *testing.T) {
	p := newProject(t)
	for _, args := range []string{"show tea", "read tea SKILL.md", "prompt", "list --json"} {
		piped := string(Must(p.command(t, args+" --root s").Output()))
		Contains(t, piped, longAbout)
		Equal(t, inWindow(t, p.command(t, args+" --root s"), 40).wait(), piped)
	}
}

func TestTerminalProgressLeavesNothing(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	p := newProject(t)
	// This site lists its skills, and never sends one.
	site := wellknown.NewHandler(Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(filepath.Join(p.dir, "new"))}})), wellknown.Options{})
	indexOnly := http.NewServeMux()
	indexOnly.Handle(wellknown.Prefix+"index.json", site)
	indexOnly.Handle("/", silent.Config.Handler)
	stalling := httptest.NewServer(indexOnly)
	t.Cleanup(stalling.Close)
	OK(t, os.WriteFile(filepath.Join(p.dir, "slow"), []byte("#!/bin/sh\nexec sleep 60\n"), 0o755))
	Write(t, p.dir, Files{"q.jsonl": `{"query": "tea", "relevant": ["tea"]}`})
	OK(t, p.command(t, "new pot").Run())
	for range 3 {
		OK(t, p.command(t, "note --to s mend the garden fence --worked nails").Run())
	}
	for args, progress := range map[string]string{
		"eval pot --agent " + filepath.Join(p.dir, "slow"):     "evaluating pot",
		"search --root s --queries q.jsonl --agent ./slow":     "scoring the search",
		"learn --to s --agent " + filepath.Join(p.dir, "slow"): "learning from the journal",
		"run boat sail.sh --site " + stalling.URL:              "opening boat",
		"list --site " + silent.URL:                            "loading skills",
		"install --to s " + silent.URL + "/a.zip":              "fetching",
	} {
		t.Run(progress, func(t *testing.T) {
			w := inWindow(t, p.command(t, args), 40)
			w.await(t, "\r"+progress)
			w.press("\x03")
			shown := visible(w.wait())
			checkFits(t, shown, 40)
			Contains(t, shown, "skillctl:", "interrupted", "!"+progress, "!skills: interrupted", `!Get "`)
		})
	}
}

func TestTerminalQuestion(t *testing.T) {
	p := newProject(t)
	OK(t, p.command(t, "install --to s ./new").Run())
	Write(t, p.dir, Files{"new/boat/SKILL.md": Skill("boat")})
	w := inWindow(t, p.command(t, "update --to s"), 80)
	w.await(t, "Update? [y/N] ")
	w.press("y\n")
	Contains(t, visible(w.wait()), "+Body of boat.", "Update? [y/N] y\nupdated boat\n")
}

func TestTerminalServerSpeaksInSentences(t *testing.T) {
	p := newProject(t)
	w := inWindow(t, p.command(t, "serve --root s --http 127.0.0.1:0", "SKILLS_TOKEN=open-sesame"), 80)
	w.await(t, "listening on http://")
	url := regexp.MustCompile(`http://\S+`).FindString(w.String())
	resp, err := http.Get(url + "/mcp")
	OK(t, err)
	OK(t, resp.Body.Close())
	w.await(t, "refused")
	w.press("\x03")
	shown := visible(w.wait())
	checkFits(t, shown, 80)
	Contains(t, shown, "warning: refused a request from 127.0.0.1:", "[no-header]", "shutting down")

	logs := Must(p.command(t, "export --json --root s site").CombinedOutput())
	Contains(t, string(logs), `"level":"WARN"`, `"code":"no-header"`)
}

func TestReviewNamesLevelsAsLintDoes(t *testing.T) {
	p := newProject(t) // the proposal's description does not say when to use the skill
	Contains(t, string(Must(p.command(t, "review --to s "+p.proposal).Output())), ": note: ", "!: info: ")
}
