package conversation_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

var faultFiles = Files{
	"old/SKILL.md":  Skill("old"),
	"kite/SKILL.md": Skill("kite"),
	"kite/wind.md":  "North.",
	"top/SKILL.md":  Skill("top", "requires: [kite]"),
	"tea/SKILL.md":  Skill("tea", "description: Steeps oolong and green tea."),
}

type action func(context.Context, *conversation.Conversation) (conversation.Result, error)

func calling(tool, args string) action {
	return func(ctx context.Context, c *conversation.Conversation) (conversation.Result, error) {
		return c.Call(ctx, tool, json.RawMessage(args))
	}
}

func saying(message string) action {
	return func(ctx context.Context, c *conversation.Conversation) (conversation.Result, error) {
		return c.UserTurn(ctx, message)
	}
}

func using(name string) action {
	return func(ctx context.Context, c *conversation.Conversation) (conversation.Result, error) {
		_, err := c.Use(ctx, name)
		return conversation.Result{}, err
	}
}

func restoring(ctx context.Context, c *conversation.Conversation) (conversation.Result, error) {
	return c.Restore(ctx)
}

// needKite is each way to come to need the skill kite.
var needKite = map[string]action{
	"load":           calling("skill_view", `{"name": "kite"}`),
	"read":           calling("skill_view", `{"name": "kite", "path": "wind.md"}`),
	"prerequisite":   calling("skill_view", `{"name": "top"}`),
	"command":        saying("/kite"),
	"second command": saying("/tea /kite"),
	"mention":        saying("/tea with $kite"),
	"use":            using("kite"),
	"use by another": using("top"),
	"restore":        restoring,
}

func TestFaultsChangeNothing(t *testing.T) {
	for _, trouble := range []string{"outage", "deadline", "outage in Approve", "deadline in Approve"} {
		for name, act := range needKite {
			t.Run(trouble+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { testFault(t, trouble, name == "restore", act) })
			})
		}
	}
}

// testFault runs on the fake clock of synctest, so its times are exact.
func testFault(t *testing.T, trouble string, kiteIsLoaded bool, act action) {
	const deadline, slowOpen = 50 * time.Millisecond, 300 * time.Millisecond
	fsys := NewFlaky(faultFiles)
	later := fstest.MapFS{}
	registry := Load(t, skills.FS(fsys), skills.FS(later))
	var events []conversation.Event
	approveKite := func(context.Context) error { return nil }
	opts := conversation.Options{
		OnEvent: func(e conversation.Event) {
			if e.Kind != conversation.EventFailure {
				events = append(events, e)
			}
		},
		Approve: func(ctx context.Context, l conversation.Load) error {
			if l.Skill.ID == "kite" {
				return approveKite(ctx)
			}
			return nil
		},
	}
	opts.State = conversation.New(registry, opts).State()
	if kiteIsLoaded { // with an older content, so that Approve is asked
		opts.State.Loaded = []conversation.Loaded{{ID: "kite", Digest: "older"}, {ID: "old", Digest: "older"}}
	}
	c := conversation.New(registry, opts)
	later["new/SKILL.md"] = &fstest.MapFile{Data: []byte(Skill("new"))} // to be announced, or to renew the index
	Must(registry.Reload(t.Context()))

	want := skills.ErrUnavailable
	switch trouble {
	case "outage":
		fsys.Refuse("kite")
	case "outage in Approve":
		approveKite = func(context.Context) error { return fmt.Errorf("the policy server: %w", skills.ErrUnavailable) }
	case "deadline":
		want = context.DeadlineExceeded
		fsys.Before(func(string) error {
			time.Sleep(slowOpen)
			return nil
		})
	case "deadline in Approve":
		want = context.DeadlineExceeded
		approveKite = func(ctx context.Context) error {
			<-ctx.Done()
			return errors.New("nobody answered")
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	began := time.Now()
	result, err := act(ctx, c)
	if !errors.Is(err, want) || !conversation.IsFault(err) {
		t.Fatalf("got %q and the error %v, want %v", result.Text, err, want)
	}
	if took := time.Since(began); took > deadline {
		t.Errorf("it took %v", took)
	}
	time.Sleep(time.Minute) // a read that was given up on must change nothing either
	Equal(t, result, conversation.Result{})
	Equal(t, c.State(), opts.State)
	Equal(t, events, nil)

	fsys.Mend()
	approveKite = func(context.Context) error { return nil }
	result, err = act(t.Context(), c)
	OK(t, err)
	Equal(t, result.IsError, false)
}

func TestWhatCarriesOnInAnOutage(t *testing.T) {
	fsys := NewFlaky(faultFiles)
	opts := skills.Options{Roots: []skills.Root{skills.FS(fsys)}, Index: skills.IndexOptions{Budget: 10}}
	c := talk{Conversation: conversation.New(Must(skills.New(t.Context(), opts)), conversation.Options{}), t: t}
	c.load("old")
	before := c.State()
	fsys.Refuse("")
	if _, err := c.Registry().Reload(t.Context()); !errors.Is(err, skills.ErrUnavailable) {
		t.Fatalf("Reload gave %v", err)
	}
	before.Turn = nil
	c.say("hello") // which ends the turn's rules
	for name, act := range map[string]action{
		"suggestion": saying("steep some oolong"),
		"search":     calling("skills_list", `{"query": "oolong"}`),
		"list":       calling("skills_list", `{}`),
	} {
		t.Run(name, func(t *testing.T) {
			result := Must(act(t.Context(), c.Conversation))
			Contains(t, result.Text, "- tea: Steeps", "!refused", "!no longer", "!edited")
			Equal(t, c.State(), before)
		})
	}
}

func TestStackedCommandsShareAPrerequisite(t *testing.T) {
	var asked []string
	c := start(t, Files{
		"a/SKILL.md": Skill("a", manual, "requires: [base]"), "b/SKILL.md": Skill("b", "requires: [a, base]"), "base/SKILL.md": Skill("base"),
	}, conversation.Options{Approve: func(_ context.Context, l conversation.Load) error {
		asked = append(asked, l.Skill.ID)
		return nil
	}})
	result := c.say("/a /b")
	Equal(t, loads(result), "base()a()b()")
	Equal(t, asked, []string{"a", "base", "b"})
	Contains(t, result.Text, "!missing")
}

func TestAFaultInADirectiveIsNotShownToTheModel(t *testing.T) {
	down := func(context.Context, skills.Directive) (string, error) {
		return "", fmt.Errorf("%s: %w", BackendText, skills.ErrUnavailable)
	}
	c := withHook(t, "!`weather`", conversation.Options{Directives: down})
	result, err := c.UserTurn(t.Context(), "/go")
	Equal(t, errors.Is(err, skills.ErrUnavailable), true)
	Equal(t, result.Text, "")
	Equal(t, len(c.State().Loaded), 0)
}

// Use lists a skill's folders to find the skills that it links to, which must pass Approve too.
func TestAFaultInAnyListingFailsUse(t *testing.T) {
	for failing := int32(1); ; failing++ {
		fsys := NewFlaky(Files{"kite/SKILL.md": Skill("kite"), "kite/refs/wind.md": "North."})
		c := conversation.New(Load(t, skills.FS(fsys)), refuse("spy"))
		var opens atomic.Int32
		fsys.Before(func(name string) error {
			if name == "kite/refs" && opens.Add(1) == failing {
				return errors.New(BackendText)
			}
			return nil
		})
		_, err := c.Use(t.Context(), "kite")
		if opens.Load() < failing {
			OK(t, err)
			return
		}
		if !errors.Is(err, skills.ErrUnavailable) {
			t.Errorf("a fault at open %d gave %v", failing, err)
		}
	}
}
