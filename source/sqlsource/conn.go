package sqlsource

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"strings"

	"github.com/skills/skills"
)

// read runs queries that change nothing. They may be run twice.
func (db *DB) read(ctx context.Context, queries func(conn) error) error {
	err := queries(conn{db.pool, db.dialect})
	mayBeLocked := db.dialect == SQLite && errors.Is(err, skills.ErrUnavailable)
	if !mayBeLocked {
		return err
	}
	return db.patiently(ctx, func(c *sql.Conn) error { return queries(conn{c, SQLite}) })
}

// patiently calls use with a connection to SQLite that waits for locks. By default a
// connection fails at once, and a pool has no way to set up those that it opens.
func (db *DB) patiently(ctx context.Context, use func(*sql.Conn) error) error {
	c, err := db.pool.Conn(ctx)
	if err != nil {
		return failure(ctx, err)
	}
	defer func() { _ = c.Close() }() // it only goes back to the pool
	if _, err := c.ExecContext(ctx, `PRAGMA busy_timeout = 10000`); err != nil {
		return failure(ctx, err)
	}
	return use(c)
}

// write runs statements as one transaction. The first must write, or SQLite would not wait for its lock.
func (db *DB) write(ctx context.Context, statements func(conn) error) error {
	if db.dialect == PostgreSQL {
		// At this level, a statement sees all that was committed while it waited for a lock.
		tx, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return failure(ctx, err)
		}
		return db.commit(ctx, tx, statements)
	}

	// SQLite has one writer at a time, and no queue for the others. This is that queue.
	select {
	case db.writing <- struct{}{}:
		defer func() { <-db.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return db.patiently(ctx, func(c *sql.Conn) error {
		tx, err := c.BeginTx(ctx, nil)
		if err != nil {
			return failure(ctx, err)
		}
		return db.commit(ctx, tx, statements)
	})
}

func (db *DB) commit(ctx context.Context, tx *sql.Tx, statements func(conn) error) error {
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := statements(conn{tx, db.dialect}); err != nil {
		return err
	}
	return failure(ctx, tx.Commit())
}

// A conn is a pool, a connection or a transaction. Its statements are written with $1, $2 and so on.
type conn struct {
	to interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	dialect Dialect
}

// args are the values of a statement's placeholders.
type args = []any

func (c conn) spell(statement string) string {
	if c.dialect == SQLite {
		return strings.ReplaceAll(statement, "$", "?") // to SQLite, $2 is a name and not a position
	}
	return statement
}

func (c conn) exec(ctx context.Context, statement string, values ...any) error {
	_, err := c.to.ExecContext(ctx, c.spell(statement), values...)
	return failure(ctx, err)
}

// rows calls each for every row of a query.
func (c conn) rows(ctx context.Context, query string, values args, each func(*sql.Rows) error) error {
	rows, err := c.to.QueryContext(ctx, c.spell(query), values...)
	if err != nil {
		return failure(ctx, err)
	}
	defer func() { _ = rows.Close() }() // Err tells of any failure
	for rows.Next() {
		if err := each(rows); err != nil {
			return failure(ctx, err)
		}
	}
	return failure(ctx, rows.Err())
}

// errNoRow is a query that found nothing.
var errNoRow = errors.New("no row was found")

// row scans the only row of a query.
func (c conn) row(ctx context.Context, query string, values args, into ...any) error {
	found := false
	err := c.rows(ctx, query, values, func(rows *sql.Rows) error {
		found = true
		return rows.Scan(into...)
	})
	if err == nil && !found {
		return errNoRow
	}
	return err
}

// failure returns what to report for a driver's error, which may be nil.
func failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return outage{err}
}

// An outage is a failure of the database.
//
// It has no Unwrap. A stopped server's socket "does not exist", and a registry that
// saw that would take every skill for deleted.
type outage struct{ cause error }

func (o outage) Error() string      { return o.cause.Error() }
func (o outage) As(target any) bool { return errors.As(o.cause, target) }

func (o outage) Is(target error) bool {
	switch target {
	case skills.ErrUnavailable:
		return true
	case fs.ErrNotExist, fs.ErrPermission:
		return false
	}
	return errors.Is(o.cause, target)
}
