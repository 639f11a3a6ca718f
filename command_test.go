package skills_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

const kitManifest = ".claude-plugin/plugin.json"

// outcome returns a registry's names, and the codes of its diagnostics.
func outcome(r *skills.Registry) (names, codes string) {
	var all []string
	for _, d := range r.Diagnostics() {
		all = append(all, d.Code)
	}
	return strings.Join(Names(r.List()), " "), strings.Join(all, " ")
}

func kit(t *testing.T, files Files) (root skills.Root, dir string) {
	if files[kitManifest] == "" {
		files[kitManifest] = `{"name": "kit"}`
	}
	dir = Tree(t, files)
	return skills.Plugin(dir), dir
}

func TestPluginCommands(t *testing.T) {
	for title, c := range map[string]struct {
		files        Files
		names, codes string
	}{
		"no header":        {Files{"commands/ship.md": "Ship it."}, "kit:ship", ""},
		"named by file":    {Files{"commands/Ship.MD": Skill("other")}, "kit:Ship", ""},
		"subfolders":       {Files{"commands/git/push.md": "Push.", "commands/.old.md": "Old.", "commands/x.txt": "No."}, "kit:push", ""},
		"a skill's folder": {Files{"commands/tidy/SKILL.md": "Tidy.", "commands/tidy/notes.md": "Notes."}, "kit:tidy", ""},
		"loses to a skill": {at(Files{"commands/ship.md": "Ship it."}, "skills/ship"), "kit:ship", ""},
		"two of a name":    {Files{"commands/a/x.md": "A.", "commands/b/x.md": "B."}, "kit:x", "shadowed"},
		"empty":            {Files{"commands/x.md": ""}, "", "empty"},
		"named instead":    {Files{kitManifest: `{"name": "kit", "commands": ["./more", "./one.md", "./more/b.md"]}`, "commands/a.md": "A.", "more/b.md": "B.", "one.md": "One."}, "kit:b kit:one", ""},
		"named wrongly":    {Files{kitManifest: `{"name": "kit", "commands": ["./gone.md", "../x.md"]}`}, "", "bad-plugin bad-plugin"},
		"linked":           {Files{"commands/a.md": "-> ../docs/b.md", "docs/b.md": "B."}, "kit:a", ""},
		"linked secret":    {Files{"commands/a.md": "-> ../.env", ".env": "KEY=1"}, "", "link-outside"},
		"linked outside":   {Files{"commands/a.md": "-> " + Tree(t, Files{"n.md": "Private."}) + "/n.md"}, "", "link-outside"},
	} {
		t.Run(title, func(t *testing.T) {
			root, _ := kit(t, c.files)
			r := Load(t, root)
			names, codes := outcome(r)
			Equal(t, names, c.names)
			Equal(t, codes, c.codes)
			for _, info := range r.List() {
				OK(t, fstest.TestFS(Must(r.OpenAsUser(info.ID)).FS(), "SKILL.md"))
			}
		})
	}
}

func TestStandardCommands(t *testing.T) {
	dir := Tree(t, at(Files{
		"project/.claude/commands/ship.md":     "Ship it.",
		"project/.claude/commands/git/push.md": "Push it.",
		"home/.claude/commands/mine.md":        "-> ../../dotfiles/other.md",
		"home/dotfiles/other.md":               "Mine.",
		"home/dotfiles/private.md":             "Private.",
	}, "home/.agents/skills/ship"))
	Home(t, filepath.Join(dir, "home"))
	r := Load(t, skills.StandardRoots(filepath.Join(dir, "project"))...)
	names, codes := outcome(r)
	Equal(t, names, "mine push ship")
	Equal(t, codes, "")
	Equal(t, Must(r.Open("ship")).Command, false)
	Equal(t, Must(r.OpenAsUser("project:ship")).Body, "Ship it.")
	Equal(t, Must(r.OpenAsUser("mine")).Body, "Mine.")
	OK(t, fstest.TestFS(Must(r.OpenAsUser("mine")).FS(), "SKILL.md"))
	for name, ref := range map[string]string{"push": "../ship.md", "mine": "../../dotfiles/private.md"} {
		_, err := r.Read(name, ref)
		Equal(t, errors.Is(err, skills.ErrOutside), true)
	}
}

func TestCommandOwnsNoFolder(t *testing.T) {
	root, dir := kit(t, Files{"commands/ship.md": "Ship it.", "commands/other.md": "Neighbour.", "notes/how.md": "How."})
	for title, root := range map[string]skills.Root{"disk": root, "zip": skills.PluginFS(zipOf(t, dir, ""))} {
		t.Run(title, func(t *testing.T) {
			r := Load(t, root)
			s := Must(r.OpenAsUser("ship"))
			Equal(t, s.Command, true)
			Equal(t, s.ManualOnly, true)
			Equal(t, s.Dir, "")
			Equal(t, len(s.Diagnostics()), 0)
			Equal(t, Must(fs.Glob(s.FS(), "*")), []string{"SKILL.md"})
			Equal(t, string(Must(fs.ReadFile(s.FS(), "SKILL.md"))), "Ship it.")
			Equal(t, strings.Contains(s.Prompt(), "other.md"), false)
			Equal(t, string(Must(r.Read("ship", "..")).Data), "notes/how.md\n")
			for _, ref := range []string{"../notes/how.md", "${CLAUDE_PLUGIN_ROOT}/notes/how.md"} {
				Equal(t, string(Must(r.Read("ship", ref)).Data), "How.")
			}
			for _, ref := range []string{"other.md", "OTHER.md", "../Commands/other.md", ".", "SKILL.md", "ship.md", "#*"} {
				if res, err := r.Read("ship", ref); err == nil {
					t.Errorf("%s gave %q", ref, res.Data)
				}
			}
			_, _, owned := r.Owner(filepath.Join(dir, "commands/ship.md"))
			Equal(t, owned, false)
		})
	}
}

func TestCommandStaysManualOnly(t *testing.T) {
	root, dir := kit(t, Files{"commands/ship.md": "Ship it."})
	r := Load(t, root)
	Write(t, dir, Files{"commands/ship.md": Skill("ship", "disable-model-invocation: false")})
	_, err := r.Open("ship")
	Equal(t, errors.Is(err, skills.ErrManualOnly), true)
	Equal(t, Must(r.OpenAsUser("ship")).Body, "Body of ship.\n")
}

func TestCommandLosesAcrossRoots(t *testing.T) {
	command, _ := kit(t, Files{"commands/ship.md": "Ship it."})
	skill, _ := kit(t, at(nil, "skills/ship"))
	for title, r := range map[string]*skills.Registry{
		"earlier root": Load(t, command, skill),
		"layer above":  Must(Load(t, skill).Layer(t.Context(), command)),
		"layer below":  Must(Load(t, command).Layer(t.Context(), skill)),
	} {
		t.Run(title, func(t *testing.T) {
			names, codes := outcome(r)
			Equal(t, names, "kit:ship")
			Equal(t, codes, "")
			Equal(t, Must(r.Open("ship")).Body, "Body of ship.\n")
		})
	}
}

func TestWatchFollowsCommands(t *testing.T) {
	root, dir := kit(t, Files{})
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{root}}))
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = r.Watch(ctx, nil) // it ends with ctx
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	for _, text := range []string{"First.", "Second text."} {
		Write(t, dir, Files{"commands/git/ship.md": text})
		Eventually(t, func() string {
			if info, _ := r.Lookup("ship"); info.Description != text {
				return "the description is " + info.Description
			}
			return ""
		})
	}
}

func TestOfficialCommands(t *testing.T) {
	dir := Data(t, "corpus/trees/anthropics+claude-plugins-official")
	r := Load(t, skills.Plugin(dir))
	loaded := map[string]bool{}
	for _, info := range r.List() {
		if info.Command {
			loaded[Must(r.OpenAsUser(info.ID)).Plugin] = true
		}
	}
	for _, plugin := range []string{"feature-dev", "commit-commands", "code-review", "pr-review-toolkit", "ralph-loop", "agent-sdk-dev"} {
		if !loaded[plugin] {
			t.Errorf("%s has no command", plugin)
		}
	}
}

func TestCommandsByTheirSubfolders(t *testing.T) {
	project := Tree(t, Files{".claude/commands/git/push.md": "Git.", ".claude/commands/docker/push.md": "Docker."})
	plugin, _ := kit(t, Files{"commands/a/b/pull.md": "Deep.", "commands/pull.md": "Top."})
	r := Load(t, skills.Project(project), plugin)
	for name, want := range map[string]string{"git:push": "Git.", "docker:push": "Docker.", "kit:a:b:pull": "Deep.", "kit:pull": "Top."} {
		t.Run(name, func(t *testing.T) { Equal(t, Must(r.OpenAsUser(name)).Body, want) })
	}
	_, err := r.OpenAsUser("npm:push")
	Equal(t, errors.Is(err, skills.ErrNotFound), true)
}

func TestCommandTakesNumberedArgumentsWithoutAHint(t *testing.T) {
	root, _ := kit(t, Files{"commands/fix.md": "Fix #$1 as $2, for $1.50, with `awk '{print $1}'`."})
	got := Must(Load(t, root).OpenAsUser("fix")).Render(skills.RenderOptions{Args: "12 urgent"})
	Equal(t, strings.Split(got, "\n")[1], "Fix #12 as urgent, for $1.50, with `awk '{print $1}'`.")
}
