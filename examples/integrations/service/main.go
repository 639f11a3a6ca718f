// Service is an agent backend for many tenants. Its replicas keep nothing: skills,
// switches and conversations are all in the database. The model is a script.
//
//	go run ./service                           # on SQLite
//	go run ./service -postgres postgres://...  # on PostgreSQL, as many as you like
//
// It checks nobody's identity, so it listens on loopback. A real service takes the
// tenant from the caller's credentials, and keeps /shared for its operators.
package main

import (
	"context"
	"database/sql"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	_ "modernc.org/sqlite"

	"github.com/skills/skills/source/sqlsource"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` to serve")
	file := flag.String("sqlite", "service.db", "the database `file`")
	postgres := flag.String("postgres", "", "use the PostgreSQL database at this `URL` instead")
	traces := flag.Bool("trace", false, "print OpenTelemetry spans")
	flag.Parse()

	tracing := sdktrace.NewTracerProvider()
	if *traces {
		exporter, err := stdouttrace.New(stdouttrace.WithWriter(os.Stdout))
		if err != nil {
			log.Fatal(err)
		}
		tracing.RegisterSpanProcessor(sdktrace.NewSimpleSpanProcessor(exporter))
	}
	pool, dialect, err := connect(*file, *postgres)
	if err != nil {
		log.Fatal(err)
	}
	s, err := newService(context.Background(), pool, dialect, tracing.Tracer("service"))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening on http://%s", *listen)
	server := &http.Server{Addr: *listen, Handler: s.routes(), ReadTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func connect(file, postgres string) (*sql.DB, sqlsource.Dialect, error) {
	if postgres == "" {
		// The service's own statements must wait for locks, as those of sqlsource do.
		pool, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)")
		return pool, sqlsource.SQLite, err
	}
	pool, err := sql.Open("pgx", postgres)
	if err != nil {
		return nil, 0, err
	}
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)
	return pool, sqlsource.PostgreSQL, nil
}
