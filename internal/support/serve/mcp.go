package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/support/flight"
)

const (
	maxBatch = 16
	// largeBodies is the room for large requests, from their first byte to their answer's last.
	largeBodies = 8 << 20
	// callCost is about what the SDK holds for a call of a batch, beside its text.
	callCost = 16 << 10
)

var errBatch = fmt.Errorf("a batch must have 1 to %d messages", maxBatch)

// splitBatch returns the messages of a JSON-RPC batch, or nil if data is no JSON array.
func splitBatch(data []byte) ([]json.RawMessage, error) {
	var first [maxBatch + 1]json.RawMessage // decoding drops the rest
	isArray := bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) && json.Unmarshal(data, &first) == nil
	if !isArray {
		return nil, nil
	}
	n := slices.IndexFunc(first[:], func(message json.RawMessage) bool { return message == nil })
	if n > 0 {
		return first[:n], nil
	}
	return nil, errBatch
}

// Transport returns the SDK's own handler, as [MCP] sets it up.
func Transport(server *mcp.Server, limit Limit) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		JSONResponse:                 true,
		PropagateRequestCancellation: true,
		MaxRequestBodyBytes:          int64(limit.bytes()),
		DisableLocalhostProtection:   true, // Guard checks every path, and knows --host
	})
}

// MCP serves server over HTTP, without sessions. It bounds the requests that are
// held, and drops a client that stops reading. The answers are for server to bound.
func MCP(server *mcp.Server, limit Limit) http.Handler {
	maxBody := int64(limit.bytes())
	next := Transport(server, limit)
	budget := flight.NewBudget(largeBodies)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := min(r.ContentLength, maxBody)
		if size < 0 { // not declared
			size = maxBody
		}
		release, err := budget.Take(r.Context(), int(size))
		if err != nil {
			flight.Retry(w)
			return
		}
		defer release()

		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if errors.As(err, new(*http.MaxBytesError)) {
			refuseLarge(w, body, limit)
			return
		}
		if err != nil {
			http.Error(w, "the request cannot be read", http.StatusBadRequest)
			return
		}
		batch, err := splitBatch(body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		releaseCalls, err := budget.Take(r.Context(), len(batch)*callCost)
		if err != nil {
			flight.Retry(w)
			return
		}
		defer releaseCalls()

		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(flight.DropStalled(w), r)
	})
}

// refuseLarge answers a request that begins with start, and is past the limit. The SDK's
// client shows the reason, and keeps its connection, only if that comes as a JSON-RPC error.
func refuseLarge(w http.ResponseWriter, start []byte, limit Limit) {
	id := parseID(firstID(start))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusRequestEntityTooLarge)
	_, _ = w.Write(refusal(id, jsonrpc.CodeInvalidRequest, limit.exceeded())) // the client may have gone
}
