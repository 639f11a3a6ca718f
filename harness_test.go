package skills_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// standard loads the standard roots of the project app in a new home folder.
func standard(t *testing.T, files Files) (r *skills.Registry, home string) {
	t.Helper()
	home = Tree(t, files)
	Home(t, home)
	return Load(t, skills.StandardRoots(home+"/app", ".mine/skills")...), home
}

// offered returns the names that r lists, with what restricts each.
func offered(r *skills.Registry) string {
	var all []string
	for _, info := range r.List() {
		switch {
		case info.ManualOnly:
			all = append(all, info.Name+"(manual)")
		case info.NameOnly:
			all = append(all, info.Name+"(name)")
		default:
			all = append(all, info.Name)
		}
	}
	return strings.Join(all, " ")
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// switchCases each turn off the skill kite, and not the skill yoyo beside it.
var switchCases = map[string]struct{ folder, file, content string }{
	"Claude":                    {".claude/skills", ".claude/settings.json", `{"skillOverrides": {"kite": "off", "yoyo": "on"}}`},
	"Claude, project":           {"app/.claude/skills", "app/.claude/settings.json", `{"skillOverrides": {"kite": "off"}}`},
	"Claude, local over user":   {".claude/skills", "app/.claude/settings.local.json", `{"skillOverrides": {"kite": "off"}}`},
	"Claude, user over project": {"app/.claude/skills", ".claude/settings.json", `{"skillOverrides": {"kite": "off"}}`},
	"Claude, managed":           {".claude/skills", "managed/managed-settings.json", `{"skillOverrides": {"kite": "off"}}`},
	"Claude, drop-in":           {".claude/skills", "managed/managed-settings.d/a.json", `{"skillOverrides": {"kite": "off"}}`},
	"Codex, path":               {".codex/skills", ".codex/config.toml", "# mine\n[[skills.config]]\npath = '$DIR/.codex/skills/kite/SKILL.md'\nenabled = false\n"},
	"Codex, tilde":              {".codex/skills", ".codex/config.toml", "[[skills.config]]\npath = '~/.codex/skills/kite/SKILL.md'\nenabled = false\n"},
	"Codex, name":               {"app/.codex/skills", ".codex/config.toml", "[[skills.config]]\nname = 'kite'\nenabled = false\n[[skills.config]]\nname = 'yoyo'\nenabled = true\n"},
	"Codex, products":           {".codex/skills", ".codex/skills/kite/agents/openai.yaml", "policy:\n  products: [chatgpt]\n"},
	"Gemini":                    {".gemini/skills", ".gemini/settings.json", "{\n// mine\n\"skills\": {\"disabled\": [\"Kite\"]}}"},
	"Gemini, project":           {"app/.gemini/skills", "app/.gemini/settings.json", `{"skills": {"disabled": ["kite"]}}`},
	"Hermes":                    {".hermes/skills", ".hermes/config.yaml", "# mine\nskills:\n  disabled:\n    - kite\n"},
	"Hermes, one name":          {"app/.hermes/skills", ".hermes/config.yaml", "skills:\n  disabled: kite\n"},
	"OpenClaw": {".openclaw/skills", ".openclaw/openclaw.json",
		"// mine\n{\n  port: 0x10, /* a */ skills: { // b\n entries: {\n kite: {enabled: false, // c\n}, 'yoyo': {apiKey: 'it\\'s', list: [1, /* d */],},},},\n} // end"},
	"pi":                 {".pi/agent/skills", ".pi/agent/settings.json", `{"skills": ["-skills/kite/SKILL.md", "+skills/kite"]}`},
	"pi, project":        {"app/.pi/skills", "app/.pi/settings.json", `{"skills": ["-./skills/kite"]}`},
	"pi, glob":           {".pi/agent/skills", ".pi/agent/settings.json", `{"skills": ["+skills/yoyo", "!skills/**"]}`},
	"OpenCode":           {".config/opencode/skills", ".config/opencode/opencode.json", `{"permission": {"bash": "deny", "skill": {"*": "allow", "ki*": "deny"}}}`},
	"OpenCode, order":    {"app/.opencode/skill", "app/opencode.jsonc", "{\n// mine\n\"permission\": {\"skill\": {\"y*\": \"deny\", \"*\": \"deny\", \"?oyo\": \"ask\",},},}"},
	"OpenCode, any tool": {"app/.opencode/skills", "app/.opencode/opencode.json", `{"permission": {"*": "deny", "skill": {"yoyo": "allow"}}}`},
}

func TestSwitches(t *testing.T) {
	savings := map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for title, c := range switchCases {
		for saving, save := range savings {
			t.Run(title+"/"+saving, func(t *testing.T) {
				r, home := standard(t, at(Files{c.file: save(c.content), c.folder + "/kite/notes.md": "Wind."}, c.folder+"/kite", c.folder+"/yoyo"))
				Equal(t, offered(r), "yoyo")
				Equal(t, codes(r.Diagnostics()), skills.CodeSkillDisabled)
				d := r.Diagnostics()[0]
				Equal(t, d.Path, filepath.Join(home, c.file))
				Equal(t, d.Severity, skills.SeverityInfo)
				Equal(t, d.Skill, "kite")

				_, err := r.OpenAsUser("kite")
				wantError(t, err, skills.ErrDisabled)
				wantError(t, err, skills.ErrNotFound)
				Contains(t, fmt.Sprint(err), "turned off", "!"+home)
				_, err = r.Read("yoyo", "../kite/notes.md")
				wantError(t, err, skills.ErrOutside)

				OK(t, os.Remove(filepath.Join(home, c.file)))
				Must(r.Reload(t.Context()))
				Equal(t, offered(r), "kite yoyo")
			})
		}
	}
}

func TestSwitchesStayInTheirFolders(t *testing.T) {
	for title, c := range switchCases {
		if strings.HasSuffix(c.file, "openai.yaml") {
			continue
		}
		for _, own := range []string{".agents/skills", ".mine/skills", "app/.agents/skills", "app/.mine/skills"} {
			t.Run(title+"/"+own, func(t *testing.T) {
				r, _ := standard(t, at(Files{c.file: c.content, c.folder + "/kite": "-> $DIR/" + own + "/kite"}, own+"/kite"))
				Equal(t, offered(r), "kite")
			})
		}
	}
	t.Run("another harness wins the name", func(t *testing.T) {
		r, _ := standard(t, at(Files{".claude/settings.json": `{"skillOverrides": {"kite": "off"}}`}, "app/.claude/skills/kite", ".cursor/skills/kite"))
		Contains(t, Must(r.Open("kite")).Dir, ".cursor")
		Equal(t, codes(r.Diagnostics()), skills.CodeSkillDisabled)
	})
	t.Run("products", func(t *testing.T) {
		r, _ := standard(t, at(Files{
			".agents/skills/a/agents/openai.yaml": "policy: {products: [chatgpt]}",
			".claude/skills/b/agents/openai.yaml": "policy: {products: [chatgpt]}",
			".codex/skills/c/agents/openai.yaml":  "policy: {products: [chatgpt, CODEX]}",
		}, ".agents/skills/a", ".claude/skills/b", ".codex/skills/c"))
		Equal(t, offered(r), "a b c")
	})
}

func TestUnreadableSettings(t *testing.T) {
	for title, c := range switchCases {
		if strings.HasSuffix(c.file, "openai.yaml") {
			continue
		}
		for damage, files := range map[string]Files{
			"syntax":      {c.file: `{"token": hunter2 [`},
			"broken link": {c.file: "-> gone"},
			"folder":      {c.file + "/x": ""},
		} {
			t.Run(title+"/"+damage, func(t *testing.T) {
				r, home := standard(t, at(files, c.folder+"/kite", ".agents/skills/yoyo"))
				Equal(t, offered(r), "kite(manual) yoyo")
				Equal(t, codes(r.Diagnostics()), skills.CodeBadSettings)
				Contains(t, fmt.Sprint(r.Diagnostics()), filepath.Join(home, c.file), "!hunter2", "!'h'")
				_, err := r.Open("kite")
				wantError(t, err, skills.ErrManualOnly)
				Must(r.OpenAsUser("kite"))
			})
		}
	}
}

func TestUnreadableProducts(t *testing.T) {
	const broken = "policy:\n  products: [chatgpt\n"
	r, _ := standard(t, at(Files{
		".codex/skills/kite/agents/openai.yaml":  broken,
		".agents/skills/yoyo/agents/openai.yaml": broken,
	}, ".codex/skills/kite", ".agents/skills/yoyo"))
	Equal(t, offered(r), "kite(manual) yoyo")
	Equal(t, codes(r.Diagnostics()), skills.CodeBadSidecar+" "+skills.CodeBadSidecar)
}

func TestSettingsWithoutSwitches(t *testing.T) {
	for title, c := range switchCases {
		comment := map[string]string{".toml": "# none\n", ".yaml": "model: m\nskills:\n"}[filepath.Ext(c.file)]
		for _, content := range []string{"\n", cmp.Or(comment, `{"theme": "dark"}`)} {
			t.Run(title, func(t *testing.T) {
				r, _ := standard(t, at(Files{c.file: content}, c.folder+"/kite"))
				Equal(t, offered(r)+codes(r.Diagnostics()), "kite")
			})
		}
	}
}

func TestClaudeOverrides(t *testing.T) {
	r, home := standard(t, at(Files{
		".claude/settings.json":           `{"skillOverrides": {"a": "off", "b": "user-invocable-only", "c": "name-only", "gone": "off", "ship": "off"}}`,
		"app/.claude/settings.local.json": `{"skillOverrides": {"a": "on"}}`,
		".claude/commands/ship.md":        "Ship it.",
	}, ".claude/skills/a", ".claude/skills/b", ".claude/skills/c", ".claude/skills/plain"))
	Equal(t, offered(r), "a b(manual) c(name) plain")
	Contains(t, r.IndexPrompt(), "- a: About a.", "- c\n", "!About c", "!- b")
	Contains(t, Must(r.Open("c")).Prompt(), "Body of c")
	_, err := r.Open("b")
	wantError(t, err, skills.ErrManualOnly)
	_, err = r.Read("a", "../b/SKILL.md")
	wantError(t, err, skills.ErrManualOnly)
	Must(r.OpenAsUser("b"))
	_, err = r.OpenAsUser("ship")
	wantError(t, err, skills.ErrDisabled)
	Contains(t, fmt.Sprint(r.Diagnostics()), "the command ship is turned off", "Turn it on there.", "!.agents/skills")

	// A change of settings changes only the skills that it is about.
	Write(t, home, Files{"app/.claude/settings.local.json": `{"skillOverrides": {"a": "on", "c": "on"}}`})
	change := Must(r.Reload(t.Context()))
	Contains(t, summary(change), "c", "!a", "!b")
	Contains(t, r.IndexPrompt(), "About c")

	// Open goes by the header that it has just read.
	Write(t, home, Files{".claude/skills/plain/SKILL.md": Skill("gone")})
	_, err = r.Open("plain")
	wantError(t, err, skills.ErrDisabled)
}

func TestSwitchesReachNestedSkills(t *testing.T) {
	r, _ := standard(t, at(Files{
		"app/.git/HEAD":             "",
		"app/.claude/settings.json": `{"skillOverrides": {"kite": "off"}}`,
		"app/web/.claude/skills/box/.claude-plugin/plugin.json": `{}`,
	}, "app/web/.claude/skills/kite", "app/web/.claude/skills/yoyo", "app/web/.claude/skills/box/skills/top"))
	Equal(t, offered(Must(r.LayerNested(t.Context(), "web"))), "box:top yoyo")
}

func TestNameOnlyAtEveryBudget(t *testing.T) {
	files := Files{
		".claude/settings.json":        `{"skillOverrides": {"kite": "name-only"}}`,
		".claude/skills/kite/SKILL.md": Skill("kite", "when_to_use: On windy days."),
	}
	for i := range 20 {
		name := fmt.Sprint("toy", i)
		files[".claude/skills/"+name+"/SKILL.md"] = Skill(name, "when_to_use: "+strings.Repeat("Play with it indoors. ", 12))
	}
	r, _ := standard(t, files)
	for title, opts := range map[string]skills.IndexOptions{
		"compact": {},
		"XML":     {Format: skills.FormatXML},
		"pinned":  {Pinned: []string{"kite"}},
	} {
		t.Run(title, func(t *testing.T) {
			listedOverBudget := false
			for opts.Budget = 50; opts.Budget < 4000; opts.Budget += 50 {
				index := r.Index(opts)
				Contains(t, index.Text, "!About kite", "!windy")
				Contains(t, fmt.Sprint(index.Shortened), "!kite")
				if len(index.Omitted) > 0 {
					continue
				}
				Contains(t, index.Text, "kite")
				listedOverBudget = listedOverBudget || len(index.Shortened) > 0
			}
			Equal(t, listedOverBudget, true)
		})
	}
}

func TestOpenClawSkillKey(t *testing.T) {
	r, _ := standard(t, at(Files{
		".openclaw/openclaw.json":     `{skills: {entries: {key: {enabled: false}}}}`,
		".openclaw/skills/a/SKILL.md": Skill("a", `metadata: {"openclaw": {"skillKey": "key"}}`),
	}, ".openclaw/skills/b"))
	Equal(t, offered(r), "b")
}

func TestWatchFollowsSwitches(t *testing.T) {
	for _, title := range []string{"Claude, local over user", "Claude, drop-in", "Codex, path", "OpenCode, order"} {
		t.Run(title, func(t *testing.T) {
			c := switchCases[title]
			r, home := standard(t, at(nil, c.folder+"/kite"))
			go r.Watch(t.Context(), nil) //nolint:errcheck // it ends with the test
			await := func(want string) {
				Eventually(t, func() string { return gocmp.Diff(want, offered(r)) })
			}
			Write(t, home, at(nil, c.folder+"/yoyo"))
			await("kite yoyo") // so the watch has begun
			Write(t, home, Files{c.file: c.content})
			await("yoyo")
			OK(t, os.Remove(filepath.Join(home, c.file)))
			await("kite yoyo")
		})
	}
}

func TestCopilotAndCursor(t *testing.T) {
	r, _ := standard(t, at(nil, "app/.github/skills/a", ".copilot/skills/b", "app/.cursor/skills/c", ".cursor/skills/d"))
	Equal(t, offered(r), "a b c d")
}

// installedKite returns a home folder in which the plugin toys@m, with the skill kite, is installed.
func installedKite(scope string, more Files) Files {
	files := at(Files{
		".claude/plugins/installed_plugins.json": `{"version": 2, "plugins": {"toys@m": [{"scope": "` + scope + `", "projectPath": "$DIR/app", "installPath": "$DIR/cache"}]}}`,
	}, "cache/skills/kite")
	maps.Copy(files, more)
	return files
}

func TestClaudePlugins(t *testing.T) {
	const (
		user    = ".claude/settings.json"
		dropIns = "managed/managed-settings.d/"
		on      = `{"enabledPlugins": {"toys@m": true}}`
		off     = `{"enabledPlugins": {"toys@m": false}}`
		known   = ".claude/plugins/known_marketplaces.json"
	)
	market := func(source string) Files {
		return at(Files{
			user:                                   on,
			known:                                  `{"m": {"source": {"source": "` + source + `", "path": "$DIR/shop"}, "installLocation": "$DIR/shop"}}`,
			"shop/.claude-plugin/marketplace.json": `{"plugins": [{"name": "toys", "source": "./toys"}]}`,
		}, "shop/toys/skills/kite", "shop/toys/skills/new")
	}
	for title, c := range map[string]struct {
		files        Files
		names, codes string
	}{
		"no key":                   {Files{"cache/.claude-plugin/plugin.json": `{"defaultEnabled": true}`}, "", "plugin-disabled"},
		"a list of versions":       {Files{user: `{"enabledPlugins": {"toys@m": ["1.0"]}}`}, "toys:kite", ""},
		"a drop-in over a project": {Files{"app/.claude/settings.local.json": on, dropIns + "a.json": off}, "", "plugin-disabled"},
		"drop-ins by name": {Files{"managed/managed-settings.json": off, dropIns + "10.json": off, dropIns + "20.json": on, dropIns + "30.json.bak": off},
			"toys:kite", ""},
		"overrides pass it by": {Files{user: `{"enabledPlugins": {"toys@m": true}, "skillOverrides": {"kite": "off", "toys:kite": "off"}}`}, "toys:kite", ""},
		"unreadable settings":  {Files{user: "{"}, "toys:kite(manual)", "bad-settings"},
		"unreadable, and off":  {Files{user: "{", "app/.claude/settings.json": off}, "", "bad-settings plugin-disabled"},
		"a local marketplace":  {market("directory"), "toys:kite toys:new", ""},
		"a cloned marketplace": {market("github"), "toys:kite", ""},
		"not strict": {Files{
			user:                               on,
			"cache/.claude-plugin/plugin.json": `{"name": "games"}`,
			".claude/plugins/marketplaces/m/.claude-plugin/marketplace.json": `{"plugins": [{"name": "toys", "source": "./toys", "strict": false}]}`,
		}, "games:kite", ""},
	} {
		t.Run(title, func(t *testing.T) {
			r, _ := standard(t, installedKite("user", c.files))
			Equal(t, offered(r), c.names)
			Equal(t, codes(r.Diagnostics()), c.codes)
		})
	}
}

func TestPluginsInWorktrees(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for scope, file := range map[string]string{"project": "settings.json", "local": "settings.local.json"} {
		t.Run(scope, func(t *testing.T) {
			_, home := standard(t, installedKite(scope, Files{
				"app/.claude/" + file: `{"enabledPlugins": {"toys@m": true}}`,
				"app/.gitignore":      "*.local.json\n",
			}))
			for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m start", "worktree add ../tree", "clone . ../clone"} {
				git := exec.Command("git", strings.Fields(args)...)
				git.Dir = home + "/app"
				Must(git.Output())
			}
			for project, want := range map[string]string{"app": "toys:kite", "tree": "toys:kite", "tree/.claude": "toys:kite", "clone": ""} {
				Equal(t, project+" has "+offered(Load(t, skills.Plugins(home+"/"+project))), project+" has "+want)
			}
		})
	}
}

func TestPluginInSkillsFolder(t *testing.T) {
	for _, folder := range []string{".claude/skills", "app/.claude/skills"} {
		t.Run(folder, func(t *testing.T) {
			r, home := standard(t, at(Files{
				folder + "/box/.claude-plugin/plugin.json": `{"name": "toys"}`,
				folder + "/one/.claude-plugin/plugin.json": `{}`,
			}, folder+"/box", folder+"/box/skills/kite", folder+"/box/tests/sample", folder+"/one", folder+"/plain"))
			Equal(t, offered(r), "one:one plain toys:box toys:kite")
			Equal(t, codes(r.Diagnostics()), "")

			Write(t, home, Files{".claude/settings.json": `{"enabledPlugins": {"toys@skills-dir": false}}`})
			Must(r.Reload(t.Context()))
			Equal(t, offered(r), "one:one plain")
			Equal(t, codes(r.Diagnostics()), skills.CodePluginDisabled)
			Equal(t, r.Diagnostics()[0].Path, filepath.Join(home, ".claude/settings.json"))
			_, err := r.Open("toys:kite")
			wantError(t, err, skills.ErrDisabled)
		})
	}
}
