package skillmcp

import (
	"context"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
)

// loads tells the host of each load, and remembers each session's for the host's tools.
type loads struct {
	onLoad   func(skills.Info)
	remember bool

	mu        sync.Mutex
	bySession map[*mcp.ServerSession][]conversation.Loaded // oldest first
}

func newLoads(opts Options) *loads {
	return &loads{
		onLoad:    opts.OnLoad,
		remember:  len(opts.Tools) > 0,
		bySession: map[*mcp.ServerSession][]conversation.Loaded{},
	}
}

// add notes that a session is being given a skill's instructions.
func (l *loads) add(ctx context.Context, session *mcp.ServerSession, info skills.Info) {
	if l.onLoad != nil {
		l.onLoad(info)
	}
	if !l.remember || isStateless(ctx) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	loaded, known := l.bySession[session]
	if !known {
		go l.forgetAfter(session)
	}
	loaded = slices.DeleteFunc(loaded, func(earlier conversation.Loaded) bool { return earlier.ID == info.ID })
	// Without a digest the record approves nothing, so a tool that uses the skill still meets the gate.
	l.bySession[session] = append(loaded, conversation.Loaded{ID: info.ID})
}

func (l *loads) forgetAfter(session *mcp.ServerSession) {
	_ = session.Wait() // however it ends
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.bySession, session)
}

// of returns the skills that a session has loaded.
func (l *loads) of(session *mcp.ServerSession) []conversation.Loaded {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.bySession[session])
}
