package skillmcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
)

const (
	defaultTimeout = 30 * time.Second
	// maxTries is how often a busy server is asked.
	maxTries   = 5
	firstPause = 50 * time.Millisecond
)

// A peer is a server, through however many connections it takes.
type peer struct {
	label     string
	transport func(*connection) mcp.Transport
	redact    func(message string) string
	timeout   time.Duration

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup // the connections

	mu      sync.Mutex
	current *connection
	changed chan struct{} // closed and replaced at each hint of a change
}

func newPeer(label string, transport func(*connection) mcp.Transport) *peer {
	life, end := context.WithCancel(context.Background())
	return &peer{
		label:     label,
		transport: transport,
		redact:    func(message string) string { return message },
		timeout:   defaultTimeout,
		life:      life,
		end:       end,
		changed:   make(chan struct{}),
	}
}

func (p *peer) close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

// nextChange returns a channel that is closed at the next hint that the skills have changed.
func (p *peer) nextChange() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changed
}

func (p *peer) announce() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.changed = make(chan struct{})
}

// connection returns the one in use, and starts one if there is none.
func (p *peer) connection() (c *connection, isNew bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, false, errClosed
	}
	if p.current != nil && p.current.inUse.Err() == nil {
		return p.current, false, nil
	}
	c = newConnection(p)
	p.current = c
	p.running.Go(c.run)
	return c, true, nil
}

// retireIfDeaf gives up a connection that has lost its notifications. The SDK does not ask for them again.
func (p *peer) retireIfDeaf() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && p.current.lostStream.Load() {
		p.current.retire()
	}
}

// A request is one exchange with the server. Each only reads, so it may be repeated.
type request func(context.Context, *connection) error

// abortKey is the context key of the function that ends a request with a cause.
type abortKey struct{}

// do sends a request within the timeout. It waits for a busy server, and
// connects again, once, if the connection that it found has broken.
func (p *peer) do(ctx context.Context, send request) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stop := context.AfterFunc(p.life, func() { abort(errClosed) })
	defer stop()
	errSlow := fmt.Errorf("it gave no answer in %v", p.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, errSlow)
	defer cancel()
	ctx = context.WithValue(ctx, abortKey{}, abort)

	reconnected := false
	for try := 1; ; try++ {
		c, isNew, err := p.connection()
		if err != nil {
			return err
		}
		err = c.do(ctx, send)
		if err == nil {
			return nil
		}
		if cause := context.Cause(ctx); cause != nil {
			if errors.Is(cause, errSlow) {
				c.retire() // it may hang for good
			}
			return cause
		}
		if pause, busy := pauseFor(err, try); busy {
			if try >= maxTries || !rest(ctx, pause) {
				return err
			}
			continue
		}
		if isAnswer(err) {
			return err
		}
		c.retire()
		if isNew || reconnected {
			return err
		}
		reconnected = true
	}
}

// pauseFor reports whether err says that the server is busy, and how long to leave it alone.
func pauseFor(err error, try int) (pause time.Duration, busy bool) {
	backoff := firstPause << (try - 1)
	backoff += rand.N(backoff / 2) //nolint:gosec // jitter
	var later *retryLater
	if errors.As(err, &later) {
		return max(backoff, time.Until(later.at)), true
	}
	return backoff, hasCode(err, CodeBusy)
}

// rest sleeps, and reports whether ctx outlasted that. It does not start a sleep that ctx would cut short.
func rest(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return false
	}
	return parallel.Sleep(ctx, pause) == nil
}

func hasCode(err error, code int64) bool {
	var wire *jsonrpc.Error
	return errors.As(err, &wire) && wire.Code == code
}

// isUnknown reports whether the server says that it has no such skill or file.
func isUnknown(err error) bool {
	const codeNotFound = -32002 // before protocol 2026-07-28
	return hasCode(err, jsonrpc.CodeInvalidParams) || hasCode(err, codeNotFound)
}

// isAnswer reports whether err is about the request, so that a new connection would change nothing.
func isAnswer(err error) bool {
	const codeNone = 0 // the SDK's for a handler's plain error
	failed := hasCode(err, CodeUnavailable) || hasCode(err, jsonrpc.CodeInternalError) || hasCode(err, codeNone)
	return failed || isUnknown(err)
}

var errClosed = errors.New("the source is closed")

// A remoteError is a message, and the one sentinel that it stands for, if any.
type remoteError struct {
	message string
	kind    error
}

func (e *remoteError) Error() string { return e.message }
func (e *remoteError) Unwrap() error { return e.kind }

var errDenied = &remoteError{"it refuses access; check the token", fs.ErrPermission}

// explain turns err into what a caller gets: it names the server, and holds no secret.
//
// The chain of causes is cut, since a registry takes fs.ErrNotExist for a deletion, and a
// missing program or socket gives that too. Only a remoteError of ours keeps its meaning.
func (p *peer) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var kind error
	var own *remoteError
	if errors.As(err, &own) {
		kind = own.kind
		err = own
	}
	const longest = 500 // a server chooses part of the text
	message := p.redact(err.Error())
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return &remoteError{text.Inline("MCP server " + p.label + ": " + message), kind}
}
