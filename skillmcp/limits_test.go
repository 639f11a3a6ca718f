package skillmcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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
