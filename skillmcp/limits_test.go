package skillmcp_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

func TestParametersHaveLimits(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
	s := connect(t, r, skillmcp.Options{})
	long := strings.Repeat("a/", 40_000)
	_, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://kite/" + long})
	Contains(t, fmt.Sprint(err), "a URI may have", "!a/a/")
	for _, method := range []string{"skills/get", "resources/directory/read"} {
		_, err = s.call(method, params{URI: "skill://kite/" + long})
		Contains(t, fmt.Sprint(err), "a URI may have")
	}
	_, err = s.call("skills/list", params{Cursor: "skills-after:" + long})
	Contains(t, fmt.Sprint(err), "a cursor may have")
	_, err = s.call("skills/list", params{Cursor: "page-2"})
	Contains(t, fmt.Sprint(err), "unknown cursor")
	Contains(t, s.ask("skill_view", args{"name": "kite", "path": strings.Repeat("a#", 9)}), "a path may have 8 # signs")
}

func TestAnAnswerGivesItsRoomBack(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/wind.txt": strings.Repeat("\x01", 5<<19)}) // 15 MiB as JSON
	server := mcp.NewServer(&mcp.Implementation{Name: "host"}, nil)
	Must(skillmcp.Attach(server, r, skillmcp.Options{}))
	for range 2 { // each session stays open
		near, far := mcp.NewInMemoryTransports()
		Must(server.Connect(t.Context(), far, nil))
		client := Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil))
		t.Cleanup(func() { _ = client.Close() })
		got := Must(client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://kite/wind.txt"}))
		Equal(t, len(got.Contents[0].Text), 5<<19)
	}
}

// Skills of over 1 MiB share 32 MiB of the cache, so the third of these is read on demand.
func TestASkillThatTheCacheHasNoRoomForIsStillServed(t *testing.T) {
	bulk := strings.Repeat("a", 11<<20)
	files := Files{}
	for _, name := range []string{"a", "b", "c"} {
		files[name+"/SKILL.md"] = Skill(name)
		files[name+"/bulk.txt"] = bulk
		files[name+"/wind.md"] = "North."
	}
	storage := NewFlaky(files)
	s := connect(t, Load(t, skills.From(storage)), skillmcp.Options{})
	for _, name := range []string{"a", "b", "c"} {
		Equal(t, s.read("skill://"+name+"/wind.md"), "North.")
	}

	storage.Down.Store(true)
	Equal(t, s.read("skill://b/SKILL.md"), Skill("b")) // another file, since the client has a cache too
	_, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://c/SKILL.md"})
	if wire := new(jsonrpc.Error); !errors.As(err, &wire) || wire.Code != skillmcp.CodeUnavailable {
		t.Errorf("the skill that is not cached gave %v", err)
	}
}
