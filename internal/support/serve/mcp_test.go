package serve_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/support/serve"
	. "github.com/skills/skills/internal/testkit"
)

const hello = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func newServer() *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "test"}, nil) }

func ping(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

func pings(n int) (all []string) {
	for id := range n {
		all = append(all, ping(id))
	}
	return all
}

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

// summary gives an answer as its id and error code, and a batch as those of its answers.
func summary(line []byte) string {
	var many []json.RawMessage
	if json.Unmarshal(line, &many) == nil {
		var parts []string
		for _, one := range many {
			parts = append(parts, summary(one))
		}
		slices.Sort(parts)
		return fmt.Sprint(parts)
	}
	var answer struct {
		ID    json.RawMessage
		Error struct{ Code int }
	}
	Must(0, json.Unmarshal(line, &answer))
	return fmt.Sprintf("%s:%d", answer.ID, answer.Error.Code)
}

func TestStdioOutlivesABadLine(t *testing.T) {
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	huge := `{"id":1,"text":"` + strings.Repeat("x", 3<<20) + `","id":2}`
	for _, c := range []struct{ name, line, want string }{
		{"not JSON", "oops", "null:-32700"},
		{"blank", "", "null:-32700"},
		{"cut short", `{"jsonrpc":"2.0","id":1,`, "null:-32700"},
		{"two values", ping(1) + ping(2), "null:-32700"},
		{"binary", "\xff\x00", "null:-32700"},
		{"deep", strings.Repeat("[", 500_000), "null:-32700"},
		{"oversized", strings.Repeat("x", 5<<20), "null:-32600"},
		{"oversized, id first", `{"jsonrpc":"2.0","id":7,"method":"ping","params":` + huge + `}`, "7:-32600"},
		{"oversized, id last", `{"method":"ping","params":` + huge + `,"jsonrpc":"2.0","id":"a"}` + "\r", `"a":-32600`},
		{"oversized, id before the version", `{"method":"ping","params":` + huge + `, "id": 7, "jsonrpc": "2.0"}`, "7:-32600"},
		{"oversized, only inner ids", `{"method":"ping","params":` + huge + `}`, "null:-32600"},
		{"a number", "7", "null:-32600"},
		{"old version", `{"jsonrpc":"1.0","id":1,"method":"ping"}`, "1:-32600"},
		{"no method", `{"jsonrpc":"2.0","id":1}`, "1:-32600"},
		{"odd id", `{"jsonrpc":"2.0","id":{},"method":"ping"}`, "null:-32600"},
		{"unknown method", `{"jsonrpc":"2.0","id":1,"method":"oops"}`, "1:-32601"},
		{"empty batch", "[]", "null:-32600"},
		{"long batch", batch(pings(17)...), "null:-32600"},
		{"mixed batch", batch(ping(1), "null", notice, ping(2)), "[1:0 2:0 null:-32600]"},
		{"BOM", "\ufeff" + ping(1), "1:0"},
		{"CRLF", ping(1) + "\r", "1:0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out bytes.Buffer
			OK(t, serve.Stdio(t.Context(), newServer(), strings.NewReader(hello+c.line+"\n"+ping(99)), &out, serve.Reads))
			var got []string
			for line := range bytes.Lines(out.Bytes()) {
				got = append(got, summary(line))
			}
			want := []string{`"hello":0`, c.want, "99:0"}
			slices.Sort(got)
			slices.Sort(want)
			Equal(t, got, want)
		})
	}
}

func TestStdioAnswersAllBeforeItEnds(t *testing.T) {
	var out bytes.Buffer
	OK(t, serve.Stdio(t.Context(), newServer(), strings.NewReader(hello+strings.Join(pings(500), "\n")+"\n"), &out, serve.Reads))
	Equal(t, strings.Count(out.String(), `"result"`), 501)
}

func TestStdioBoundsUnansweredRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		server := newServer()
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "ping" {
					calls.Add(1)
					<-t.Context().Done()
				}
				return next(ctx, method, req)
			}
		})
		go func() {
			_ = serve.Stdio(t.Context(), server, strings.NewReader(hello+strings.Join(pings(500), "\n")), io.Discard, serve.Reads)
		}()
		synctest.Wait()
		Equal(t, calls.Load(), 16)
	})
}

func TestMCPLimitsRequests(t *testing.T) {
	handler := serve.MCP(newServer(), serve.Reads)
	for _, c := range []struct {
		name, body string
		want       int
	}{
		{"one call", ping(1), http.StatusOK},
		{"a full batch", batch(pings(16)...), http.StatusOK},
		{"a longer batch", batch(pings(17)...), http.StatusBadRequest},
		{"a large body", ping(1) + strings.Repeat(" ", 1<<20), http.StatusRequestEntityTooLarge},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(c.body))
			r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, r)
			Equal(t, w.Code, c.want)
		})
	}
}

// A stdioClient talks to a server on stdio a line at a time, in a synctest bubble.
type stdioClient struct {
	in    *io.PipeWriter
	lines chan []byte
}

// Write takes a part of an answer.
func (c stdioClient) Write(p []byte) (int, error) {
	c.lines <- bytes.Clone(p)
	return len(p), nil
}

func dialStdio(t *testing.T, server *mcp.Server) stdioClient {
	in, feed := io.Pipe()
	c := stdioClient{feed, make(chan []byte, 1000)}
	ended := make(chan error)
	go func() { ended <- serve.Stdio(context.WithoutCancel(t.Context()), server, in, c, serve.Reads) }()
	t.Cleanup(func() {
		OK(t, feed.Close())
		OK(t, <-ended)
	})
	return c
}

// send returns the summaries of what the server has said once it is idle, less its notifications.
func (c stdioClient) send(line string) (answers []string) {
	Must(io.WriteString(c.in, strings.TrimSpace(line)+"\n"))
	synctest.Wait()
	var said []byte
	for len(c.lines) > 0 {
		said = append(said, <-c.lines...)
	}
	for line := range bytes.Lines(said) {
		if answer := summary(line); answer != ":0" {
			answers = append(answers, answer)
		}
	}
	return answers
}

func cancelling(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

func calling(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"work"}}`, id)
}

// working returns a server whose one tool answers with the text from work.
func working(work func(context.Context) string) *mcp.Server {
	server := newServer()
	tool := &mcp.Tool{Name: "work", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: work(ctx)}}}, nil
	})
	return server
}

func untilCancelled(ctx context.Context) string {
	<-ctx.Done()
	return "cancelled"
}

func TestStdioRefusesAnIDThatIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dialStdio(t, working(untilCancelled))
		c.send(hello)
		Equal(t, c.send(calling(1)), nil)
		Equal(t, c.send(ping(1)), []string{"1:-32600"})
		c.send(cancelling(1))
		Equal(t, c.send(ping(1)), []string{"1:0"})
	})
}

func TestStdioFreesTheTurnOfACancelledCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := dialStdio(t, working(untilCancelled))
		c.send(hello)
		for id := range 20 {
			c.send(calling(id))
			c.send(cancelling(id))
		}
		Equal(t, c.send(ping(99)), []string{"99:0"})
	})
}

func TestStdioBoundsSubscriptions(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	listen := func(id int) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"subscriptions/listen","params":{%s,"notifications":{"toolsListChanged":true}}}`, id, meta)
	}
	synctest.Test(t, func(t *testing.T) {
		c := dialStdio(t, working(untilCancelled))
		for id := range 16 {
			Equal(t, c.send(listen(id)), nil)
		}
		Equal(t, c.send(listen(16)), []string{"16:-32600"})
		Equal(t, c.send(`{"jsonrpc":"2.0","id":99,"method":"tools/list","params":{`+meta+`}}`), []string{"99:0"}) // they hold no turns
		c.send(cancelling(0))
		Equal(t, c.send(listen(16)), nil)
	})
}

func TestStdioBoundsTheAnswersOfABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large := strings.Repeat("x", 17<<20)
		c := dialStdio(t, working(func(context.Context) string { return large }))
		c.send(hello)
		answers := fmt.Sprint(c.send(batch(calling(1), calling(2))))
		Equal(t, strings.Count(answers, ":0"), 1)
		Equal(t, strings.Count(answers, ":-32600"), 1)
	})
}

func TestMCPBoundsTheBodiesInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := serve.MCP(newServer(), serve.Edits)
		post := func(body io.Reader) *httptest.ResponseRecorder {
			r := httptest.NewRequest(http.MethodPost, "/mcp", body)
			r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, r)
			return w
		}
		undeclared, feed := io.Pipe() // it counts as the largest that is allowed
		go post(undeclared)
		synctest.Wait()

		large := ping(1) + strings.Repeat(" ", 2<<20)
		busy := post(strings.NewReader(large))
		Equal(t, busy.Code, http.StatusServiceUnavailable)
		Equal(t, busy.Header().Get("Retry-After"), "1")
		Equal(t, post(strings.NewReader(ping(1))).Code, http.StatusOK)
		OK(t, feed.Close())
		Equal(t, post(strings.NewReader(large)).Code, http.StatusOK)
	})
}
