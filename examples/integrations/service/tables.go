package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/skills/skills/source/sqlsource"
)

// tables are the service's own, beside those of sqlsource.
type tables struct{ pool *sql.DB }

func (t tables) create(ctx context.Context, dialect sqlsource.Dialect) error {
	script := `
		CREATE TABLE IF NOT EXISTS turned_off (tenant TEXT, skill TEXT, PRIMARY KEY (tenant, skill));
		CREATE TABLE IF NOT EXISTS conversations (tenant TEXT, id TEXT, turns INTEGER, record TEXT, PRIMARY KEY (tenant, id))`
	if dialect == sqlsource.PostgreSQL {
		script = `SELECT pg_advisory_xact_lock(1);` + script // replicas may start together
	}
	_, err := t.pool.ExecContext(ctx, script)
	return err
}

func (t tables) turnedOff(ctx context.Context, tenant string) (map[string]bool, error) {
	rows, err := t.pool.QueryContext(ctx, `SELECT skill FROM turned_off WHERE tenant = $1`, tenant)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	off := map[string]bool{}
	for rows.Next() {
		var skill string
		if err := rows.Scan(&skill); err != nil {
			return nil, err
		}
		off[skill] = true
	}
	return off, rows.Err()
}

func (t tables) setOff(ctx context.Context, tenant, skill string, off bool) error {
	statement := `DELETE FROM turned_off WHERE tenant = $1 AND skill = $2`
	if off {
		statement = `INSERT INTO turned_off VALUES ($1, $2) ON CONFLICT DO NOTHING`
	}
	_, err := t.pool.ExecContext(ctx, statement, tenant, skill)
	return err
}

// load returns a conversation, which is empty if it is new.
func (t tables) load(ctx context.Context, tenant, id string) (rec record, err error) {
	var text []byte
	err = t.pool.QueryRowContext(ctx, `SELECT record FROM conversations WHERE tenant = $1 AND id = $2`, tenant, id).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return record{}, nil
	}
	if err != nil {
		return record{}, err
	}
	err = json.Unmarshal(text, &rec)
	return rec, err
}

// save stores a conversation's next turn, unless another request has stored that turn meanwhile.
func (t tables) save(ctx context.Context, tenant, id string, rec record) error {
	text, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	result, err := t.pool.ExecContext(ctx, `
		INSERT INTO conversations VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, id) DO UPDATE SET turns = excluded.turns, record = excluded.record
		WHERE conversations.turns = excluded.turns - 1`, tenant, id, rec.Turns, string(text))
	if err != nil {
		return err
	}
	saved, err := result.RowsAffected()
	if err != nil {
		return err
	}
	if saved == 0 {
		return refusal{http.StatusConflict, errors.New("another message came first; send this one again")}
	}
	return nil
}
