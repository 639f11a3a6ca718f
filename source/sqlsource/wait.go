package sqlsource

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	pollInterval = 250 * time.Millisecond
	pollTimeout  = 10 * time.Second // so that a dead connection does not end the polling
)

// A poller tells all the waiters of a DB of changes, with one query for each round.
//
// A round asks only for the scopes that have changed since the one before, and judges
// only the waiters that were there before it asked. Their listings are older than its
// answer, so any difference is a change that they have not seen.
type poller struct {
	mu      sync.Mutex
	waiters map[*waiter]bool
	stop    context.CancelFunc // ends the polling; nil while nobody waits

	round    sync.Mutex // held for a round, and guards what follows
	clock    int64
	versions map[string]int64 // of each scope, as of clock
}

type waiter struct {
	scope   string
	version int64
	changed chan struct{}
}

// Wait implements [source.Waiter]. All the scopes of a [DB] share one query, four times
// a second, which runs only while some of them wait. It waits through an outage.
func (s *Scope) Wait(ctx context.Context, since string) error {
	if s.invalid != nil {
		return s.invalid
	}
	w := &waiter{scope: s.id, version: parseVersion(since), changed: make(chan struct{}, 1)}
	s.db.join(w)
	defer s.db.leave(w)
	select {
	case <-w.changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (db *DB) join(w *waiter) {
	p := &db.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop == nil {
		ctx, stop := context.WithCancel(context.Background())
		p.stop = stop
		p.waiters = map[*waiter]bool{}
		go db.poll(ctx)
	}
	p.waiters[w] = true
}

func (db *DB) leave(w *waiter) {
	p := &db.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.waiters, w)
	if len(p.waiters) == 0 {
		p.stop()
		p.stop = nil
	}
}

func (db *DB) poll(ctx context.Context) {
	for {
		db.wakeChanged(ctx)
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
	}
}

// wakeChanged is one round.
func (db *DB) wakeChanged(ctx context.Context) {
	p := &db.poller
	p.round.Lock()
	defer p.round.Unlock()

	p.mu.Lock()
	waiters := slices.Collect(maps.Keys(p.waiters))
	p.mu.Unlock()

	clock, changed, err := db.changedSince(ctx, p.clock)
	if err != nil {
		return // the next round asks again, and an open or a reload reports the outage
	}
	if clock < p.clock {
		// The database was restored from a backup, so the next round starts afresh.
		p.clock = 0
		return
	}
	if p.clock == 0 {
		p.versions = changed
	} else {
		maps.Copy(p.versions, changed)
	}
	p.clock = clock

	for _, w := range waiters {
		if p.versions[w.scope] == w.version {
			continue
		}
		select {
		case w.changed <- struct{}{}:
		default: // it has been woken already
		}
	}
}

// changedSince returns the clock, and the version of each scope that has changed since an earlier reading of it.
func (db *DB) changedSince(ctx context.Context, since int64) (clock int64, versions map[string]int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	const query = `SELECT state.clock, s.scope, s.version FROM skills_state state LEFT JOIN skills_scopes s ON s.clock > $1`
	versions = map[string]int64{}
	err = db.read(ctx, func(c conn) error {
		return c.rows(ctx, query, args{since}, func(rows *sql.Rows) error {
			var scope sql.NullString
			var version sql.NullInt64
			if err := rows.Scan(&clock, &scope, &version); err != nil {
				return err
			}
			if scope.Valid {
				versions[scope.String] = version.Int64
			}
			return nil
		})
	})
	return clock, versions, err
}
