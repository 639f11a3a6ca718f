package skillmcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/store"
)

type args = map[string]string

func (s session) ask(tool string, a args) string {
	result := Must(s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: a}))
	return result.Content[0].(*mcp.TextContent).Text
}

func (s session) manage(a args) string {
	a["reason"] = "It helps."
	return s.ask("skill_manage", a)
}

// proposing serves files, less the skill called filtered, with their folder as the store.
func proposing(t *testing.T, files Files, opts skillmcp.Options) (session, *store.Store) {
	r, dir := Registry(t, files)
	opts.Propose = Must(store.Open(dir, store.Options{}))
	return connect(t, r.Filter(func(info skills.Info) bool { return info.Name != "filtered" }), opts), opts.Propose
}

func proposalIn(answer string) string {
	return strings.TrimPrefix(regexp.MustCompile(`Proposed as \w+`).FindString(answer), "Proposed as ")
}

func TestAnEditIsOnlyProposed(t *testing.T) {
	s, kept := proposing(t, Files{"kite/SKILL.md": Skill("kite")}, skillmcp.Options{})
	first := proposalIn(s.manage(args{"action": "create", "name": "brew", "description": "Brews tea.", "content": "Boil."}))
	second := proposalIn(s.manage(args{"action": "patch", "name": "brew", "proposal": first, "old_string": "Boil.", "new_string": "Steep."}))

	_, err := os.Stat(filepath.Join(kept.Dir(), "brew"))
	Equal(t, errors.Is(err, os.ErrNotExist), true)
	Equal(t, len(Must(kept.Proposals(t.Context()))), 1)
	review := Must(kept.Review(t.Context(), second))
	Equal(t, review.Proposal.Author, "test (over MCP)")
	Contains(t, review.Change.Diff, "+Steep.", "!Boil.")
}

func TestASkillIsPatchedByAnyNameThatItIsServedUnder(t *testing.T) {
	for _, name := range []string{"Café & Tea", "cafe-tea"} {
		t.Run(name, func(t *testing.T) {
			s, kept := proposing(t, Files{"x/SKILL.md": "---\nname: Café & Tea\ndescription: Brews.\n---\nBoil.\n"}, skillmcp.Options{})
			Contains(t, s.read("skill://cafe-tea/SKILL.md"), "Boil.")
			id := proposalIn(s.manage(args{"action": "patch", "name": name, "old_string": "Boil.", "new_string": "Steep."}))
			id = proposalIn(s.manage(args{"action": "write_file", "name": name, "proposal": id, "path": "cups.md", "content": "Two."}))
			review := Must(kept.Review(t.Context(), id))
			Equal(t, review.Proposal.Name, "x")
			Contains(t, review.Change.Diff, "+Steep.", "+Two.")
		})
	}
}

func TestASkillIsPatchedByItsFolder(t *testing.T) {
	for name, c := range map[string]struct {
		spelling string
		links    Files
	}{
		"its name":                {spelling: "Watering"},
		"its path":                {spelling: "garden/water"},
		"a link to its category":  {"yard/water", Files{"yard": "-> garden"}},
		"a link in another skill": {"kite/peer", Files{"kite/peer": "-> ../garden/water"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, kept := proposing(t, Files{"garden/water/SKILL.md": Skill("Watering") + "Pour.", "kite/SKILL.md": Skill("kite")}, skillmcp.Options{})
			Write(t, kept.Dir(), c.links)
			answer := s.manage(args{"action": "patch", "name": c.spelling, "old_string": "Pour.", "new_string": "Spray."})
			Contains(t, answer, "Proposed as")
			answer = s.manage(args{"action": "write_file", "name": c.spelling, "proposal": proposalIn(answer), "path": "cans.md", "content": "Two."})
			review := Must(kept.Review(t.Context(), proposalIn(answer)))
			Equal(t, review.Proposal.Name, "garden/water")
			Contains(t, review.Change.Diff, "+Spray.", "+Two.")
		})
	}
}

func TestAFolderThatIsNotServedIsLikeNone(t *testing.T) {
	manual := Skill("water", "disable-model-invocation: true")
	for name, c := range map[string]struct {
		spelling string
		files    Files
	}{
		"manual-only":                 {"garden/water", Files{"garden/water/SKILL.md": manual}},
		"filtered out":                {"garden/filtered", Files{"garden/filtered/SKILL.md": Skill("filtered")}},
		"with a secret":               {"garden/water", Files{"garden/water/SKILL.md": Skill("water"), "garden/water/key.md": token}},
		"overridden":                  {"garden/kite", Files{"garden/kite/SKILL.md": Skill("kite")}},
		"a folder within a skill":     {"kite/notes", Files{"kite/notes/wind.md": "North."}},
		"a link in a hidden skill":    {"water/peer", Files{"water/SKILL.md": manual, "water/peer": "-> ../kite"}},
		"a link deep in such a skill": {"water/refs/peer", Files{"water/SKILL.md": manual, "water/refs/peer": "-> ../../kite"}},
		"a link in a hidden folder":   {".old/peer", Files{".old/peer": "-> ../kite"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["kite/SKILL.md"] = Skill("kite")
			with, kept := proposing(t, c.files, skillmcp.Options{ManualOnly: true})
			without, _ := proposing(t, Files{"kite/SKILL.md": Skill("kite")}, skillmcp.Options{})
			for _, a := range []args{
				{"action": "patch", "name": c.spelling, "old_string": "Body", "new_string": "Soul"},
				{"action": "write_file", "name": c.spelling, "path": "a.md", "content": "A."},
				{"action": "archive", "name": c.spelling},
				{"action": "create", "name": c.spelling, "description": "Waters.", "content": "Pour."},
			} {
				Equal(t, with.manage(a), without.manage(a))
			}
			Equal(t, len(Must(kept.Proposals(t.Context()))), 0)
		})
	}
}

func TestAPathCannotConfirmTheNameOfTheServersFolder(t *testing.T) {
	s, kept := proposing(t, Files{"kite/SKILL.md": Skill("kite")}, skillmcp.Options{})
	Contains(t, s.manage(args{"action": "archive", "name": "../" + filepath.Base(kept.Dir()) + "/kite"}), "there is no skill")
}

func TestASkillThatIsNotServedIsLikeNone(t *testing.T) {
	unserved := map[string]Files{
		"manual":   {"manual/SKILL.md": Skill("manual", "disable-model-invocation: true") + "Boil."},
		"filtered": {"filtered/SKILL.md": Skill("filtered") + "Boil."},
		"leaky":    {"leaky/SKILL.md": Skill("leaky") + "Boil.", "leaky/notes.md": token},
		"damaged":  {"damaged/SKILL.md": "\x00\x01Boil."},
		"stray":    {"stray/notes.md": "Boil."},
	}
	for name, files := range unserved {
		t.Run(name, func(t *testing.T) {
			with, kept := proposing(t, files, skillmcp.Options{ManualOnly: true})
			without, _ := proposing(t, Files{}, skillmcp.Options{})
			for _, a := range []args{
				{"action": "patch", "name": name, "old_string": "Boil.", "new_string": "Steep."},
				{"action": "patch", "name": name, "old_string": "Boil.", "new_string": "Steep.", "proposal": "abcdefgh"},
				{"action": "patch", "name": strings.ToUpper(name), "old_string": "Boil.", "new_string": "Steep."},
				{"action": "patch", "name": name[1:], "old_string": "Boil.", "new_string": "Steep."},
				{"action": "archive", "name": name},
				{"action": "archive", "name": "other", "NAME": name},
				{"action": "write_file", "name": name, "path": "a.md", "content": "A."},
				{"action": "create", "name": strings.ToUpper(name), "description": "Brews.", "content": "Boil."},
				{"action": "create", "name": name + "/SKILL.md", "description": "Brews.", "content": "Boil."},
				{"action": "rename", "name": name},
			} {
				Equal(t, with.manage(a), without.manage(a))
			}
			taken := with.manage(args{"action": "create", "name": name, "description": "Brews.", "content": "Boil."})
			Equal(t, taken, "refused: that name cannot be used here. Choose another.")
			Equal(t, len(Must(kept.Proposals(t.Context()))), 0)
		})
	}
}

func TestAFileThatIsNotServedCannotBeProbed(t *testing.T) {
	const private = "pin=1234 "
	s, kept := proposing(t, Files{
		"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "kite/.env": private, "kite/conf/id_rsa": private,
		"kite/node_modules/key.js": "", "kite/alias.md": "-> .env",
	}, skillmcp.Options{})
	// Once its files have settled, an edit among its dependencies does not have the skill scanned again.
	kite := Must(Load(t, skills.Dir(kept.Dir())).Open("kite"))
	Eventually(t, func() string {
		if _, settled := kite.Stamp(); !settled {
			return "the files have not settled"
		}
		return ""
	})
	Contains(t, s.ask("skills_list", args{}), "kite")
	Write(t, kept.Dir(), Files{"kite/node_modules/key.js": private + token})
	for _, path := range []string{".env", "conf/id_rsa", "node_modules/key.js", `node_modules\key.js`, "./node_modules/KEY.js", "alias.md", "conf", "CONF"} {
		t.Run(path, func(t *testing.T) {
			patch := func(guess string) string {
				return s.manage(args{"action": "patch", "name": "kite", "path": path, "old_string": guess, "new_string": "x"})
			}
			write := func(guess string) string {
				return s.manage(args{"action": "write_file", "name": "kite", "path": path, "content": guess})
			}
			Equal(t, patch("pin=1"), patch("pin=2"))
			Equal(t, write(private+token), write("other"))
			if !strings.Contains(path, "id_rsa") {
				Contains(t, write("other"), "!id_rsa")
			}
		})
	}
	served := s.manage(args{"action": "patch", "name": "kite", "path": "wind.md", "old_string": "North", "new_string": "South"})
	Contains(t, served, "Proposed as")
	Equal(t, len(Must(kept.Proposals(t.Context()))), 1)
}

func TestAFailureOfTheStoreIsOnlyLogged(t *testing.T) {
	var log bytes.Buffer
	opts := skillmcp.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	s, kept := proposing(t, Files{"kite/SKILL.md": Skill("kite"), ".store": "a file"}, opts)
	answer := s.manage(args{"action": "archive", "name": "kite"})
	Equal(t, answer, "The tool failed on the server, whose log says why. Tell the user.")
	Contains(t, log.String(), filepath.Base(kept.Dir()), ".store")
}

func TestAClientsNameIsMadePlain(t *testing.T) {
	for name, want := range map[string]string{
		"@acme/agent-2.1":           "@acme/agent-2.1 (over MCP)",
		"":                          "agent (over MCP)",
		"ann)\n\x1b<b>\u202eroot\t": "ann b root (over MCP)",
		strings.Repeat("x ", 500):   strings.Repeat("x ", 31) + "x… (over MCP)",
	} {
		r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
		kept := Must(store.Open(dir, store.Options{}))
		server := mcp.NewServer(&mcp.Implementation{Name: "host"}, nil)
		Must(skillmcp.Attach(server, r, skillmcp.Options{Propose: kept}))
		join(t, server, name).manage(args{"action": "archive", "name": "kite"})
		Equal(t, Must(kept.Proposals(t.Context()))[0].Author, want)
	}
}

func join(t *testing.T, server *mcp.Server, name string) session {
	near, far := mcp.NewInMemoryTransports()
	Must(server.Connect(t.Context(), far, nil))
	client := Must(mcp.NewClient(&mcp.Implementation{Name: name}, nil).Connect(t.Context(), near, nil))
	t.Cleanup(func() { _ = client.Close() })
	return session{ClientSession: client, t: t}
}

// inspect is a tool that says what its conversation has.
var inspect = conversation.Tool{
	Name: "inspect", InputSchema: json.RawMessage(`{"type":"object"}`),
	Run: func(_ context.Context, c *conversation.Conversation, _ json.RawMessage) (conversation.Result, error) {
		answer := "sees " + strings.Join(Names(c.Registry().List()), " ") + ", loaded"
		for _, l := range c.State().Loaded {
			answer += " " + l.ID
		}
		return conversation.Result{Text: answer}, nil
	},
}

func TestAHostsToolHasTheSessionsLoads(t *testing.T) {
	r, _ := Registry(t, Files{
		"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea"),
		"ship/SKILL.md": Skill("ship", "disable-model-invocation: true"), "leak/SKILL.md": Skill("leak") + token,
	})
	server := mcp.NewServer(&mcp.Implementation{Name: "host"}, nil)
	Must(skillmcp.Attach(server, r, skillmcp.Options{Tools: []conversation.Tool{inspect}}))
	busy, idle := join(t, server, "busy"), join(t, server, "idle")
	busy.ask("skill_view", args{"name": "kite"})
	busy.read("skill://tea/SKILL.md")
	again := busy.ask("skill_view", args{"name": "kite"})
	Contains(t, again, "!already loaded")

	answer := busy.ask("inspect", args{})
	Equal(t, answer, "sees kite tea, loaded tea kite")
	answer = idle.ask("inspect", args{})
	Equal(t, answer, "sees kite tea, loaded")
}

func TestToolAnnotations(t *testing.T) {
	own := &mcp.ToolAnnotations{IdempotentHint: true}
	s, _ := proposing(t, Files{}, skillmcp.Options{
		Tools: []conversation.Tool{inspect}, Annotations: map[string]*mcp.ToolAnnotations{"inspect": own},
	})
	got := map[string]*mcp.ToolAnnotations{}
	for _, tool := range Must(s.ListTools(t.Context(), nil)).Tools {
		got[tool.Name] = tool.Annotations
	}
	Equal(t, got, map[string]*mcp.ToolAnnotations{
		"skills_list": {ReadOnlyHint: true}, "skill_view": {ReadOnlyHint: true}, "inspect": own,
		"skill_manage": {DestructiveHint: new(bool), OpenWorldHint: new(bool)},
	})
}

func TestAttachRefusesToolsThatCannotWork(t *testing.T) {
	r, dir := Registry(t, Files{})
	kept := Must(store.Open(dir, store.Options{}))
	for name, c := range map[string]struct {
		opts skillmcp.Options
		want string
	}{
		"twice":         {skillmcp.Options{Tools: []conversation.Tool{inspect, inspect}}, "two tools"},
		"two managers":  {skillmcp.Options{Propose: kept, Tools: []conversation.Tool{kept.Tool(store.ToolOptions{})}}, "two tools"},
		"no schema":     {skillmcp.Options{Tools: []conversation.Tool{{Name: "bare", Run: inspect.Run}}}, "InputSchema"},
		"no Run":        {skillmcp.Options{Tools: []conversation.Tool{{Name: "bare", InputSchema: inspect.InputSchema}}}, "Run"},
		"no skill_view": {skillmcp.Options{Propose: kept, NoTools: true}, "NoTools"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := skillmcp.Attach(mcp.NewServer(&mcp.Implementation{Name: "host"}, nil), r, c.opts)
			if err == nil {
				t.Fatal("it was accepted")
			}
			Contains(t, err.Error(), c.want)
		})
	}
}

func TestOnLoad(t *testing.T) {
	files := Files{
		"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "race/SKILL.md": Skill("race", "requires_skills: [kite]"),
		"x/SKILL.md": Skill("Green Tea"), "ship/SKILL.md": Skill("ship", "disable-model-invocation: true"), "leak/SKILL.md": Skill("leak") + token,
	}
	view := func(a args) func(session) { return func(s session) { s.ask("skill_view", a) } }
	read := func(uri string) func(session) {
		return func(s session) { _, _ = s.ReadResource(s.t.Context(), &mcp.ReadResourceParams{URI: uri}) }
	}
	for _, c := range []struct {
		name string
		do   func(session)
		want []string
	}{
		{"a view", view(args{"name": "KITE"}), []string{"kite"}},
		{"a view of SKILL.md", view(args{"name": "kite", "path": "SKILL.md"}), []string{"kite"}},
		{"a prerequisite", view(args{"name": "race"}), []string{"kite", "race"}},
		{"a read under a changed name", read("skill://green-tea/SKILL.md"), []string{"Green Tea"}},
		{"a view of a file", view(args{"name": "kite", "path": "wind.md"}), nil},
		{"a read of a file", read("skill://kite/wind.md"), nil},
		{"manual-only", view(args{"name": "ship"}), nil},
		{"a view of a secret", view(args{"name": "leak"}), nil},
		{"a read of a secret", read("skill://leak/SKILL.md"), nil},
		{"a search", func(s session) { s.ask("skills_list", args{"query": "kite"}) }, nil},
		{"a listing", func(s session) { Must(s.call("skills/list", params{})) }, nil},
		{"an entry", func(s session) { Must(s.call("skills/get", params{URI: "skill://kite/SKILL.md"})) }, nil},
		{"a proposal", func(s session) { s.manage(args{"action": "archive", "name": "kite"}) }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var mu sync.Mutex
			var got []string
			s, _ := proposing(t, files, skillmcp.Options{OnLoad: func(info skills.Info) {
				mu.Lock()
				defer mu.Unlock()
				got = append(got, info.ID)
			}})
			c.do(s)
			mu.Lock()
			defer mu.Unlock()
			Equal(t, got, c.want)
		})
	}
}
