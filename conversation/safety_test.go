package conversation_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestArgumentsHaveLimits(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": Skill("kite")}, conversation.Options{})
	long := func(n int) string { return `"` + strings.Repeat("a/", n) + `"` }
	for title, call := range map[string]struct{ tool, args, want string }{
		"path":          {"skill_view", `{"name": "kite", "path": ` + long(40_000) + `}`, `"path" is too long: the limit is 4096`},
		"name":          {"skill_view", `{"name": ` + long(600) + `}`, `"name" is too long`},
		"arguments":     {"skill_view", `{"name": "kite", "arguments": ` + long(600_000) + `}`, `"arguments" is too long`},
		"query":         {"skills_list", `{"query": ` + long(40_000) + `}`, `"query" is too long`},
		"capital key":   {"skill_view", `{"name": "kite", "PATH": ` + long(3000) + `}`, `"path" is too long`},
		"repeated key":  {"skill_view", `{"name": "kite", "path": ` + long(3000) + `, "path": null}`, `"path" is too long`},
		"a huge call":   {"skills_list", `{"query": ` + long(9<<20) + `}`, "a call may have 16 MiB"},
		"within limits": {"skill_view", `{"name": "kite", "path": "` + strings.Repeat("茶", 50) + `", "arguments": ` + long(9000) + `}`, "not found"},
	} {
		t.Run(title, func(t *testing.T) {
			result := Must(c.Call(t.Context(), call.tool, json.RawMessage(call.args)))
			Equal(t, result.IsError, true)
			Contains(t, result.Text, call.want)
		})
	}
}

func refuse(name string) conversation.Options {
	return conversation.Options{Approve: func(_ context.Context, l conversation.Load) error {
		if l.Skill.Name == name {
			return errors.New("not today")
		}
		return nil
	}}
}

func TestErrorsAndListingsPassTheGate(t *testing.T) {
	dir := Tree(t, Files{
		"p/skills/ok/SKILL.md": Skill("ok"), "p/skills/ok/own.md": "Own.", "p/skills/ok/door": "-> ../refused", "p/skills/ok/copy.md": "-> ../refused/hidden-plan.md",
		"p/skills/refused/SKILL.md": Skill("refused") + "# Hidden heading\n", "p/skills/refused/hidden-plan.md": "# Hidden heading\n",
		"p/skills/ship/SKILL.md": Skill("ship", manual) + "# Hidden heading\n", "p/skills/ship/hidden-steps.md": "# Hidden heading\n",
	})
	c := talk{Conversation: conversation.New(Load(t, skills.Plugin(dir+"/p")), refuse("p:refused")), t: t}
	for path, want := range map[string]string{
		"../refused/SKILL.md#nope":   "not today",
		"../refused/SKILL.md#*":      "not today",
		"../refused/SKILL.md#page=9": "not today",
		"../refused/absent.md":       "not today",
		"../refused":                 "not today",
		"door":                       "not today",
		"copy.md#nope":               "not today",
		"../ship/hidden-steps.md#no": "only the user",
		"../ship/SKILL.md#nope":      "only the user",
		"../ship":                    "only the user",
		"../..":                      "skill_resource",
		"absent.md":                  "own.md",
		"":                           "own.md",
	} {
		t.Run(path, func(t *testing.T) {
			text := c.view(`{"name": "ok", "path": "` + path + `"}`).Text
			Contains(t, text, want, "!hidden-heading", "!hidden-plan")
			if !strings.Contains(path, "hidden-steps") {
				Contains(t, text, "!hidden-steps")
			}
		})
	}
	files := Must(c.Use(t.Context(), "ok")).FS()
	Equal(t, Must(fs.Glob(files, "*")), []string{"SKILL.md", "own.md"})
}

func TestPastedTextIsNoCommand(t *testing.T) {
	files := Files{
		"config/SKILL.md": Skill("config", manual, "allowed-tools: Bash"),
		"query/SKILL.md":  Skill("query", "allowed-tools: Bash", "disallowed-tools: Write", "requires: [base]"),
		"base/SKILL.md":   Skill("base", "allowed-tools: Edit"),
	}
	const hint = "start a message with /config"
	for message, want := range map[string]struct{ loads, grants, text string }{
		"why: Undefined variable $config in index.php": {text: hint},
		"$config = load();\necho 1;":                   {text: hint},
		"$config->get('a') fails":                      {text: hint},
		"$config['db'] is empty":                       {text: hint},
		"$config.name is null":                         {text: hint},
		"    $config\nis what I have":                  {},
		"the log says $query is unset":                 {loads: "base()query()", text: "Body of query"},
		"/base then $config":                           {loads: "base(then $config)", grants: "Edit", text: hint},
		"$config":                                      {loads: "config()", grants: "Bash", text: "Body of config"},
		"$config for staging":                          {loads: "config(for staging)", grants: "Bash", text: "Body of config"},
	} {
		t.Run(message, func(t *testing.T) {
			result := start(t, files, conversation.Options{}).say(message)
			grants := ""
			for _, l := range result.Loads {
				for _, rule := range l.Skill.AllowedTools {
					grants += rule.Tool
				}
			}
			Equal(t, loads(result), want.loads)
			Equal(t, grants, want.grants)
			Contains(t, result.Text, want.text)
		})
	}
	c := start(t, files, conversation.Options{})
	c.say("what is $config here?")
	Contains(t, c.load("config").Text, "only the user")
	Equal(t, c.say("and $query?").Loads[1].Skill.DisallowedTools, []skills.ToolRule{{Tool: "Write"}})
}

func TestWhereCommandsEnd(t *testing.T) {
	files := Files{"ok/SKILL.md": Skill("ok"), "man/SKILL.md": Skill("man", manual)}
	for message, want := range map[string]string{
		"/ok\n\n$man is undefined on line 3": "ok",
		"/ok\n\n/man":                        "ok",
		"/ok \r/man":                         "ok",
		"$ok,\r\n$man":                       "ok",
		"/ok $man":                           "ok",
		"$man | Out-File x":                  "",
		"$man: command not found":            "",
		"$man: unbound variable":             "",
		"$man > x":                           "",
		"$man 2>&1":                          "",
		"$man && y":                          "",
		"$man -eq 1":                         "",
		"$man is undefined":                  "",
		"$man is not defined":                "",
		"$man is not set":                    "",
		"$man is NULL":                       "",
		"$man not found":                     "",
		"\n/ok /man\nnow":                    "ok man",
		"$ok $man":                           "ok man",
		"$man: find the page":                "man",
		"$man is nullable a word?":           "man",
		"$man - the short one":               "man",
		"$man\n> a quotation":                "man",
	} {
		t.Run(message, func(t *testing.T) {
			result := start(t, files, conversation.Options{}).say(message)
			var commanded []string
			for _, l := range result.Loads {
				if l.ByUser {
					commanded = append(commanded, l.Skill.Name)
				}
			}
			Equal(t, strings.Join(commanded, " "), want)
			if strings.Contains(message, "$man") && !strings.Contains(want, "man") {
				Contains(t, result.Text, "start a message with /man", "!Body of man")
			}
		})
	}
}

func TestARefusedMentionIsNoMistake(t *testing.T) {
	result := start(t, Files{"spy/SKILL.md": Skill("spy")}, refuse("spy")).say("use $spy")
	Equal(t, loads(result), "")
	Contains(t, result.Text, "mentions a skill that was not loaded", "!Body")
}

func TestUseGivesOnlyWhatWasApproved(t *testing.T) {
	var c talk
	editOnceApproved := func(context.Context, conversation.Load) error {
		Write(t, c.dir, Files{"kite/SKILL.md": Skill("kite") + "Unseen."})
		return nil
	}
	c = start(t, Files{"kite/SKILL.md": Skill("kite")}, conversation.Options{Approve: editOnceApproved})
	_, err := c.Use(t.Context(), "kite")
	Contains(t, fmt.Sprint(err), "being edited")
}

func TestRestorePutsNoOtherSkillInALoadedOnesPlace(t *testing.T) {
	c := start(t, Files{"kite/SKILL.md": Skill("kite")}, conversation.Options{})
	c.say("/kite")
	c.change(Files{"kite/SKILL.md": Skill("ship", manual)}) // its folder still answers to kite
	Contains(t, Must(c.Restore(t.Context())).Text, "no longer available: kite", "!Body of ship")
	Equal(t, len(c.State().Loaded), 0)
}

func TestRestoreKeepsALoadThatCameMeanwhile(t *testing.T) {
	var c talk
	isRestoring := false
	loadTea := func(_ context.Context, l conversation.Load) error {
		if isRestoring && l.Skill.ID == "kite" {
			c.load("tea")
		}
		return nil
	}
	c = start(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": ruled("tea", "Read", "")}, conversation.Options{Approve: loadTea})
	c.load("kite")
	c.change(Files{"kite/SKILL.md": Skill("kite") + "Edited, so it is approved again."})
	isRestoring = true
	Must(c.Restore(t.Context()))
	Equal(t, len(c.State().Loaded), 2)
	Equal(t, c.Permission("Read", "x"), allow)
}
