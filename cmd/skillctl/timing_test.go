package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/source"
	"github.com/skills/skills/store"
	"github.com/skills/skills/wellknown"
)

// awkward writes n skills in shapes that nothing was tuned to: a quarter each in
// deep categories, behind links, in plugins of ten, and in Chinese. It returns
// the flags that name its roots, and the roots.
func awkward(b *testing.B, n int) (flags []string, roots []skills.Root) {
	dir := Tree(b, Files{"own/first/SKILL.md": Skill("first") + "## Steps\nGo.\n", "own/first/a.md": "# A\nText.\n"})
	var plugins []string
	for i := 1; i < n; i++ {
		name := fmt.Sprint("s", i)
		var words, han strings.Builder
		for j := range 200 {
			words.WriteString(Word(uint64((i*31+j*j*17)%(50+j*40))) + " ")
			han.WriteString(string(rune(0x4E00+(i*7+j*j)%2500)) + string(rune(0x4E00+j*11%2500)))
		}
		path, text := "", words.String()
		switch i % 4 {
		case 0:
			path = fmt.Sprintf("own/a%d/b%d/c%d/d/e/%s", i%5, i%7, i%11, name)
		case 1:
			path = "elsewhere/" + name
			Write(b, dir, Files{"own/" + name: "-> ../" + path})
		case 2:
			path = fmt.Sprintf("market/p%d/skills/%s", i/40, name)
			if i%40 == 2 {
				plugins = append(plugins, fmt.Sprintf(`{"name": "p%d", "source": "./p%[1]d"}`, i/40))
			}
		case 3:
			path, text = "own/"+name, han.String()
		}
		Write(b, dir, Files{path + "/SKILL.md": fmt.Sprintf("---\nname: %s\ndescription: >\n  %.100s\n  Use when needed.\n---\n%s\n", name, text, text)})
	}
	Write(b, dir, Files{"market/.claude-plugin/marketplace.json": `{"plugins": [` + strings.Join(plugins, ",") + "]}"})
	time.Sleep(50 * time.Millisecond) // files this fresh are read again at each reload
	return []string{"--root", dir + "/own", "--plugin", dir + "/market"}, []skills.Root{skills.Dir(dir + "/own"), skills.Plugin(dir + "/market")}
}

// timed prints the median time of do, over as many runs as fit a second.
func timed(b *testing.B, name string, do func()) {
	var times []time.Duration
	for begun := time.Now(); len(times) == 0 || time.Since(begun) < time.Second && len(times) < 200; {
		start := time.Now()
		do()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	printTime(b, name, times[len(times)/2])
}

// timedOnce is timed for what cannot be done twice.
func timedOnce(b *testing.B, name string, do func()) {
	start := time.Now()
	do()
	printTime(b, name, time.Since(start))
}

func printTime(b *testing.B, name string, took time.Duration) {
	fmt.Printf("%s\t%s\t%.3g ms\n", b.Name(), name, took.Seconds()*1e3)
}

func command(b *testing.B, args ...string) func() {
	return func() {
		cmd := newCommand()
		cmd.SetArgs(args)
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		OK(b, cmd.ExecuteContext(b.Context()))
	}
}

func tool(b *testing.B, c *conversation.Conversation, name, args string) func() {
	return func() { Must(c.Call(b.Context(), name, json.RawMessage(args))) }
}

// A catalog is the input of one column of the table.
type catalog struct {
	size  int
	flags []string
	roots []skills.Root
	query string
}

// own returns the folder that the store manages.
func (c catalog) own() string { return c.flags[1] }

func (c catalog) command(b *testing.B, args ...string) func() {
	return command(b, append(args, c.flags...)...)
}

// BenchmarkTimingTable prints the table of docs/performance.md. Run it with -benchtime=1x.
func BenchmarkTimingTable(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c := catalog{size: n, query: "what is needed for " + Word(70) + " and " + Word(300)}
			c.flags, c.roots = awkward(b, n)
			b.Run("registry", c.timeRegistry)
			b.Run("conversation", c.timeConversation)
			b.Run("service", c.timeService)
			b.Run("commands", c.timeCommands)
			b.Run("servers", c.timeServers)
			b.Run("learning", c.timeLearning)
			b.Run("installing", c.timeInstalling)
		})
	}
	b.Run("large", func(b *testing.B) {
		files := Files{"big/SKILL.md": Skill("big") + "See parts/ and big.md.", "big/run.sh": ""}
		for i := range 2000 {
			files[fmt.Sprintf("big/parts/%d/%d.md", i/100, i)] = strings.Repeat("A line of text.\n", 60)
		}
		var reference strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&reference, "## Part %d\n%s\n", i, strings.Repeat("一些文字 and words. ", 22))
		}
		files["big/big.md"] = reference.String()
		dir := Tree(b, files)
		c := conversation.New(Load(b, skills.Dir(dir)), conversation.Options{})
		timed(b, "skill_view", tool(b, c, "skill_view", `{"name": "big", "force": true}`))
		timed(b, "skill_view, a folder", tool(b, c, "skill_view", `{"name": "big", "path": "parts"}`))
		timed(b, "skill_view, first page", tool(b, c, "skill_view", `{"name": "big", "path": "big.md"}`))
		timed(b, "skill_view, a section", tool(b, c, "skill_view", `{"name": "big", "path": "big.md#part-1999"}`))
		timed(b, "skillctl stats", command(b, "stats", "--root", dir))
		timed(b, "skillctl lint", command(b, "lint", dir))
		timed(b, "skillctl pack", command(b, "pack", dir+"/big", "-o", b.TempDir()+"/big.zip"))
		timed(b, "skillctl export", func() { command(b, "export", "--root", dir, b.TempDir())() })
		timed(b, "skillctl install", func() { command(b, "install", dir, "--to", b.TempDir())() })
		if _, err := os.Stat("/usr/bin/bwrap"); err == nil {
			timed(b, "skillctl run", command(b, "run", "--root", dir, "big", "run.sh"))
		}
	})
}

func (c catalog) timeRegistry(b *testing.B) {
	var r *skills.Registry
	timed(b, "New", func() { r = Load(b, c.roots...) })
	timed(b, "Reload", func() { Must(r.Reload(b.Context())) })
	timed(b, "Index", func() { r.Index(skills.IndexOptions{}) })
	timed(b, "Open and Prompt", func() { Must(r.Open("first")).Prompt() })
	timed(b, "Read a section", func() { Must(r.Read("first", "a.md#a")).Prompt() })
	timed(b, "New and first Search", func() { Load(b, c.roots...).Search(c.query, 5) })
	r.Search(c.query, 5)
	timed(b, "Search", func() { r.Search(c.query, 5) })

	edits := 0
	edit := func() {
		edits++
		Write(b, c.own(), Files{"s3/SKILL.md": Skill("s3") + fmt.Sprint(edits)})
	}
	timed(b, "Edit, Reload and Search", func() {
		edit()
		Must(r.Reload(b.Context()))
		r.Search(c.query, 5)
	})
}

func (c catalog) timeConversation(b *testing.B) {
	ctx := b.Context()
	r := Load(b, c.roots...)
	r.Search(c.query, 5)
	talk := conversation.New(r, conversation.Options{})
	timed(b, "conversation.New", func() { talk = conversation.New(r, conversation.Options{}) })
	timed(b, "UserTurn", func() { Must(talk.UserTurn(ctx, c.query)) })
	timed(b, "UserTurn, /help and $PATH", func() { Must(talk.UserTurn(ctx, "/help $PATH $HOME")) })
	timed(b, "FilesUsed", func() { talk.FilesUsed("main.go") })
	timed(b, "skill_view", tool(b, talk, "skill_view", `{"name": "first", "force": true}`))
	timed(b, "skill_view, mistyped", tool(b, talk, "skill_view", `{"name": "frist"}`))
	timed(b, "skills_list", tool(b, talk, "skills_list", `{}`))
	timed(b, "Permission", func() { talk.Permission("Bash", "git status && ls -l") })
	search := conversation.ModelSearch(r, func(context.Context, string) (string, error) { return "1", nil })
	timed(b, "ModelSearch, scripted", func() { Must(search(ctx, c.query, 5)) })
}

func (c catalog) timeService(b *testing.B) {
	ctx := b.Context()
	shared := Load(b, c.roots...)
	shared.Search(c.query, 5)
	var own, all source.Memory
	OK(b, own.Put(source.Skill{Name: "mine", Description: "A tenant's own.", Body: "Go."}))
	layer := func() *skills.Registry { return Must(shared.Layer(ctx, skills.From(&own))) }
	timed(b, "Layer", func() { layer() })
	timed(b, "Layer and IndexPrompt", func() { layer().IndexPrompt() })
	timed(b, "Layer and Search", func() { layer().Search(c.query, 5) })

	for i, info := range shared.List() {
		OK(b, all.Put(source.Skill{Name: fmt.Sprint("m", i), Description: info.Description, Body: "Go."}))
	}
	var r *skills.Registry
	timed(b, "New, from a source", func() { r = Load(b, skills.From(&all)) })
	edits := 0
	timed(b, "Edit and Reload, in a source", func() {
		edits++
		OK(b, all.Put(source.Skill{Name: "m1", Description: fmt.Sprint("Edit ", edits), Body: "Go."}))
		Must(r.Reload(ctx))
	})
}

func (c catalog) timeCommands(b *testing.B) {
	for _, args := range [][]string{{"list"}, {"show", "first"}, {"search", c.query}, {"doctor"}, {"stats"}} {
		timed(b, "skillctl "+args[0], c.command(b, args...))
	}
	timed(b, "skillctl lint", command(b, "lint", c.flags[1], c.flags[3]))
}

func (c catalog) timeServers(b *testing.B) {
	url := serveHere(b, c.flags...)
	defer client.CloseIdleConnections()
	get := func(path string) func() {
		return func() { OK(b, fetch(io.Discard, url+wellknown.Prefix+path, "", "")) }
	}
	call := func(method, params string) func() {
		return func() { OK(b, fetch(io.Discard, url+"/mcp", method, params)) }
	}
	timedOnce(b, "serve: first index", get("index.json"))
	timed(b, "serve: index", get("index.json"))
	timed(b, "serve: a skill", get(Must(entries(url))[0].URL))
	timed(b, "serve: skills/list", call("skills/list", "{}"))
	timed(b, "serve: skill_view", call("tools/call", `{"name": "skill_view", "arguments": {"name": "first"}}`))
	timed(b, "skillctl list --site", command(b, "list", "--site", url))
	timed(b, "skillctl list --mcp", command(b, "list", "--mcp", url+"/mcp"))
}

// timeLearning has a journal of ten records. The package learn times larger ones.
func (c catalog) timeLearning(b *testing.B) {
	ctx := b.Context()
	s := Must(store.Open(c.own(), store.Options{}))
	journal := learn.Open(s, learn.Options{})
	for range 10 {
		Must(journal.Record(ctx, learn.Record{Task: c.query}))
	}
	inStore := func(args ...string) func() { return command(b, append(args, "--root", c.own())...) }
	timedOnce(b, "skillctl learn, scripted", inStore("learn", "--agent", `echo '{"action": "none"}'`))

	talk := conversation.New(Load(b, c.roots...), conversation.Options{Tools: []conversation.Tool{journal.Tool(), s.Tool(store.ToolOptions{})}})
	timed(b, "skill_notes, recall", tool(b, talk, "skill_notes", `{"action": "recall", "task": "`+c.query+`"}`))
	timed(b, "skill_notes, record", tool(b, talk, "skill_notes", `{"action": "record", "task": "Brew tea."}`))
	timedOnce(b, "skill_manage", tool(b, talk, "skill_manage", `{"action": "patch", "name": "first", "old_string": "Go.", "new_string": "Run.", "reason": "Haste."}`))
	id := Must(s.Proposals(ctx))[0].ID
	timed(b, "skillctl review ID", inStore("review", id))
	timedOnce(b, "skillctl review ID --approve", inStore("review", id, "--approve"))
	timed(b, "skillctl log", inStore("log"))
	timed(b, "skillctl rollback", inStore("rollback", "first"))
}

// timeInstalling takes one skill into the folder.
func (c catalog) timeInstalling(b *testing.B) {
	from := Tree(b, Files{"kite/SKILL.md": Skill("kite")})
	inStore := func(args ...string) func() { return command(b, append(args, "--to", c.own())...) }
	timedOnce(b, "skillctl install", inStore("install", from))
	timed(b, "skillctl status", inStore("status"))
	timed(b, "skillctl update", inStore("update"))
	timedOnce(b, "skillctl remove", inStore("remove", "kite"))
}
