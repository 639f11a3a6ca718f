package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
	"github.com/skills/skills/wellknown"
)

// bearer sends a token with each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// transports each run skillctl serve with some flags, until the test ends.
var transports = map[string]func(t *testing.T, flags ...string) mcp.Transport{
	"stdio": func(t *testing.T, flags ...string) mcp.Transport {
		in, requests := io.Pipe()
		answers, out := io.Pipe()
		cmd := newCommand()
		cmd.SetArgs(append([]string{"serve"}, flags...))
		cmd.SetIn(in)
		cmd.SetOut(out)
		cmd.SetErr(io.Discard)
		var wg sync.WaitGroup
		wg.Go(func() {
			err := cmd.ExecuteContext(t.Context())
			in.CloseWithError(err)
			out.CloseWithError(err)
		})
		t.Cleanup(wg.Wait)
		return &mcp.IOTransport{Reader: answers, Writer: requests}
	},
	"http": func(t *testing.T, flags ...string) mcp.Transport {
		t.Setenv(tokenVariable, "open-sesame")
		return &mcp.StreamableClientTransport{Endpoint: serveHere(t, flags...) + "/mcp", HTTPClient: &http.Client{Transport: bearer("open-sesame")}}
	},
}

// A toolCaller calls a tool, and returns its answer or the error's text.
type toolCaller func(tool string, args map[string]string) string

func dial(t *testing.T, transport mcp.Transport) toolCaller {
	session := Must(mcp.NewClient(&mcp.Implementation{Name: "scribe"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { _ = session.Close() })
	return func(tool string, args map[string]string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
}

func TestServeTakesProposals(t *testing.T) {
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			dir := Tree(t, Files{"kite/SKILL.md": Skill("kite")})
			call := dial(t, start(t, "--root", dir, "--propose"))
			answer := call("skill_manage", map[string]string{"action": "create", "name": "brew", "reason": "It worked.", "description": "Brews.", "content": "Boil."})
			id := regexp.MustCompile(`Proposed as (\w+)`).FindStringSubmatch(answer)[1]
			call("skill_manage", map[string]string{"action": "write_file", "name": "brew", "reason": "And cups.", "proposal": id, "path": "cups.md", "content": "Two."})
			Contains(t, call("skills_list", nil), "kite", "!brew")

			s := Must(store.Open(dir, store.Options{}))
			pending := Must(s.Proposals(t.Context()))
			Equal(t, len(pending), 1)
			Equal(t, pending[0].Author, "scribe (over MCP)")
			Contains(t, Must(s.Review(t.Context(), pending[0].ID)).Change.Diff, "+Boil.", "+Two.")
		})
	}
}

func TestServeTakesTheLargestEdit(t *testing.T) {
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			call := dial(t, start(t, "--root", Tree(t, Files{"kite/SKILL.md": Skill("kite")}), "--propose"))
			write := func(content string) string {
				return call("skill_manage", map[string]string{"action": "write_file", "name": "kite", "reason": "R", "path": "a.txt", "content": content})
			}
			const sixfold = "&" // in the client's JSON; the 100 bytes are for the rest of the edit
			Contains(t, write(strings.Repeat(sixfold, 1<<20-100)), "Proposed as")
			Contains(t, write(strings.Repeat("x", 1<<20)), "an edit may have up to 1 MiB")
			Contains(t, write(strings.Repeat("x", 7<<20)), "a request may have 7 MiB, and an edit in it 1 MiB")
			Contains(t, call("skills_list", nil), "kite")
		})
	}
}

func TestServeWritesNothingUnasked(t *testing.T) {
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			dir := Tree(t, Files{"kite/SKILL.md": Skill("kite")})
			t.Cleanup(func() { // once the server has ended
				Equal(t, Must(filepath.Glob(filepath.Join(dir, "*"))), []string{filepath.Join(dir, "kite")})
				Equal(t, len(Must(os.ReadDir(filepath.Join(dir, "kite")))), 1)
			})
			call := dial(t, start(t, "--root", dir))
			Contains(t, call("skill_view", map[string]string{"name": "kite"}), "<skill_content")
			Contains(t, call("skill_manage", map[string]string{"action": "archive", "name": "kite", "reason": "R"}), "unknown tool")
		})
	}
}

func journalOf(dir string) *learn.Journal {
	return learn.Open(Must(store.Open(dir, store.Options{})), learn.Options{})
}

func TestServeKeepsNotes(t *testing.T) {
	// Over HTTP there is no session to have loaded anything.
	loaded := map[string][]string{"stdio": {"kite"}, "http": nil}
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
			call := dial(t, start(t, "--root", dir, "--notes"))
			const task = "Fly the box kite on the beach"
			call("skill_view", map[string]string{"name": "kite"})
			call("skill_notes", map[string]string{"action": "record", "task": task, "worked": "A long tail."})
			Contains(t, call("skill_notes", map[string]string{"action": "recall", "task": task}), "A long tail.")

			records := Must(journalOf(dir).Records(t.Context()))
			Equal(t, len(records), 1)
			Equal(t, records[0].Skills, loaded[name])
			Equal(t, Must(journalOf(dir).Usage(t.Context())).Skills["kite"].Loads, 0) // that takes --usage
		})
	}
}

func TestServeCountsLoads(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "x/SKILL.md": Skill("Green Tea"), "idle/SKILL.md": Skill("idle")})
	call := dial(t, transports["stdio"](t, "--root", dir, "--usage"))
	call("skills_list", nil)
	call("skill_view", map[string]string{"name": "kite"})

	url := serveHere(t, "--root", dir, "--usage")
	OK(t, fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://kite/SKILL.md"}`))
	tea := Must(entries(url))[0]
	OK(t, fetch(io.Discard, url+wellknown.Prefix+tea.URL, "", ""))

	Eventually(t, func() string { // a download is counted once it has been sent
		loads := map[string]int{}
		for id, use := range Must(journalOf(dir).Usage(t.Context())).Skills {
			loads[id] = use.Loads
		}
		if got := fmt.Sprint(loads); got != "map[Green Tea:1 kite:2]" {
			return got
		}
		return ""
	})
}
