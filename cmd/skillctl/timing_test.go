package main

import (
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
	fmt.Printf("%s\t%s\t%.3g ms\n", b.Name(), name, times[len(times)/2].Seconds()*1e3)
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

// BenchmarkTimingTable prints the table of docs/performance.md. Run it with -benchtime=1x.
func BenchmarkTimingTable(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			flags, roots := awkward(b, n)
			ctx, query := b.Context(), "what is needed for "+Word(70)+" and "+Word(300)
			var r *skills.Registry
			timed(b, "New", func() { r = Load(b, roots...) })
			timed(b, "Reload", func() { Must(r.Reload(ctx)) })
			timed(b, "Index", func() { r.Index(skills.IndexOptions{}) })
			timed(b, "Open and Prompt", func() { Must(r.Open("first")).Prompt() })
			timed(b, "Read a section", func() { Must(r.Read("first", "a.md#a")).Prompt() })
			timed(b, "New and first Search", func() { Load(b, roots...).Search(query, 5) })
			r.Search(query, 5)
			timed(b, "Search", func() { r.Search(query, 5) })
			edits := 0
			timed(b, "Edit, Reload and Search", func() {
				edits++
				Write(b, flags[1], Files{"s3/SKILL.md": Skill("s3") + fmt.Sprint(edits)})
				Must(r.Reload(ctx))
				r.Search(query, 5)
			})
			var c *conversation.Conversation
			timed(b, "conversation.New", func() { c = conversation.New(r, conversation.Options{}) })
			timed(b, "UserTurn", func() { Must(c.UserTurn(ctx, query)) })
			timed(b, "UserTurn, /help and $PATH", func() { Must(c.UserTurn(ctx, "/help $PATH $HOME")) })
			timed(b, "FilesUsed", func() { c.FilesUsed("main.go") })
			timed(b, "skill_view", tool(b, c, "skill_view", `{"name": "first", "force": true}`))
			timed(b, "skill_view, mistyped", tool(b, c, "skill_view", `{"name": "frist"}`))
			timed(b, "skills_list", tool(b, c, "skills_list", `{}`))
			for _, args := range [][]string{{"list"}, {"show", "first"}, {"search", query}, {"doctor"}, {"stats"}} {
				timed(b, "skillctl "+args[0], command(b, append(args, flags...)...))
			}
			timed(b, "skillctl lint", command(b, "lint", flags[1], flags[3]))
			url := serveHere(b, flags...)
			defer client.CloseIdleConnections()
			start := time.Now()
			all := Must(entries(url))
			fmt.Printf("%s\tserve: first index\t%.3g ms\n", b.Name(), time.Since(start).Seconds()*1e3)
			timed(b, "serve: index", func() { OK(b, fetch(io.Discard, url+wellknown.Prefix+"index.json", "", "")) })
			timed(b, "serve: a skill", func() { OK(b, fetch(io.Discard, url+wellknown.Prefix+all[0].URL, "", "")) })
			timed(b, "serve: skills/list", func() { OK(b, fetch(io.Discard, url+"/mcp", "skills/list", "{}")) })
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
