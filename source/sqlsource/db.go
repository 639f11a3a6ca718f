// Package sqlsource keeps skills in SQLite or PostgreSQL, through database/sql and
// the driver that your program imports.
//
// [Open] creates the tables. [DB.Scope] gives one tenant's skills, as a source for
// skills.From. Each change of a scope is a new version of it, and earlier versions
// can be read until they are pruned.
//
// A failure of the database is [skills.ErrUnavailable], from every call.
package sqlsource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A Dialect is a kind of database.
type Dialect int

// The dialects.
const (
	SQLite Dialect = iota // 3.35 or later
	PostgreSQL
)

// A DB is the skills of all tenants. Keep one for the process, since its scopes share
// one poll. It is safe for concurrent use, and there is nothing to close.
type DB struct {
	pool    *sql.DB
	dialect Dialect
	writing chan struct{} // holds a value while this process writes to SQLite
	poller  poller
}

// format is the version of the tables.
const format = 1

// The tables.
//
// A scope counts its own versions. A row of skills_revisions says what one skill was
// from its version until the one that replaced it, and a deletion is a row with no
// revision. A revision is a digest of the skill's whole folder, so its files never change.
//
// The clock counts the changes of all scopes, for the poll.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS skills_scopes (
		scope   TEXT NOT NULL PRIMARY KEY,
		version BIGINT NOT NULL,
		oldest  BIGINT NOT NULL,
		clock   BIGINT NOT NULL)`,
	`CREATE INDEX IF NOT EXISTS skills_scopes_clock ON skills_scopes (clock)`,
	`CREATE TABLE IF NOT EXISTS skills_revisions (
		scope    TEXT NOT NULL,
		skill    TEXT NOT NULL,
		version  BIGINT NOT NULL,
		replaced BIGINT NOT NULL,
		saved    BIGINT NOT NULL,
		revision TEXT NOT NULL,
		head     BYTEA,
		sidecar  BYTEA,
		PRIMARY KEY (scope, skill, replaced))`,
	`CREATE TABLE IF NOT EXISTS skills_files (
		scope      TEXT NOT NULL,
		revision   TEXT NOT NULL,
		path       TEXT NOT NULL,
		executable BOOLEAN NOT NULL,
		size       BIGINT NOT NULL,
		data       BYTEA,
		PRIMARY KEY (scope, revision, path))`,
	// The format comes last, so whoever finds it finds all the tables.
	`CREATE TABLE IF NOT EXISTS skills_state (
		id     INTEGER NOT NULL PRIMARY KEY,
		format INTEGER NOT NULL,
		clock  BIGINT NOT NULL)`,
	fmt.Sprintf(`INSERT INTO skills_state VALUES (1, %d, 0) ON CONFLICT DO NOTHING`, format),
}

// Open returns the skills in a database, and creates their tables if need be. Several
// processes may do that at once. It refuses tables that a later release wrote.
// The caller still owns pool.
func Open(ctx context.Context, pool *sql.DB, dialect Dialect) (*DB, error) {
	if dialect != SQLite && dialect != PostgreSQL {
		return nil, fmt.Errorf("open skills database: unknown dialect %d", dialect)
	}
	db := &DB{pool: pool, dialect: dialect, writing: make(chan struct{}, 1)}
	found, err := db.format(ctx)
	if err != nil {
		// Drivers share no way to say "no such table". Any other failure comes up again.
		if err := db.create(ctx); err != nil {
			return nil, fmt.Errorf("create skills tables: %w", err)
		}
		found, err = db.format(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open skills database: %w", err)
	}
	if found != format {
		return nil, fmt.Errorf("open skills database: it has format %d, and this release reads format %d: %w", found, format, errors.ErrUnsupported)
	}
	return db, nil
}

func (db *DB) format(ctx context.Context) (found int, err error) {
	err = db.read(ctx, func(c conn) error {
		return c.row(ctx, `SELECT format FROM skills_state`, nil, &found)
	})
	return found, err
}

func (db *DB) create(ctx context.Context) error {
	createAll := func(c conn) error {
		for _, statement := range schema {
			if err := c.exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	}
	if db.dialect == SQLite {
		// There is no transaction, because SQLite lets none wait for a lock once it has read.
		return db.patiently(ctx, func(c *sql.Conn) error { return createAll(conn{c, SQLite}) })
	}
	return db.write(ctx, func(c conn) error {
		// In PostgreSQL, IF NOT EXISTS does not cover a table that another is still creating.
		const lock = 0x736b696c6c73 // "skills"
		if err := c.exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(lock)); err != nil {
			return err
		}
		return createAll(c)
	})
}
