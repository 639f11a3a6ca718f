package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/fstest"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/skills/skills"
	"github.com/skills/skills/examples/integrations/internal/postgres"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source/sqlsource"
)

var ctx = context.Background()

// A database is where a test's replicas connect.
type database struct {
	driver, address string
	dialect         sqlsource.Dialect
}

func newSQLite(t testing.TB) database {
	return database{"sqlite", filepath.Join(t.TempDir(), "skills.db"), sqlsource.SQLite}
}

// A replica is what one process has.
type replica struct {
	*sqlsource.DB
	pool     *sql.DB
	requests *atomic.Int64
}

func (d database) connect(t testing.TB) replica {
	plain := Must(sql.Open(d.driver, d.address))
	defer func() { OK(t, plain.Close()) }()
	c := &counter{driver: plain.Driver(), address: d.address}
	pool := sql.OpenDB(c)
	pool.SetMaxOpenConns(8)
	pool.SetMaxIdleConns(8)
	t.Cleanup(func() { OK(t, pool.Close()) })
	return replica{pool: pool, requests: &c.requests}
}

func (d database) open(t testing.TB) replica {
	r := d.connect(t)
	r.DB = Must(sqlsource.Open(ctx, r.pool, d.dialect))
	return r
}

// A counter counts the statements that reach a driver.
type counter struct {
	driver   driver.Driver
	address  string
	requests atomic.Int64
}

func (c *counter) Driver() driver.Driver { return c.driver }

func (c *counter) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.address)
	if err != nil {
		return nil, err
	}
	return countedConn{conn.(fullConn), &c.requests}, nil
}

type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
}

type countedConn struct {
	fullConn
	requests *atomic.Int64
}

func (c countedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.requests.Add(1)
	return c.fullConn.ExecContext(ctx, query, args)
}

func (c countedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.requests.Add(1)
	return c.fullConn.QueryContext(ctx, query, args)
}

// TestDatabases runs each check on an empty database of each kind.
func TestDatabases(t *testing.T) {
	checks := map[string]func(*testing.T, database){
		"conformance":       testConformance,
		"requests":          testRequests,
		"put":               testPut,
		"refusals":          testRefusals,
		"awkward text":      testAwkwardText,
		"history":           testHistory,
		"prune":             testPrune,
		"replicas at once":  testReplicasAtOnce,
		"one poll":          testOnePoll,
		"later format":      testLaterFormat,
		"sample of format1": testSample,
	}
	t.Run("SQLite", func(t *testing.T) {
		for name, check := range checks {
			t.Run(name, func(t *testing.T) { check(t, newSQLite(t)) })
		}
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		d := database{"pgx", postgres.New(t).URL, sqlsource.PostgreSQL}
		admin := d.connect(t).pool
		checks["slow writer"] = testSlowWriter
		for name, check := range checks {
			Must(admin.Exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`))
			t.Run(name, func(t *testing.T) { check(t, d) })
		}
	})
}

// folder returns a skill that has text as its description, its body and its notes.md.
func folder(name, text string) fstest.MapFS {
	return fstest.MapFS{
		"SKILL.md": {Data: fmt.Appendf(nil, "---\nname: %s\ndescription: %q\n---\n%s", name, text, text)},
		"notes.md": {Data: []byte(text)},
	}
}

func put(scope *sqlsource.Scope, name, text string) int64 {
	return Must(scope.Put(ctx, name, folder(name, text))).Version
}

// bodies opens every skill of r.
func bodies(r *skills.Registry) map[string]string {
	all := map[string]string{}
	for _, info := range r.List() {
		all[info.Name] = Must(r.Open(info.ID)).Body
	}
	return all
}

func errOf[T any](_ T, err error) error { return err }

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}
