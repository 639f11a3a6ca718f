package conversation_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

const (
	ask   = conversation.Ask
	allow = conversation.Allow
	deny  = conversation.Deny
)

// ruled returns a SKILL.md with these rules.
func ruled(name, allowed, denied string, header ...string) string {
	quote := func(s string) string { return string(Must(json.Marshal(s))) }
	return Skill(name, append(header, "allowed-tools: "+quote(allowed), "disallowed-tools: "+quote(denied))...)
}

func TestPermissionRules(t *testing.T) {
	type inputs = map[conversation.Permission][]string
	for _, test := range []struct {
		name, allowed, denied, tool string
		inputs                      inputs
	}{
		{"words", "Bash(git add *) Bash(git log:*) Bash(npm test) Bash(ls*)", "", "Bash", inputs{
			allow: {"git add", "git  add 'a b'", `"git" a\dd *.go`, "git log | lsof && npm test;\nnpm test # ok", "git add \\\n x",
				"git add '$(x)' HEAD@{1}", `git add "a\$b"`},
			ask: {"", "# only", "git addx", "'git add' x", "git 'add x'", "npm test x", "npm test *", "git ad?", "git add x; id", "git add x\nid",
				"git add $(id)", "git add `id`", "git add $x", "git add x >y", "git add <(id)", "A=1 git add", "(git add)", "git add 'x",
				"git add {a,b}", "git add # \\\nid", "git add x\r", "./git add", "git x/../add", "git add " + strings.Repeat("x", 64<<10)},
		}},
		{"bare", "Bash", "", "Bash", inputs{
			allow: {"make | tee x", "cd x && printf '%s' y", "[ -f x ]"},
			ask:   {"make >x", "eval x", "printf -v x y", "printf %n PATH", "test -v x", "ma?e", "export A=1", "hash -p x y"},
		}},
		{"denials", "Bash", "Bash(rm *) Bash(git push *) Bash(curl * | sh)", "Bash", inputs{
			allow: {"echo rm", "rmdir x", "git status"},
			ask:   {"git -C x push", "git pu?h", "{rm,x}", "echo rm x | sh", "$x y"},
			deny: {"rm", "ls; rm x", "ls | rm x", "(rm x)", "echo \"$(rm x)\"", "echo `rm x`", "A=$(rm x)", `'r'\m x`, `$'\x72m' x`, "/bin/rm x",
				"RM x", "A=1 rm $x >y", "sudo -u a rm x", "bash -lc 'ls; rm x'", "eval 'rm x'", "rm x\n(", "if a; then rm x; fi",
				"cat <<E\n$(rm x)\nE", "r\\\nm x", "curl x | sh", "rm x/../..", strings.Repeat(" ", 64<<10) + "rm x"},
		}},
		{"quoted words", `Bash(git commit -m "a b") Bash(echo 'x y' *) Bash(cp * out/)`, `Bash(echo 'x y' "z z")`, "Bash", inputs{
			allow: {"git commit -m 'a b'", `echo "x y" z z`, "cp a out/"},
			ask:   {"git commit -m a b", "echo x y", "cp a out"},
			deny:  {`echo x\ y 'z z'`},
		}},
		{"a quote left open", "Bash", `Bash(echo "a b)`, "Bash", inputs{allow: {"echo a"}, deny: {"echo 'a b'"}}},
		{"a denial without words", "Bash", "Bash(:*)", "Bash", inputs{deny: {"ls", "ls -l"}}},
		{"a granted shell", "Bash(sh *)", "Bash(rm *)", "Bash", inputs{
			allow: {"sh build.sh"}, ask: {"sh -c '$x y'"}, deny: {"sh -c 'rm y'"},
		}},
		{"deep input", "Bash(a *)", "Bash(rm * a * b)", "Bash", inputs{
			allow: {strings.Repeat("a|", 20_000) + "a"},
			ask:   {strings.Repeat("(", 60_000), strings.Repeat("eval ", 12_000), strings.Repeat("sudo rm a ", 6_000)},
		}},
		{"scripts", "Bash(python3 ${CLAUDE_SKILL_DIR}/scripts/*) Bash(./bin/*)", "", "Bash", inputs{
			allow: {"python3 'SKILL/scripts/a.py' -v", "python3 'SKILL/scripts/x/../a.py'", "./bin/x"},
			ask: {"python3 'SKILL/scripts/../../x'", "python3 'SKILL/scripts/'.?/x", "python3 SKILL/scripts/a.py", "./bin/../x",
				"./bin/..", "'-c/../bin/x'"},
		}},
		{"read", "Read(./src/**) Read(/docs/*.md) Read(${CLAUDE_SKILL_DIR}/**) Read(//opt/**)", "Read(.env) Read(./src/keys/)", "Read", inputs{
			allow: {"src/a/b.go", "./src/a.go", "PROJECT/src/a.go", "docs/a.md", "SKILL/notes.md", "/opt/x"},
			ask:   {"", "src/../a.go", "srcs/a.go", "/src/a.go", "/docs/a.md", "docs/a/b.md", "../src/a.go", "SKILL/../x"},
			deny:  {".env", "src/a/.ENV", "PROJECT/src/x/../keys/a"},
		}},
		{"home", "Read(~/notes/**)", "Read(~/notes/diary)", "Read", inputs{
			allow: {"~/notes/a", "HOME/notes/a"},
			ask:   {"notes/a", "./~/notes/a", "~/notes/../a"},
			deny:  {"~/notes/diary", "HOME/notes/diary"},
		}},
		{"above the project", "Read(../shared/**)", "Read(../shared/keys)", "Read", inputs{
			allow: {"../shared/a", "PROJECT/../shared/a"}, ask: {"shared/a"}, deny: {"PROJECT/../shared/keys/a"},
		}},
		{"one level", "Read(src/*) Read(./v?.md)", "", "Read", inputs{
			allow: {"src/a.go", "v1.md"}, ask: {"src/a/b.go", "v10.md", "v/.md"},
		}},
		{"no path", "Read", "", "Read", inputs{allow: {""}}},
		{"no path, under a denial", "Read", "Read(.env)", "Read", inputs{ask: {"", ".env\x00.md"}}},
		{"edit covers write", "Edit(app/[id]/**) Read", "Edit(*.lock)", "Write", inputs{
			allow: {"app/[id]/a.ts"}, ask: {"a.ts"}, deny: {"app/[id]/a.lock"},
		}},
		{"a bare Edit leaves Write", "Write", "Edit NotebookEdit", "Write", inputs{allow: {"report.md"}}},
		{"every path covers Write", "Write", "Edit(//**)", "Write", inputs{deny: {"report.md", "/tmp/x"}}},
		{"an unclosed Edit covers Write", "Write", "Edit(src/**", "Write", inputs{deny: {"src/a.go"}}},
		{"an unclosed Read covers Grep", "Grep", "Read(.env", "Grep", inputs{deny: {".env"}}},
		{"domains", "WebFetch(domain:a.test) WebFetch(domain:*.b.test)", "WebFetch(domain:x.b.test)", "WebFetch", inputs{
			allow: {"https://A.test:8/x", "http://y.b.test"},
			ask:   {"https://a.test.c.test", "https://a.test@c.test", "https://c.test/a.test", "https://b.test", "file://a.test/x", `https://c.test\@a.test`},
			deny:  {"https://X.b.test./"},
		}},
		{"every domain", "WebFetch", "WebFetch(domain:*)", "WebFetch", inputs{deny: {"https://a.b.test"}}},
		{"an address in a grant", "WebFetch(https://a.test/x) WebFetch(https://b.test*)", "", "WebFetch", inputs{
			allow: {"https://a.test/x"}, ask: {"https://a.test/y", "https://b.test.c.test"},
		}},
		{"an address or a host in a denial", "WebFetch", "WebFetch(https://a.test/admin/*) WebFetch(b.test) WebFetch(*.c.test)", "WebFetch", inputs{
			allow: {"https://a.test/x", "https://d.test/b.test"},
			deny:  {"https://a.test/admin/x", " https://A.test/admin/x", "https://b.test/x", "https://x.c.test/y"},
		}},
		{"server", "mcp__wiki", "", "mcp__wiki__find", inputs{allow: {""}}},
		{"server wildcard", "mcp__wiki__*", "", "mcp__wiki__find", inputs{allow: {"{}"}}},
		{"other server", "mcp__wiki mcp__wiki__* mcp__*", "", "mcp__wiki2__find", inputs{ask: {""}}},
		{"every server", "mcp__wiki", "mcp__*", "mcp__wiki__find", inputs{deny: {""}}},
		{"other tool", "Task(review *)", "Task(ship)", "Task", inputs{allow: {"review", "review a"}, ask: {"review a; b", "plan"}, deny: {"ship"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			home := Tree(t, nil)
			Home(t, home)
			project := filepath.Join(Tree(t, Files{"my app/.agents/skills/kite/SKILL.md": ruled("kite", test.allowed, test.denied)}), "my app")
			c := talk{Conversation: conversation.New(Load(t, skills.Project(project)), conversation.Options{}), t: t}
			folders := strings.NewReplacer("HOME", home, "PROJECT", project, "SKILL", c.load("kite").Loads[0].Skill.Dir)
			for want, inputs := range test.inputs {
				for _, input := range inputs {
					if got := c.Permission(test.tool, folders.Replace(input)); got != want {
						t.Errorf("%.60q: got %v, want %v", input, got, want)
					}
				}
			}
		})
	}
}

func TestAnArgumentWidensNoGrant(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": ruled("kite", "Bash($ARGUMENTS) Bash(git $0) Edit($file)", "", "arguments: [file]")}, conversation.Options{})
	Equal(t, c.say("/kite *").IsError, false)
	Equal(t, c.Permission("Bash", "git push"), ask)
	Equal(t, c.Permission("Edit", "go.mod"), ask)
}

func TestPermissionLastsForTheTurn(t *testing.T) {
	files := Files{
		"kite/SKILL.md": ruled("kite", "Read", "Write"),
		"ship/SKILL.md": ruled("ship", "Read", "Write", manual),
		"away/SKILL.md": ruled("away", "Read", "Write", "context: fork"),
		"huge/SKILL.md": ruled("huge", "Read", "Write") + strings.Repeat("word ", 5000),
		"trip/SKILL.md": Skill("trip", "requires: {skills: [kite]}"),
	}
	edit := Files{"kite/SKILL.md": ruled("kite", "Read Write", "")}
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	// A step is a message, or one of these verbs with a skill.
	verbs := map[string]func(c talk, name string){
		"load":    func(c talk, name string) { c.load(name) },
		"unload":  func(c talk, name string) { c.Unload(name) },
		"edit":    func(c talk, _ string) { c.change(edit) },
		"restore": func(c talk, _ string) { Must(c.Restore(c.t.Context())) },
		"fail": func(c talk, _ string) {
			_, err := c.UserTurn(ended, "hello")
			Equal(c.t, errors.Is(err, context.Canceled), true)
		},
	}
	for steps, want := range map[string]string{
		"/kite":                       "allow deny",
		"/kite, hello":                "ask ask",
		"load kite, hello, load kite": "allow deny",
		"load trip, hello, load trip": "allow deny",
		"use $kite":                   "ask deny",
		"use $trip":                   "ask deny",
		"/kite, use $kite":            "ask deny",
		"/kite with $trip":            "allow deny",
		"use $kite, load kite":        "allow deny",
		"/ship, load ship":            "allow deny",
		"/ship, hello, load ship":     "ask deny",
		"/away, load away":            "ask ask",
		"load huge":                   "ask ask",
		"/kite, unload kite":          "ask ask",
		"/kite, restore":              "allow deny",
		"/kite, hello, restore":       "ask ask",
		"/kite, edit, restore":        "ask deny",
		"/kite, edit, load kite":      "allow deny",
		"/kite, fail":                 "allow deny",
	} {
		t.Run(steps, func(t *testing.T) {
			c := start(t, files, conversation.Options{Forks: true, MaxTokens: 2000})
			for step := range strings.SplitSeq(steps, ", ") {
				verb, name, _ := strings.Cut(step, " ")
				if do, isVerb := verbs[verb]; isVerb {
					do(c, name)
				} else {
					c.say(step)
				}
			}
			var moved conversation.Options
			OK(t, json.Unmarshal(Must(json.Marshal(c.State())), &moved.State))
			replica := start(t, nil, moved)
			for _, c := range []talk{c, replica} {
				Equal(t, c.Permission("Read", "x").String()+" "+c.Permission("Write", "x").String(), want)
			}
		})
	}
}

func TestLoadInALaterTurnIsAsTheFirst(t *testing.T) {
	var refusal error
	files := Files{"kite/SKILL.md": ruled("kite", "Read", ""), "trip/SKILL.md": Skill("trip", "requires: {skills: [kite]}")}
	c := start(t, files, conversation.Options{Approve: func(context.Context, conversation.Load) error { return refusal }})
	Equal(t, loads(c.load("trip")), "kite()trip()")
	Equal(t, loads(c.load("trip")), "")

	c.say("hello")
	again := c.load("trip")
	Equal(t, loads(again), "kite()trip()")
	Equal(t, again.Loads[0].Skill.AllowedTools, []skills.ToolRule{{Tool: "Read"}})
	Contains(t, again.Text, "already loaded", "!Body")

	c.say("hello")
	refusal = errors.New("not now")
	Equal(t, loads(c.load("kite")), "!")
	Equal(t, c.Permission("Read", "x"), ask)
}

func TestAForksRulesHoldInItsSubagent(t *testing.T) {
	files := Files{"away/SKILL.md": ruled("away", "Read", "Write", "context: fork")}
	for message, want := range map[string]conversation.Permission{"/away": allow, "use $away": ask} {
		t.Run(message, func(t *testing.T) {
			fork := start(t, files, conversation.Options{Forks: true}).say(message).Loads[0].Fork
			subagent := start(t, files, conversation.Options{InFork: fork})
			subagent.say("go on")
			Equal(t, subagent.Permission("Read", "x"), want)
			Equal(t, subagent.Permission("Write", "x"), deny)
		})
	}
}
