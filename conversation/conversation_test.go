package conversation_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

const manual = "disable-model-invocation: true"

type talk struct {
	*conversation.Conversation
	t        *testing.T
	registry *skills.Registry
	dir      string
}

func start(t *testing.T, files Files, opts conversation.Options) talk {
	r, dir := Registry(t, files)
	return talk{conversation.New(r, opts), t, r, dir}
}

func (c talk) view(args string) conversation.Result {
	return Must(c.Call(c.t.Context(), "skill_view", json.RawMessage(args)))
}

func (c talk) load(name string) conversation.Result { return c.view(`{"name": "` + name + `"}`) }

func (c talk) say(message string) conversation.Result {
	return Must(c.UserTurn(c.t.Context(), message))
}

func (c talk) change(files Files) {
	Write(c.t, c.dir, files)
	Must(c.registry.Reload(c.t.Context()))
}

// loads spells out a result's loads, as "name(args)", with ! in front of an error.
func loads(r conversation.Result) string {
	s := map[bool]string{true: "!"}[r.IsError]
	for _, l := range r.Loads {
		s += l.Skill.ID + "(" + l.Args + ")"
	}
	return s
}

func TestToolsAreConstant(t *testing.T) {
	tools := start(t, nil, conversation.Options{}).Tools()
	Equal(t, start(t, Files{"kite/SKILL.md": Skill("kite")}, conversation.Options{}).Tools(), tools)
	for _, tool := range tools {
		var schema struct {
			Type       string
			Properties map[string]struct{ Type, Description string }
			Required   []string
		}
		OK(t, json.Unmarshal(tool.InputSchema, &schema))
		Equal(t, []any{schema.Type, len(schema.Properties) > 0, schema.Required != nil}, []any{"object", true, true})
	}
}

func TestMistakesAreExplained(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": Skill("kite"), "kite/wind.md": "# North\nCold.\n", "ship/SKILL.md": Skill("ship", manual), "ship/steps.md": ""}, conversation.Options{})
	for args, want := range map[string]string{
		`{"name": "kit"}`:                              "Near names: kite",
		`{"name": "ship"}`:                             "only the user",
		`{"name": "ship", "path": "steps.md"}`:         "only the user",
		`{"name": "kite", "path": "../ship/steps.md"}`: "only the user",
		`{"name": "kite", "path": "guide.md"}`:         "wind.md",
		`{"name": "kite", "path": "wind.md#west"}`:     "#north",
		`{"name": "kite", "file": "wind.md"}`:          `unknown field "file"`,
		`{"name": 7}`:                                  "name cannot be a JSON number",
		`{"name`:                                       "schema",
		``:                                             `"name" is required`,
	} {
		r := c.view(args)
		Equal(t, loads(r), "!")
		Contains(t, r.Text, want, "!"+c.dir)
	}
	Contains(t, Must(c.Call(t.Context(), "skill_open", nil)).Text, "Use skills_list or skill_view")
	Contains(t, c.view(`{"name": "kite", "path": "wind.md#north", "force": null}`).Text, "Cold.")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Call(ctx, "skills_list", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestList(t *testing.T) {
	files := Files{"ship/SKILL.md": Skill("ship", manual), "tea/SKILL.md": Skill("tea") + "Oolong."}
	for i := range 60 {
		files[fmt.Sprint(i, "/SKILL.md")] = Skill(fmt.Sprint("n", i))
	}
	c := start(t, files, conversation.Options{})
	list := func(args string) string { return Must(c.Call(t.Context(), "skills_list", json.RawMessage(args))).Text }
	Contains(t, list(`{}`), "61 skills", "- n0: About n0.", `"page": 2`, "!tea")
	Contains(t, list(`{"page": 2}`), "- tea:", "!ship", "!page")
	Contains(t, list(`{"page": 3}`), "the last is 2")
	Contains(t, list(`{"query": "oolong"}`), "- tea:", "!n0")
	Contains(t, list(`{"query": "ship"}`), "No skill matches")
}

func TestUserTurn(t *testing.T) {
	dir := Tree(t, Files{
		"s/kite/SKILL.md": Skill("Kite Flying", "argument-hint: '[place]'") + "Go to $0.", "s/ship/SKILL.md": Skill("ship", manual),
		"s/quiet/SKILL.md": Skill("quiet", "user-invocable: false"), "s/path/SKILL.md": Skill("path"), "s/help/SKILL.md": Skill("help"),
		"s/5/SKILL.md": Skill("5"), "s/broken/SKILL.md": "", "red/skills/setup/SKILL.md": Skill("setup"), "blue/skills/setup/SKILL.md": Skill("setup"),
	})
	r := Load(t, skills.Dir(dir+"/s"), skills.Plugin(dir+"/red"), skills.Plugin(dir+"/blue"))
	fresh := func() talk {
		return talk{conversation.New(r, conversation.Options{Commands: []string{"help"}}), t, r, dir}
	}
	for message, want := range map[string]string{
		"/kite north":                       "Kite Flying(north)",
		" /kite-flying\nnorth ":             "Kite Flying(north)",
		"/skill:ship /blue:setup /tmp/x y":  "ship(/tmp/x y)blue:setup(/tmp/x y)",
		"/ship with $path":                  "ship(with $path)path()",
		"Use $kite_flying, $ship and $ship": "Kite Flying()",
		"See [$kite](a.md).":                "Kite Flying()",
		"$ship, to production":              "ship(to production)",
		"/skill:help":                       "help()",
		"/quiet":                            "!",
		"/skill:kit":                        "!",
		"/broken":                           "!",
	} {
		Equal(t, loads(fresh().say(message)), want)
	}
	for _, message := range []string{
		"", "/", "/help", "/clear all", "/usr/bin/ship", "/ship/notes.md", "It costs $5 or US$ship.", "echo $PATH $path/bin ${ship}",
		`\$ship`, "Run `echo $ship`.\n```\n$ship\n```", "$quiet", "$setup",
	} {
		Equal(t, fresh().say(message), conversation.Result{})
	}
	Contains(t, fresh().say("/kite north").Text, "Go to north.", "ARGUMENTS: north")
	Contains(t, fresh().say("/broken").Text, "no description")

	var names []string
	for _, command := range fresh().Commands() {
		names = append(names, command.Name+command.ArgumentHint)
		Equal(t, len(fresh().say("/"+command.Name).Loads), 1)
	}
	Equal(t, names, []string{"5", "Kite-Flying[place]", "blue:setup", "skill:help", "path", "red:setup", "ship"})

	// Once the user has invoked a manual-only skill, the model can follow it.
	Write(t, dir, Files{"s/ship/steps.md": "Push.", "s/ship/SKILL.md": Skill("ship", manual) + "# Undo\nPull."})
	c := fresh()
	c.say("/ship")
	Contains(t, c.view(`{"name": "ship", "path": "steps.md"}`).Text, "Push.")
	Contains(t, c.view(`{"name": "ship", "path": "#undo"}`).Text, "Pull.")
}

func TestLoadsOnce(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": Skill("kite", "allowed-tools: Read") + "Use `todo!` or !`date` here."}, conversation.Options{})
	results := make([]conversation.Result, 10)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() {
			results[i] = c.load("kite")
			c.say("hello")
			c.State()
		})
	}
	wg.Wait()
	all := fmt.Sprint(results)
	Equal(t, []int{strings.Count(all, "or !`date` here."), strings.Count(all, `"force": true`)}, []int{1, 9})

	forced := c.view(`{"name": "kite", "force": true}`)
	Equal(t, forced.Loads[0].Skill.AllowedTools, []skills.ToolRule{{Tool: "Read"}})
	Equal(t, c.State().Loaded[0].Tokens, skills.EstimateTokens(forced.Text))
	Contains(t, c.say("/kite").Text, "already loaded")
	Contains(t, c.say("/kite north").Text, "Body of kite", "north")

	c.change(Files{"kite/SKILL.md": Skill("kite") + "Edited."})
	Contains(t, c.say("hello").Text, "edited since they were loaded: kite")
	Equal(t, c.say("hello").Text, "")
	again := c.load("kite").Text
	Contains(t, again, "Edited.")

	c.Unload("KITE")
	Equal(t, c.State().Loaded, nil)
	elided := conversation.Elide("Before\n"+again+"\nAfter", "kite")
	Contains(t, elided, "Before\n<skill_notice>", "</skill_notice>\nAfter", "!Body")
	Equal(t, []any{strings.Count(elided, "\n"), conversation.Elide(again, "other")}, []any{2, again})
	Contains(t, c.load("kite").Text, "Edited.")
}

func TestTokenCap(t *testing.T) {
	big := strings.Repeat("word ", 300)
	c := start(t, Files{"a/SKILL.md": Skill("a") + big, "b/SKILL.md": Skill("b", "requires: [c]") + big, "c/SKILL.md": Skill("c")}, conversation.Options{MaxTokens: 600})
	Equal(t, loads(c.load("a")), "a()")
	refused := c.load("b")
	Equal(t, []any{loads(refused), len(c.State().Loaded)}, []any{"!", 1})
	Contains(t, refused.Text, "cap is 600", "Loaded now: a")
	c.Unload("a")
	Equal(t, loads(c.load("b")), "c()b()")
}

func TestRestore(t *testing.T) {
	c := start(t, Files{
		"big/SKILL.md": Skill("big") + strings.Repeat("word ", 900), "ship/SKILL.md": Skill("ship", manual) + "Ship $ARGUMENTS.",
		"kite/SKILL.md": Skill("kite"), "gone/SKILL.md": Skill("gone"),
	}, conversation.Options{RestoreTokens: 500})
	Equal(t, Must(c.Restore(t.Context())).Text, "")
	c.say("/ship to production")
	for _, name := range []string{"big", "gone", "kite"} {
		c.load(name)
	}
	OK(t, os.RemoveAll(c.dir+"/gone"))
	c.change(Files{"new/SKILL.md": Skill("new")})
	text := Must(c.Restore(t.Context())).Text
	Contains(t, text, "loaded earlier", "save space: big", "no longer available: gone", "!production", "!word")
	if kite, ship := strings.Index(text, "Body of kite"), strings.Index(text, "Body of ship"); kite < 0 || ship < kite {
		t.Errorf("not newest first:\n%s", text)
	}
	Contains(t, c.IndexPrompt(), "- new:", "!gone")
	Equal(t, c.say("hello").Text, "") // the new index has told it
	Contains(t, c.load("kite").Text, "already loaded")
	Contains(t, c.load("big").Text, "Body of big")
}

func TestReloadsAreAnnounced(t *testing.T) {
	c := start(t, Files{"a/SKILL.md": Skill("a"), "b/SKILL.md": Skill("b"), "c/SKILL.md": Skill("c")}, conversation.Options{})
	index := c.IndexPrompt()
	c.load("b")
	saved := Must(json.Marshal(c.State()))
	OK(t, os.RemoveAll(c.dir+"/a"))
	c.change(Files{"c/SKILL.md": Skill("c", "when_to_use: At night."), "d/SKILL.md": Skill("d"), "e/SKILL.md": Skill("e", manual)})

	// Another replica, with its own copy of the files, carries on the same way.
	elsewhere := Tree(t, nil)
	OK(t, os.CopyFS(elsewhere, os.DirFS(c.dir)))
	var opts conversation.Options
	OK(t, json.Unmarshal(saved, &opts.State))
	replica := talk{Conversation: conversation.New(Load(t, skills.Dir(elsewhere)), opts), t: t}
	for _, c := range []talk{c, replica} {
		Contains(t, c.say("hello").Text, "- c: About c. At night.\n- d: About d.\n", "no longer available: a.", "!- b", "!- e")
		Equal(t, []string{c.say("hello").Text, c.IndexPrompt(), loads(c.load("d"))}, []string{"", index, "d()"})
		Contains(t, c.load("b").Text, "already loaded")
	}
}

// TestStoredStates opens a sample of each version of the format that was ever released.
func TestStoredStates(t *testing.T) {
	sample := Must(os.ReadFile("testdata/state-v1.json"))
	var opts conversation.Options
	OK(t, json.Unmarshal(sample, &opts.State))
	c := start(t, Files{"kite/SKILL.md": Skill("kite"), "ship/SKILL.md": Skill("ship", manual), "tea/SKILL.md": Skill("tea"), "new/SKILL.md": Skill("new")}, opts)
	Equal(t, string(Must(json.MarshalIndent(c.State(), "", "  ")))+"\n", string(sample))
	Contains(t, c.say("hello").Text, "- new:", "!kite", "!tea")
	Contains(t, c.say("/ship north").Text, "already loaded")
	if err := json.Unmarshal([]byte(`{"version": 2}`), &opts.State); err == nil {
		t.Error("a later version was accepted")
	}
}

func TestSuggestions(t *testing.T) {
	files := Files{"tea/SKILL.md": Skill("tea", "description: Steeps oolong and green tea.", "paths: ['*.tea', menu/**, '!old/**']")}
	for i := range 40 {
		files[fmt.Sprint(i, "/SKILL.md")] = Skill(fmt.Sprint("n", i)) + "Water."
	}
	c := start(t, files, conversation.Options{})
	Equal(t, c.say("steep some oolong").Text, "") // the index describes it
	Equal(t, c.FilesUsed("main.go", "menus/a", "old/a.tea").Text, "")
	Contains(t, c.FilesUsed("/home/x/pot.tea").Text, "- tea:")
	Equal(t, c.FilesUsed("menu/a/b").Text, "")

	tight := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(c.dir)}, Index: skills.IndexOptions{Budget: 100}}))
	c.Conversation, c.registry = conversation.New(tight, conversation.Options{}), tight
	Contains(t, c.IndexPrompt(), "skills_list", "!tea")
	Contains(t, c.say("steep some oolong").Text, "- tea: Steeps")
	Equal(t, c.say("is the water safe in Lisbon?").Text, "")
	c.change(Files{"zz/SKILL.md": Skill("zz")})
	Contains(t, c.say("hello").Text, "- zz:", "!- n")
	c.load("tea")
	Equal(t, c.say("steep some oolong").Text, "")

	c.Conversation = conversation.New(tight, conversation.Options{Select: func(_ context.Context, _ string, m []skills.Match) ([]skills.Match, error) {
		return m[1:2], nil
	}})
	Contains(t, c.say("oolong water").Text, "- n", "!tea")
}

func TestPrerequisites(t *testing.T) {
	c := start(t, Files{
		"top/SKILL.md": Skill("top", "requires: [left, right, python3]"), "left/SKILL.md": Skill("left", "requires: [base]"),
		"right/SKILL.md": Skill("right", "metadata: {requires-skills: base}"), "base/SKILL.md": Skill("base", "requires: {bins: [top]}"),
		"hen/SKILL.md": Skill("hen", "requires: [egg]"), "egg/SKILL.md": Skill("egg", "requires: [hen]"),
		"sly/SKILL.md": Skill("sly", "requires_skills: [ship, hidden, ghost, left]"), "ship/SKILL.md": Skill("ship", manual), "hidden/SKILL.md": Skill("hidden"),
	}, conversation.Options{})
	c.Conversation = conversation.New(c.registry.Filter(func(info skills.Info) bool { return info.Name != "hidden" }), conversation.Options{})
	r := c.load("top")
	Equal(t, loads(r), "base()left()right()top()")
	Contains(t, r.Text, "needs python3")
	r = c.load("hen")
	Equal(t, loads(r), "egg()hen()")
	Contains(t, r.Text, "cycle, so each is loaded once: hen, egg")
	r = c.say("/sly")
	Equal(t, loads(r), "base()left()sly()")
	Contains(t, r.Text, "!Body of base", "!Body of left")
	Contains(t, r.Text, `"ship": only the user`, `"hidden": not found`, `"ghost": not found`, "!Body of ship", "!Body of hidden")
}

func TestFork(t *testing.T) {
	files := Files{"dig/SKILL.md": Skill("dig", "context: fork", "model: small", "agent: Explore", "requires: [base]") + "Find $ARGUMENTS.", "base/SKILL.md": Skill("base")}
	Contains(t, start(t, files, conversation.Options{}).say("/dig bones").Text, "Find bones.")
	c := start(t, files, conversation.Options{Forks: true})
	c.load("base")
	for range 2 {
		r := c.view(`{"name": "dig", "arguments": "bones"}`)
		fork := r.Loads[0].Fork
		Equal(t, []string{loads(r), fork.Model, fork.Agent}, []string{"dig(bones)", "small", "Explore"})
		Contains(t, fork.Prompt, "Body of base", "Find bones.")
		Contains(t, r.Text, "!Body")
	}
}

func TestManualSkillsReadTheirOwnParts(t *testing.T) {
	const manual = "disable-model-invocation: true"
	c := start(t, Files{
		"dig/SKILL.md": Skill("dig", manual, "context: fork"), "dig/map.md": "Under the oak.",
		"ship/SKILL.md": Skill("ship", manual) + "# Steps\nTag it.",
	}, conversation.Options{Forks: true})
	const file, section = `{"name": "dig", "path": "map.md"}`, `{"name": "ship", "path": "SKILL.md#steps"}`
	Equal(t, []bool{c.view(file).IsError, c.view(section).IsError}, []bool{true, true})
	c.say("/dig")
	c.say("/ship")
	Contains(t, c.view(file).Text+c.view(section).Text, "Under the oak.", "Tag it.")
	Equal(t, loads(c.load("dig")), "!") // the model still may not start it
}

func TestUnloadDuringRestore(t *testing.T) {
	var c talk
	c = start(t, Files{"a/SKILL.md": Skill("a")}, conversation.Options{Approve: func(context.Context, conversation.Load) error {
		c.Unload("a")
		return nil
	}})
	c.load("a")
	c.change(Files{"a/SKILL.md": Skill("a") + "Edited, so that Restore asks again."})
	Must(c.Restore(t.Context()))
	Equal(t, len(c.State().Loaded), 0)
}

func TestApprovalAndEvents(t *testing.T) {
	var log []string
	c := start(t, Files{
		"ok/SKILL.md": Skill("ok", "requires: [no]"), "ok/a.md": "A", "no/SKILL.md": Skill("no") + "# Top\nSecret.", "no/b.md": "Secret.",
	}, conversation.Options{
		Approve: func(_ context.Context, l conversation.Load) error {
			return map[string]error{"no": errors.New("not today")}[l.Skill.Name]
		},
		OnEvent: func(e conversation.Event) {
			if e.Kind != conversation.EventFailure {
				log = append(log, fmt.Sprint(e.Kind, " ", e.Skill, " ", e.Path, " ", e.Digest[:11]))
			}
		},
	})
	for _, args := range []string{
		`{"name": "ok"}`, `{"name": "no"}`, `{"name": "no", "path": "./skill.md"}`, `{"name": "no", "path": "#top"}`,
		`{"name": "no", "path": "b.md"}`, `{"name": "ok", "path": "../no/SKILL.md"}`,
	} {
		Contains(t, c.view(args).Text, "not today", "!Secret")
	}
	Equal(t, loads(c.say("/no")), "!")
	c.view(`{"name": "ok", "path": "a.md"}`)
	digest := func(name string) string { return Must(c.registry.Open(name)).Digest[:11] }
	Equal(t, []string{log[0], log[1], log[len(log)-1]}, []string{"refuse no  " + digest("no"), "load ok  " + digest("ok"), "read ok a.md sha256:559a"})
}

func BenchmarkCall(b *testing.B) {
	run := func(b *testing.B, dir string) {
		r := Load(b, skills.Dir(dir))
		var names []string
		for _, info := range r.List() {
			if !info.ManualOnly && len(Must(r.Open(info.Name)).Requires.Skills) == 0 {
				names = append(names, info.Name)
			}
		}
		var call, direct []time.Duration
		for i := 0; b.Loop(); i++ {
			name := names[i%len(names)]
			args := Must(json.Marshal(map[string]string{"name": name}))
			c := conversation.New(r, conversation.Options{}) // one turn never has the rules of a thousand skills
			Must(r.Open(name))                               // so that neither finds the file colder
			t0 := time.Now()
			Must(c.Call(b.Context(), "skill_view", args))
			t1 := time.Now()
			Must(r.Open(name)).Prompt()
			direct = append(direct, time.Since(t1))
			call = append(call, t1.Sub(t0))
		}
		slices.Sort(call)
		slices.Sort(direct)
		b.ReportMetric(float64(call[len(call)/2])/float64(direct[len(direct)/2]), "x-Open+Prompt")
	}
	b.Run("1000", func(b *testing.B) { run(b, Generate(b, 1000, 8300)) })
	b.Run("real", func(b *testing.B) { run(b, Data(b, "corpus/flat")) })
}
