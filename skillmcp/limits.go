package skillmcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/support/flight"
)

const (
	// largeAnswers is the room for large answers, as JSON. The SDK holds each about three times over.
	largeAnswers = 24 << 20
	// maxToolCalls is how many may work at once. Each reads a whole file to answer with a page of it.
	maxToolCalls = 3

	maxURI    = 16 << 10
	maxCursor = 1 << 10
)

// CodeBusy is the JSON-RPC error code of a request that found no room for its
// answer. The same request may be sent again.
const CodeBusy = -31503

var errBusy = &jsonrpc.Error{Code: CodeBusy, Message: flight.ErrBusy.Error()}

// CodeUnavailable is the JSON-RPC error code of a request that met an outage, or ran
// out of time. It says nothing about the skill, and the same request may be sent again.
const CodeUnavailable = -31504

var errUnavailable = &jsonrpc.Error{Code: CodeUnavailable, Message: "the skills cannot be reached just now; try again"}

// reserve takes room for an answer of size bytes, until that has been written.
//
// The SDK writes an answer after its handler has returned, and then ends the
// request's context. But it holds the answers to a batch until the last is ready.
// Over stateless HTTP the session lasts as long as the response, so there the room
// is kept until the session ends.
func reserve(ctx context.Context, budget *flight.Budget, session *mcp.ServerSession, size int) error {
	release, err := budget.Take(ctx, size)
	if err != nil {
		return errBusy
	}
	if !isStateless(ctx) {
		context.AfterFunc(ctx, release)
		return nil
	}
	go func() {
		defer release()
		_ = session.Wait() // however it ends
	}()
	return nil
}

type statelessKey struct{}

func isStateless(ctx context.Context) bool { return ctx.Value(statelessKey{}) != nil }

// markStateless notes in ctx if req came over HTTP without a session of its own.
// The handler of a custom method is not given the request.
func markStateless(ctx context.Context, req mcp.Request) context.Context {
	extra := req.GetExtra()
	overHTTP := extra != nil && extra.Header != nil
	if overHTTP && req.GetSession().ID() == "" {
		return context.WithValue(ctx, statelessKey{}, true)
	}
	return ctx
}

func checkURI(uri string) error {
	if strings.HasPrefix(uri, scheme) && len(uri) > maxURI {
		return invalid(fmt.Sprintf("a URI may have %d bytes", maxURI))
	}
	return nil
}

// textSize returns about how long data is as a JSON string.
func textSize(data []byte) int {
	size := len(data)
	for _, b := range data {
		switch b {
		case '"', '\\', '\n', '\r', '\t':
			size++
		case '<', '>', '&':
			size += len("u003c")
		default:
			if b < ' ' {
				size += len("u0001")
			}
		}
	}
	return size
}

// A form is how a file travels in JSON.
type form struct {
	mediaType string
	isText    bool // or else base64
	size      int
}

// formOf picks text where it can. Text that is empty, or would not come through JSON
// unchanged, fails a client's check of the digest. And escapes can make it six times as long.
func formOf(mediaType string, data []byte) form {
	survives := len(data) > 0 && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
	if size := textSize(data); survives && size <= largeAnswers {
		return form{mediaType, true, size}
	}
	return form{mediaType, false, base64.StdEncoding.EncodedLen(len(data))}
}

// listSize returns about how long resources are as JSON.
func listSize(resources []*mcp.Resource) (size int) {
	const keys = 100
	for _, r := range resources {
		size += keys + len(r.URI) + len(r.Name) + len(r.Description)
	}
	return size
}
