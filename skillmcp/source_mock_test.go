package skillmcp_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.yaml.in/yaml/v3"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

type object = map[string]any

// A mock is a server that serves whatever it is given, however wrong.
type mock struct {
	server *mcp.Server
	url    string

	mu      sync.Mutex
	entries map[string]any    // by the URI of a skill's folder
	files   map[string]string // by URI
	folders map[string][]object
	calls   []string
	// The hooks answer in the mock's place, unless they give nothing.
	onList func(cursor string) (*mockResult, error)
	onHTTP func(http.ResponseWriter, *http.Request) bool
}

type mockResult struct {
	mcp.ResultBase
	Skill      any      `json:"skill,omitempty"`
	Skills     []any    `json:"skills"`
	Resources  []object `json:"resources,omitempty"`
	NextCursor string   `json:"nextCursor,omitempty"`
}

var errUnknown = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown"}

func newMock(t *testing.T) *mock {
	capabilities := &mcp.ServerCapabilities{}
	capabilities.AddExtension(skillmcp.Extension, object{"directoryRead": true})
	m := &mock{
		server:  mcp.NewServer(&mcp.Implementation{Name: "mock"}, &mcp.ServerOptions{Capabilities: capabilities}),
		entries: object{},
		files:   map[string]string{},
	}
	for method, answer := range map[string]func(*params) (*mockResult, error){
		"skills/list":              m.list,
		"skills/get":               m.get,
		"resources/directory/read": func(p *params) (*mockResult, error) { return &mockResult{Resources: m.folders[p.URI]}, nil },
	} {
		OK(t, mcp.AddReceivingCustomMethod(m.server, method, func(_ context.Context, _ *mcp.ServerSession, p *params) (*mockResult, error) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.calls = append(m.calls, method)
			return answer(p)
		}))
	}
	m.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if read, ok := req.(*mcp.ReadResourceRequest); ok {
				return m.read(read.Params.URI)
			}
			return next(ctx, method, req)
		}
	})
	m.change(func() {})
	handler := (&origin{server: m.server}).handler(true)
	m.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		hook := m.onHTTP
		m.mu.Unlock()
		if hook == nil || !hook(w, r) {
			handler.ServeHTTP(w, r)
		}
	})).URL
	return m
}

// change runs edit under the lock, and tells the clients.
func (m *mock) change(edit func()) {
	m.mu.Lock()
	edit()
	m.mu.Unlock()
	m.server.AddResource(&mcp.Resource{URI: "mock://changed", Name: "changed"}, nil)
}

func (m *mock) takeCalls() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	calls := m.calls
	m.calls = nil
	return calls
}

func (m *mock) list(p *params) (*mockResult, error) {
	if m.onList != nil {
		if r, err := m.onList(p.Cursor); r != nil || err != nil {
			return r, err
		}
	}
	r := &mockResult{Skills: []any{}}
	for _, folder := range slices.Sorted(maps.Keys(m.entries)) {
		r.Skills = append(r.Skills, snapshot(m.entries[folder]))
	}
	return r, nil
}

// snapshot encodes v now, since the SDK would do so after the lock is gone.
func snapshot(v any) json.RawMessage { return Must(json.Marshal(v)) }

func (m *mock) get(p *params) (*mockResult, error) {
	e, ok := m.entries[strings.TrimSuffix(p.URI, "/SKILL.md")]
	if !ok {
		return nil, errUnknown
	}
	return &mockResult{Skill: snapshot(e)}, nil
}

func (m *mock) read(uri string) (mcp.Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, uri)
	data, ok := m.files[uri]
	if !ok {
		return nil, errUnknown
	}
	return &mcp.ReadResourceResult{
		Cacheable: mcp.Cacheable{TTLMs: 3_600_000, CacheScope: "public"},
		Contents:  []*mcp.ResourceContents{{URI: uri, Blob: []byte(data)}},
	}, nil
}

func escapePath(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), "%2F", "/")
}

// put serves a true entry of these files, after spoil has had it.
func (m *mock) put(folder string, files Files, spoil ...func(entry object)) {
	m.change(func() {
		var frontmatter object
		_ = yaml.Unmarshal([]byte(strings.Split(files["SKILL.md"], "---")[1]), &frontmatter) // spoil may set it
		var resources []object
		for _, name := range slices.Sorted(maps.Keys(files)) {
			uri := folder + "/" + escapePath(name)
			data := files[name]
			m.files[uri] = data
			resources = append(resources, object{"uri": uri, "size": len(data), "digest": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data)))})
		}
		e := object{"uri": folder + "/SKILL.md", "frontmatter": frontmatter, "resources": resources}
		for _, edit := range spoil {
			edit(e)
		}
		m.entries[folder] = e
	})
}

func (m *mock) remove(folder string) {
	m.change(func() {
		delete(m.entries, folder)
		delete(m.files, folder+"/SKILL.md")
	})
}

func skillFile(name, body string) Files {
	return Files{"SKILL.md": fmt.Sprintf("---\nname: %q\ndescription: Does things.\n---\n%s\n", name, body)}
}
