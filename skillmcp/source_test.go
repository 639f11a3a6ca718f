package skillmcp_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
)

// An origin is this package's own server, with skills that a test can change.
type origin struct {
	source.Memory
	registry *skills.Registry
	server   *mcp.Server
	notify   func(skills.Change)
}

func newOrigin(t *testing.T, names ...string) *origin {
	o := &origin{server: mcp.NewServer(&mcp.Implementation{Name: "origin"}, nil)}
	for _, name := range names {
		OK(t, o.Put(source.Skill{Name: name, Description: "About " + name + ".", Body: "Body of " + name + "."}))
	}
	o.registry = Load(t, skills.From(&o.Memory))
	o.notify = Must(skillmcp.Attach(o.server, o.registry, skillmcp.Options{ManualOnly: true}))
	return o
}

func (o *origin) publish(ctx context.Context) error {
	change, err := o.registry.Reload(ctx)
	o.notify(change)
	return err
}

// handler speaks protocol 2026-07-28 if it is stateless, and otherwise the older one, with sessions.
func (o *origin) handler(stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return o.server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func dial(t *testing.T, url string, opts skillmcp.SourceOptions) *skillmcp.Source {
	src := Must(skillmcp.NewSource(url, opts))
	t.Cleanup(func() { OK(t, src.Close()) })
	return src
}

// watch follows the registry's sources until the test ends.
func watch(t *testing.T, r *skills.Registry) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = r.Watch(t.Context(), nil)
	}()
	t.Cleanup(func() { <-done })
}

func awaitNames(t *testing.T, r *skills.Registry, want ...string) {
	t.Helper()
	Eventually(t, func() string {
		if got := Names(r.List()); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Sprintf("got %v, want %v", got, want)
		}
		return ""
	})
}

// Our server rewrites what is put into its portable form, so TestSourceKeepsTheContractThroughChanges uses a mock.
func TestSourceKeepsTheContract(t *testing.T) {
	for name, open := range map[string]func(*testing.T, *origin) *skillmcp.Source{
		"stateless": func(t *testing.T, o *origin) *skillmcp.Source {
			return dial(t, serve(t, o.handler(true)).URL, skillmcp.SourceOptions{})
		},
		"sessions": func(t *testing.T, o *origin) *skillmcp.Source {
			return dial(t, serve(t, o.handler(false)).URL, skillmcp.SourceOptions{})
		},
		"pipe": func(t *testing.T, o *origin) *skillmcp.Source {
			src := skillmcp.NewTransportSource("pipe", func() mcp.Transport {
				near, far := mcp.NewInMemoryTransports()
				Must(o.server.Connect(t.Context(), far, nil))
				return near
			})
			t.Cleanup(func() { OK(t, src.Close()) })
			return src
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOrigin(t)
			OK(t, o.PutFiles("tea", map[string]source.File{
				source.SkillFile: {Data: []byte(Skill("tea"))},
				"a b/100%.md":    {Data: []byte("Notes.")},
				"raw.bin":        {Data: []byte{0, 0xff}},
				"empty":          {},
			}))
			OK(t, o.publish(t.Context()))
			OK(t, sourcetest.TestSource(t.Context(), open(t, o), sourcetest.Options{}))
		})
	}
}

func TestSourceRequests(t *testing.T) {
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint("skill-", i)
	}
	handler := newOrigin(t, names...).handler(true)
	var requests atomic.Int32
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	src := dial(t, server.URL, skillmcp.SourceOptions{})
	Equal(t, requests.Swap(0), 0)

	const pages, connecting = 10, 2
	r := Load(t, skills.From(src))
	Equal(t, len(r.List()), len(names))
	Equal(t, requests.Swap(0), connecting+pages)
	Must(r.Reload(t.Context()))
	Equal(t, requests.Swap(0), pages)
	Contains(t, Must(r.Open("skill-7")).Prompt(), "Body of skill-7.")
	Equal(t, requests.Swap(0), 1)
}

func TestSourceFollowsChangesAndRestarts(t *testing.T) {
	for name, stateless := range map[string]bool{"stateless": true, "sessions": false} {
		t.Run(name, func(t *testing.T) {
			var current atomic.Pointer[http.Handler]
			start := func(names ...string) *origin {
				o := newOrigin(t, names...)
				handler := o.handler(stateless)
				current.Store(&handler)
				return o
			}
			add := func(o *origin, name string) {
				OK(t, o.Put(source.Skill{Name: name, Description: "New."}))
				OK(t, o.publish(t.Context()))
			}
			o := start("a")
			server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
			r := Load(t, skills.From(dial(t, server.URL, skillmcp.SourceOptions{})))
			watch(t, r)
			add(o, "b")
			awaitNames(t, r, "a", "b")

			o = start("a", "c")
			server.CloseClientConnections()
			awaitNames(t, r, "a", "c")
			Contains(t, Must(r.Open("c")).Prompt(), "Body of c.")
			add(o, "d")
			awaitNames(t, r, "a", "c", "d")
		})
	}
}

func TestAServerWithoutTheExtension(t *testing.T) {
	plain := &origin{server: mcp.NewServer(&mcp.Implementation{Name: "plain"}, nil)}
	src := dial(t, serve(t, plain.handler(true)).URL, skillmcp.SourceOptions{})
	_, err := skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.From(src)}})
	if !errors.Is(err, skillmcp.ErrNoExtension) {
		t.Fatalf("got %v", err)
	}
	Contains(t, err.Error(), src.Host(), skillmcp.Extension)
}

func TestAMissingProgramIsNoDeletion(t *testing.T) {
	src := skillmcp.NewTransportSource("local", func() mcp.Transport {
		return &mcp.CommandTransport{Command: exec.CommandContext(t.Context(), filepath.Join(t.TempDir(), "missing"))}
	})
	_, err := src.List(t.Context(), "")
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want an outage", err)
	}
	OK(t, src.Close())
	_, err = src.List(t.Context(), "")
	Contains(t, fmt.Sprint(err), "closed")
}
