package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/skills/skills/examples/integrations/internal/postgres"
	. "github.com/skills/skills/internal/testkit"
)

type replica struct {
	t     *testing.T
	url   string
	spans *tracetest.SpanRecorder
}

func start(t *testing.T, file, postgresURL string) replica {
	pool, dialect, err := connect(file, postgresURL)
	OK(t, err)
	t.Cleanup(func() { OK(t, pool.Close()) })
	spans := tracetest.NewSpanRecorder()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("test")
	server := httptest.NewServer(Must(newService(t.Context(), pool, dialect, tracer)).routes())
	t.Cleanup(server.Close)
	return replica{t, server.URL, spans}
}

// send makes a request such as "GET /path", checks its status and returns its body.
func (r replica) send(request, body string, status int) string {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	response, err := http.DefaultClient.Do(Must(http.NewRequest(method, r.url+path, strings.NewReader(body))))
	OK(r.t, err)
	defer response.Body.Close()
	answer := string(Must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		r.t.Fatalf("%s: %s: %s", request, response.Status, answer)
	}
	return answer
}

func (r replica) awaitShared(name string) {
	Eventually(r.t, func() string {
		if !strings.Contains(r.send("GET /tenants/new/skills", "", 200), name) {
			return name + " has not arrived"
		}
		return ""
	})
}

func zipped(name, body string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	fmt.Fprintf(Must(w.Create(name+"/SKILL.md")), "---\nname: %s\ndescription: Handles %[1]s.\n---\n%s\n", name, body)
	if err := w.Close(); err != nil {
		panic(err)
	}
	return archive.String()
}

func TestSQLite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "service.db")
	testTenants(t, start(t, file, ""), start(t, file, ""))
}

func TestPostgreSQL(t *testing.T) {
	server := postgres.New(t)
	a := start(t, "", server.URL)
	testTenants(t, a, start(t, "", server.URL))

	server.Stop()
	Equal(t, a.send("POST /tenants/acme/conversations/2", "use refunds", 503), "try again later\n")
	a.send("POST /tenants/acme/skills", zipped("late", "Late."), 503)
	server.Start()
	Contains(t, a.send("POST /tenants/acme/conversations/2", "use refunds", 200), "Refund in 30 days.")
}

func testTenants(t *testing.T, a, b replica) {
	a.send("POST /shared/skills", zipped("refunds", "Refund in 30 days."), 200)
	a.send("POST /shared/skills", zipped("shipping", "Ship by post."), 200)
	Contains(t, a.send("GET /tenants/new/skills", "", 200), "refunds", "shipping")
	b.awaitShared("shipping")

	// A tenant overrides one shared skill and turns off another, for itself alone.
	a.send("POST /tenants/acme/skills", zipped("refunds", "Never refund."), 200)
	a.send("PUT /tenants/acme/off/shipping", "", 200)
	Contains(t, b.send("GET /tenants/acme/skills", "", 200), "refunds", "!shipping")
	Contains(t, b.send("POST /tenants/acme/conversations/1", "use shipping", 200), "!Ship by post.")
	Contains(t, b.send("POST /tenants/acme/conversations/1", "use refunds", 200), "Never refund.")
	for _, other := range []string{"ACME", "shared", "acm_", "..%2Facme", "%27%25"} {
		path := "POST /tenants/" + other + "/conversations/1"
		Contains(t, b.send(path, "use refunds", 200), "Refund in 30 days.")
		Contains(t, b.send(path, "use shipping", 200), "Ship by post.")
	}

	// The other replica knows what the conversation has loaded.
	Contains(t, a.send("POST /tenants/acme/conversations/1", "use refunds", 200), "already", "!Never refund.")

	b.send("DELETE /tenants/acme/skills/refunds", "", 200)
	b.send("DELETE /tenants/acme/off/shipping", "", 200)
	Contains(t, a.send("POST /tenants/acme/conversations/1", "use refunds", 200), "Refund in 30 days.")
	Contains(t, a.send("POST /tenants/acme/conversations/1", "find shipping", 200), "Handles shipping.")

	a.send("POST /tenants/acme/skills", "no zip", 400)
	a.send("DELETE /tenants/acme/skills/refunds", "", 404)
	a.send("GET /tenants/a%00/skills", "", 400)
	a.send("GET /tenants/a%FF/skills", "", 400)
}

func TestEventsBecomeSpans(t *testing.T) {
	r := start(t, filepath.Join(t.TempDir(), "service.db"), "")
	r.send("POST /tenants/acme/skills", zipped("refunds", "Never refund."), 200)
	for _, text := range []string{"find refunds", "use refunds", "use nothing"} {
		r.send("POST /tenants/acme/conversations/1", text, 200)
	}
	var got []string
	for _, span := range r.spans.Ended() {
		if !span.Parent().IsValid() {
			continue // a request
		}
		attributes := attribute.NewSet(span.Attributes()...)
		skill, _ := attributes.Value("skill.id")
		got = append(got, fmt.Sprintf("%s %q %s", span.Name(), skill.AsString(), span.Status().Code))
		if tokens, _ := attributes.Value("skill.tokens"); span.Name() == "skills.load" && tokens.AsInt64() == 0 {
			t.Error("the load has no tokens")
		}
	}
	Equal(t, got, []string{`skills.search "" Unset`, `skills.load "refunds" Unset`, `skills.failure "nothing" Error`})
}
