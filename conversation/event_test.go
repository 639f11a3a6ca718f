package conversation_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestEvents(t *testing.T) {
	type event = conversation.Event
	const cause = "db7.internal hung up"
	long := strings.Repeat("z", 2000)
	cases := map[string]struct {
		act  action
		down bool
		want event // its Error is a part of the real one
	}{
		"load":       {act: needKite["load"], want: event{Kind: "load", Skill: "kite"}},
		"read":       {act: needKite["read"], want: event{Kind: "read", Skill: "kite", Path: "wind.md"}},
		"suggestion": {act: saying("steep some oolong"), want: event{Kind: "search", Matches: 1}},
		"search": {
			act:  calling("skills_list", `{"query": "oolong"}`),
			want: event{Kind: "search", Tool: "skills_list", Query: "oolong", Matches: 1},
		},
		"long query": {
			act:  calling("skills_list", `{"query": "`+long+`"}`),
			want: event{Kind: "search", Tool: "skills_list", Query: long[:999] + "…"},
		},
		"search in an outage": {
			act: calling("skills_list", `{"query": "oolong"}`), down: true,
			want: event{Kind: "search", Tool: "skills_list", Query: "oolong", Matches: 1, Error: cause, Fault: true},
		},
		"unknown skill": {
			act:  calling("skill_view", `{"name": "nope"}`),
			want: event{Kind: "failure", Tool: "skill_view", Skill: "nope", Error: "nope"},
		},
		"unknown tool": {act: calling("nope", `{}`), want: event{Kind: "failure", Tool: "nope", Error: "no tool"}},
		"unknown command": {
			act:  saying("/skill:nope my secret"),
			want: event{Kind: "failure", Skill: "nope", ByUser: true, Error: "nope"},
		},
		"read in an outage": {
			act: needKite["read"], down: true,
			want: event{Kind: "failure", Tool: "skill_view", Skill: "kite", Path: "wind.md", Error: cause, Fault: true},
		},
		"command in an outage": {act: saying("/kite"), down: true, want: event{Kind: "failure", Skill: "kite", Error: cause, Fault: true}},
		"restore in an outage": {act: restoring, down: true, want: event{Kind: "failure", Skill: "old", Error: cause, Fault: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			fsys := NewFlaky(faultFiles)
			registry := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.FS(fsys)}, Index: skills.IndexOptions{Budget: 10}}))
			type traceKey struct{}
			var plain, traced []event
			c := talk{t: t, Conversation: conversation.New(registry, conversation.Options{
				Select:  func(_ context.Context, _ string, all []skills.Match) ([]skills.Match, error) { return all, nil },
				OnEvent: func(e event) { plain = append(plain, e) },
				OnEventContext: func(ctx context.Context, e event) {
					if ctx.Value(traceKey{}) != nil {
						traced = append(traced, e)
					}
				},
			})}
			c.load("old")
			plain = nil
			if tc.down {
				fsys.Before(func(string) error { return errors.New(cause) })
			}
			result, _ := tc.act(context.WithValue(t.Context(), traceKey{}, true), c.Conversation)
			Contains(t, result.Text, "!"+cause)
			Equal(t, traced, plain)
			if len(traced) != 1 {
				t.Fatalf("got the events %+v, want one", traced)
			}

			got := traced[0]
			Contains(t, got.Error, tc.want.Error, "!secret")
			want := tc.want
			want.Digest = got.Digest
			want.Duration = got.Duration
			want.Tokens = skills.EstimateTokens(result.Text)
			if want.Error != "" {
				want.Error = got.Error
			}
			if want.ByUser { // the turn puts words around the mistake
				want.Tokens = skills.EstimateTokens(got.Error)
			}
			Equal(t, got, want)
		})
	}
}

func TestEventsAreTimed(t *testing.T) {
	for name, act := range map[string]action{
		"load":    needKite["load"],
		"read":    needKite["read"],
		"command": needKite["command"],
		"failure": calling("skill_view", `{"name": "kite", "path": "nope.md"}`),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var durations []time.Duration
				c := conversation.New(Load(t, skills.FS(NewFlaky(faultFiles))), conversation.Options{
					Approve: func(context.Context, conversation.Load) error {
						time.Sleep(time.Second)
						return nil
					},
					OnEventContext: func(_ context.Context, e conversation.Event) { durations = append(durations, e.Duration) },
				})
				Must(act(t.Context(), c))
				Equal(t, durations, []time.Duration{time.Second})
			})
		})
	}
}
