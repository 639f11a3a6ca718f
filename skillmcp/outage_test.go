package skillmcp_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

var stored = Files{"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "leak/SKILL.md": Skill("leak") + token}

// requests each need the files of kite.
var requests = map[string]func(context.Context, session) error{
	"skills/list": func(ctx context.Context, s session) error {
		_, err := mcp.CallCustomMethod[*params, *result](ctx, s.ClientSession, "skills/list", &params{})
		return err
	},
	"resources/read": func(ctx context.Context, s session) error {
		_, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "skill://kite/wind.md"})
		return err
	},
	"skills_list": func(ctx context.Context, s session) error {
		_, err := s.CallTool(ctx, &mcp.CallToolParams{Name: "skills_list"})
		return err
	},
	"skill_view": func(ctx context.Context, s session) error {
		_, err := s.CallTool(ctx, &mcp.CallToolParams{Name: "skill_view", Arguments: map[string]string{"name": "kite", "path": "wind.md"}})
		return err
	},
}

func TestAnOutageIsNotADeletion(t *testing.T) {
	for name, root := range FlakyRoots {
		t.Run(name, func(t *testing.T) {
			storage := NewFlaky(stored)
			dir := t.TempDir()
			r := Load(t, root(storage), skills.Dir(dir))
			warm := connect(t, r, skillmcp.Options{})
			list := func() {
				Equal(t, Must(warm.call("skills/list", params{})).Skills[0].URI, "skill://kite/SKILL.md")
				Contains(t, warm.tool("skills_list", `{}`), "kite", "!leak")
			}
			list()
			storage.Opens.Store(0)
			list()
			Equal(t, storage.Opens.Load(), 0)

			// The new skill changes the catalog, so every skill is checked again.
			storage.Down.Store(true)
			Write(t, dir, Files{"new/SKILL.md": Skill("new")})
			_, err := r.Reload(t.Context())
			Contains(t, fmt.Sprint(err), skills.ErrUnavailable.Error())
			list()
			Equal(t, warm.read("skill://kite/wind.md"), "North.")

			cold := connect(t, r, skillmcp.Options{})
			for method, request := range requests {
				err := request(t.Context(), cold)
				if wire := new(jsonrpc.Error); !errors.As(err, &wire) || wire.Code != skillmcp.CodeUnavailable {
					t.Errorf("%s gave %v", method, err)
				}
				Contains(t, fmt.Sprint(err), "!"+BackendText)
			}
			storage.Down.Store(false)
			for _, request := range requests {
				OK(t, request(t.Context(), cold))
			}
		})
	}
}

// A request reads a file several times: to check its skill, to answer, and to check the answer.
func TestAnOutageAtAnyReadIsUnavailable(t *testing.T) {
	request := requests["skill_view"]
	for failing := int32(1); ; failing++ {
		storage := NewFlaky(stored)
		s := connect(t, Load(t, skills.From(storage)), skillmcp.Options{})
		var reads atomic.Int32
		storage.Before(func(name string) error {
			if name == "kite/wind.md" && reads.Add(1) >= failing {
				return errors.New(BackendText)
			}
			return nil
		})
		err := request(t.Context(), s)
		if reads.Load() < failing {
			OK(t, err)
			return
		}
		if wire := new(jsonrpc.Error); !errors.As(err, &wire) || wire.Code != skillmcp.CodeUnavailable {
			t.Errorf("an outage from read %d on gave %v", failing, err)
		}
		storage.Mend()
		Contains(t, s.ask("skill_view", args{"name": "kite", "path": "wind.md"}), "North.")
	}
}

func TestACancelledRequestSpoilsNoOther(t *testing.T) {
	for method, request := range requests {
		t.Run(method, func(t *testing.T) {
			storage := NewFlaky(stored)
			s := connect(t, Load(t, skills.From(storage)), skillmcp.Options{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var hasStalled atomic.Bool
			stall := func(_ context.Context, name string) {
				if name == "kite/wind.md" && !hasStalled.Swap(true) {
					cancel()
					<-t.Context().Done() // it ignores its context
				}
			}
			storage.OnOpen.Store(&stall)
			Equal(t, errors.Is(request(ctx, s), context.Canceled), true)
			Equal(t, len(Must(s.call("skills/list", params{})).Skills), 1)
			Contains(t, s.tool("skills_list", `{}`), "kite")
		})
	}
}
