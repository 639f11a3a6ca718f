package skillmcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	methodList      = "skills/list"
	methodGet       = "skills/get"
	methodDirectory = "resources/directory/read"

	// closeGrace is how long a retired connection has to take its leave.
	closeGrace = 2 * time.Second
)

// A connection is one session. It is opened apart from any call, since all calls share it.
type connection struct {
	peer *peer

	inUse  context.Context // ends when it should get no more requests
	retire context.CancelFunc
	wire   context.Context // ends a little later, and with it all that is still being sent
	cut    context.CancelFunc

	hasStream  atomic.Bool // notifications have a way here
	lostStream atomic.Bool

	ready        chan struct{} // closed once the rest is set
	err          error
	session      *mcp.ClientSession
	notifies     bool
	readsFolders bool
}

func newConnection(p *peer) *connection {
	c := &connection{peer: p, ready: make(chan struct{})}
	c.inUse, c.retire = context.WithCancel(p.life)
	c.wire, c.cut = context.WithCancel(context.Background())
	return c
}

// run opens the session, and closes it when either side is done with it.
func (c *connection) run() {
	defer c.cut()
	context.AfterFunc(c.inUse, func() { time.AfterFunc(closeGrace, c.cut) })
	giveUp := time.AfterFunc(c.peer.timeout, c.retire) // callers with short deadlines would never do so
	c.err = c.open()
	giveUp.Stop()
	if c.err != nil {
		c.retire()
	}
	close(c.ready)
	if c.session == nil {
		return
	}
	go func() {
		_ = c.session.Wait() // the next request finds out why
		if c.inUse.Err() == nil {
			c.retire()
			c.peer.announce()
		}
	}()
	<-c.inUse.Done()
	_ = c.session.Close() // nothing was written that could be lost
}

func (c *connection) open() error {
	capabilities := &mcp.ClientCapabilities{}
	capabilities.AddExtension(Extension, nil)
	client := mcp.NewClient(&mcp.Implementation{Name: "skills", Version: "1"}, &mcp.ClientOptions{
		Capabilities:               capabilities,
		MultiRoundTrip:             &mcp.MultiRoundTripOptions{Disabled: true},
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { c.peer.announce() },
	})
	client.AddSendingMiddleware(divertContents)
	for _, method := range []string{methodList, methodGet, methodDirectory} {
		if err := mcp.AddSendingCustomMethod[*params, *reply](client, method); err != nil {
			return err
		}
	}
	session, err := client.Connect(c.inUse, c.peer.transport(c), nil)
	if err != nil {
		return fmt.Errorf("cannot connect: %w", err)
	}
	c.session = session

	offered := session.InitializeResult().Capabilities
	if offered == nil || offered.Extensions[Extension] == nil {
		return &remoteError{ErrNoExtension.Error(), ErrNoExtension}
	}
	settings, _ := offered.Extensions[Extension].(map[string]any)
	c.readsFolders = settings["directoryRead"] == true
	c.notifies = offered.Resources != nil && offered.Resources.ListChanged
	return nil
}

func (c *connection) do(ctx context.Context, send request) error {
	select {
	case <-c.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.err != nil {
		return c.err
	}
	return send(ctx, c)
}

// hearsChanges reports whether the server tells of changes, and that can arrive.
func (c *connection) hearsChanges() bool { return c.notifies && c.hasStream.Load() }

// A reply is the result of any of the extension's methods. Entries stay raw, so that a bad one fails alone.
type reply struct {
	mcp.ResultBase
	Skill      json.RawMessage   `json:"skill"`
	Skills     []json.RawMessage `json:"skills"`
	Resources  []mcp.Resource    `json:"resources"`
	NextCursor string            `json:"nextCursor"`
	TTLMs      float64           `json:"ttlMs"`
}

func (p *peer) call(ctx context.Context, method string, args params) (r *reply, via *connection, err error) {
	err = p.do(ctx, func(ctx context.Context, c *connection) (err error) {
		fresh := args // the SDK writes the session's details into it
		via = c
		r, err = mcp.CallCustomMethod[*params, *reply](ctx, c.session, method, &fresh)
		return err
	})
	return r, via, err
}

// The SDK keeps every resource that it has read, with no limit, and answers from that for as long
// as the server says. That would hold a whole catalog in memory, and give a retry the same stale
// bytes. So the contents go to the caller through the context, and the SDK gets an empty result.

type contentsKey struct{}

func divertContents(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		read, isRead := result.(*mcp.ReadResourceResult)
		contents, isWanted := ctx.Value(contentsKey{}).(*[]*mcp.ResourceContents)
		if err != nil || !isRead || !isWanted {
			return result, err
		}
		*contents = read.Contents
		return &mcp.ReadResourceResult{}, nil
	}
}

// read returns a resource's bytes, unchecked. The URI is only ever a parameter, and is never dialled.
func (p *peer) read(ctx context.Context, uri string) ([]byte, error) {
	var contents []*mcp.ResourceContents
	err := p.do(context.WithValue(ctx, contentsKey{}, &contents), func(ctx context.Context, c *connection) error {
		_, err := c.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(contents) != 1 || contents[0] == nil {
		return nil, errors.New("it did not answer a read with one file")
	}
	if len(contents[0].Blob) > 0 {
		return contents[0].Blob, nil
	}
	return []byte(contents[0].Text), nil
}
