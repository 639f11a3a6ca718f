package skillmcp_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

type entry struct {
	URI         string         `json:"uri"`
	Frontmatter map[string]any `json:"frontmatter"`
	Resources   []struct {
		URI    string `json:"uri"`
		Digest string `json:"digest"`
	} `json:"resources"`
}

type result struct {
	mcp.ResultBase
	Skill      entry          `json:"skill"`
	Skills     []entry        `json:"skills"`
	Resources  []mcp.Resource `json:"resources"`
	NextCursor string         `json:"nextCursor"`
}

type session struct {
	*mcp.ClientSession
	t       *testing.T
	notify  func(skills.Change)
	changed chan struct{}
}

// connect attaches r to a server that has a resource of its own.
func connect(t *testing.T, r *skills.Registry, opts skillmcp.Options) session {
	server := mcp.NewServer(&mcp.Implementation{Name: "host"}, nil)
	server.AddResource(&mcp.Resource{URI: "host://own", Name: "own"}, nil)
	s := session{t: t, notify: Must(skillmcp.Attach(server, r, opts)), changed: make(chan struct{}, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { s.changed <- struct{}{} },
	})
	for _, method := range []string{"skills/list", "skills/get", "resources/directory/read"} {
		OK(t, mcp.AddSendingCustomMethod[*params, *result](client, method))
	}
	near, far := mcp.NewInMemoryTransports()
	Must(server.Connect(t.Context(), far, nil))
	s.ClientSession = Must(client.Connect(t.Context(), near, nil))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s session) call(method string, p params) (*result, error) {
	return mcp.CallCustomMethod[*params, *result](s.t.Context(), s.ClientSession, method, &p)
}

func (s session) read(uri string) string {
	c := Must(s.ReadResource(s.t.Context(), &mcp.ReadResourceParams{URI: uri})).Contents[0]
	return c.Text + string(c.Blob)
}

func (s session) verify(e entry) {
	s.t.Helper()
	for _, r := range e.Resources {
		Equal(s.t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(s.read(r.URI)))), r.Digest)
	}
}

func TestExtension(t *testing.T) {
	files := Files{
		"kite/SKILL.md": Skill("Kite", "version: 1.0"), "kite/refs/a #1.md": "A", "kite/refs/deep/b.bin": "\xff\x00", "kite/empty": "", "kite/.env": "secret",
		"ship/SKILL.md": Skill("ship", "disable-model-invocation: true"), "huge/SKILL.md": Skill("huge"),
		"long/SKILL.md": Skill("long", "description: "+strings.Repeat("x", 2000)),
	}
	for i := range 512 {
		files[fmt.Sprint("huge/", i)] = ""
	}
	r, dir := Registry(t, files)
	var log bytes.Buffer
	s := connect(t, r, skillmcp.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	Equal(t, s.InitializeResult().Capabilities.Extensions[skillmcp.Extension], any(map[string]any{"directoryRead": true}))
	list := Must(s.call("skills/list", params{})).Skills
	kite := list[0]
	Equal(t, []any{len(list), len(kite.Resources), len([]rune(list[1].Frontmatter["description"].(string)))}, []any{2, 4, 1024})
	Equal(t, kite.Frontmatter, map[string]any{"name": "kite", "description": "About Kite.", "version": 1.0})
	Contains(t, log.String(), "skill=huge", "512 files")

	// What was listed is what is read, even just after an edit. The next listing has the edit.
	Write(t, dir, Files{"kite/refs/a #1.md": "B"})
	s.verify(kite)
	s = connect(t, r, skillmcp.Options{}) // the client keeps what it has read
	newer := Must(s.call("skills/get", params{URI: "skill://kite/SKILL.md"})).Skill
	s.verify(newer)
	Equal(t, s.read("skill://kite/refs/a%20%231.md"), "B")

	var children []string
	for _, child := range Must(s.call("resources/directory/read", params{URI: "skill://kite/refs"})).Resources {
		children = append(children, child.URI+" "+child.MIMEType)
	}
	Equal(t, children, []string{"skill://kite/refs/a%20%231.md text/markdown", "skill://kite/refs/deep inode/directory"})

	for _, uri := range []string{"skill://ship/SKILL.md", "skill://kite/.env", "skill://kite/../ship/SKILL.md", "skill://none", "skill://kite/refs/", "file://" + dir} {
		_, read := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		_, got := s.call("skills/get", params{URI: uri})
		_, listed := s.call("resources/directory/read", params{URI: uri})
		for _, err := range []error{read, got, listed} {
			if wire := new(jsonrpc.Error); !errors.As(err, &wire) || wire.Code != jsonrpc.CodeInvalidParams {
				t.Errorf("%s gave %v", uri, err)
			}
		}
	}
}

func TestPagesAndReloads(t *testing.T) {
	dir := Generate(t, 150, 10)
	r := Load(t, skills.Dir(dir))
	s := connect(t, r, skillmcp.Options{})
	first := Must(s.call("skills/list", params{}))
	replica := connect(t, r, skillmcp.Options{})
	second := Must(replica.call("skills/list", params{Cursor: first.NextCursor}))
	Equal(t, []any{len(first.Skills), len(second.Skills), second.Skills[0].URI, second.NextCursor}, []any{100, 50, "skill://skill-000100/SKILL.md", ""})
	var uris []string
	for resource, err := range s.Resources(t.Context(), nil) {
		uris = append(uris, Must(resource, err).URI)
	}
	Equal(t, []any{len(uris), uris[0], uris[150]}, []any{151, "host://own", "skill://skill-000149/SKILL.md"})

	Write(t, dir, Files{"a/SKILL.md": Skill("a")})
	s.notify(Must(r.Reload(t.Context())))
	Eventually(t, func() string { return cmp.Diff(true, len(s.changed) > 0) })
	Contains(t, s.read("skill://a/SKILL.md"), "Body of a")
}

func TestToolsRevealNothingOfTheHost(t *testing.T) {
	dir := Tree(t, Files{
		"skills/kite/SKILL.md": Skill("kite", "required_environment_variables: [UNSET_ON_THE_SERVER]") + "Run ${CLAUDE_SKILL_DIR}/a and ${CLAUDE_PLUGIN_ROOT}/b.md.",
		"b.md":                 "Shared.", "skills/kite/a": "", "b.m": "Private.",
	})
	s := connect(t, Load(t, skills.Plugin(dir)), skillmcp.Options{})
	call := func(tool, args string) string {
		result := Must(s.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
		return fmt.Sprint(result.IsError, " ", result.Content[0].(*mcp.TextContent).Text)
	}
	for range 2 { // the server does not know what the client still has
		Contains(t, call("skill_view", `{"name": "kite"}`), "Run ./a and ../../b.md.", "!"+dir, "!Unmet")
	}
	Contains(t, call("skill_view", `{"name": "kite", "path": "../../b.md"}`), "Shared.")
	Contains(t, call("skill_view", fmt.Sprintf(`{"name": "kite", "path": %q}`, dir+"/b.md")), "true ", "!Shared.")
	for _, path := range []string{"../../b.m", "../.."} {
		Contains(t, call("skill_view", `{"name": "kite", "path": "`+path+`"}`), "true ", "!Private.")
	}
	Contains(t, call("skills_list", `{"query": "kite"}`), "About kite.")
}

func TestAReadKeepsAByteOrderMark(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/wind.md": "\ufeffNorth."})
	result := Must(connect(t, r, skillmcp.Options{}).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://kite/wind.md"}))
	Equal(t, result.Contents[0].Text, "\ufeffNorth.")
}
