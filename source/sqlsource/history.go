package sqlsource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/skills/skills/source"
)

// Version returns the scope's current version, for [Scope.At] in any process.
func (s *Scope) Version(ctx context.Context) (int64, error) {
	kept, err := s.span(ctx)
	return kept.newest, err
}

// At returns the scope as it was at a version, whatever is written later. It fails with
// [fs.ErrInvalid] for a version that the scope has not reached, and with [ErrPruned].
// If the version is pruned later, the source's calls fail with that too, and never give other content.
func (s *Scope) At(ctx context.Context, version int64) (source.Source, error) {
	p := pinned{s, version}
	if err := p.check(ctx); err != nil {
		return nil, fmt.Errorf("pin skills: %w", err)
	}
	return p, nil
}

type pinned struct {
	scope   *Scope
	version int64
}

func (p pinned) check(ctx context.Context) error {
	kept, err := p.scope.span(ctx)
	if err != nil {
		return err
	}
	return kept.check(p.version)
}

func (p pinned) List(ctx context.Context, since string) (source.Listing, error) {
	if parseVersion(since) == p.version {
		if err := p.check(ctx); err != nil {
			return source.Listing{}, err
		}
		return source.Listing{}, source.ErrUnchanged
	}
	items, kept, err := p.scope.list(ctx, p.version, noVersion)
	if err != nil {
		return source.Listing{}, err
	}
	if err := kept.check(p.version); err != nil {
		return source.Listing{}, err
	}
	return listing(items, p.version, since)
}

func (p pinned) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	folder, err := p.scope.files(ctx, key, "", p.version)
	if errors.Is(err, fs.ErrNotExist) {
		if err := p.check(ctx); err != nil {
			return nil, err
		}
	}
	return folder, err
}

// A Change is one step in the history of a skill.
type Change struct {
	Version int64     `json:"version"` // of the scope, once the change was made
	Time    time.Time `json:"time"`    // by the writer's clock
	// Revision is a digest of all the skill's files. It is "" for a deletion.
	Revision string `json:"revision"`
}

// History returns the changes of a skill that have not been pruned, newest first.
func (s *Scope) History(ctx context.Context, key string) (changes []Change, err error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	const query = `SELECT version, saved, revision FROM skills_revisions WHERE scope = $1 AND skill = $2 ORDER BY version DESC`
	err = s.read(ctx, func(c conn) error {
		changes = nil
		return c.rows(ctx, query, args{s.id, key}, func(rows *sql.Rows) error {
			var change Change
			var saved int64
			if err := rows.Scan(&change.Version, &saved, &change.Revision); err != nil {
				return err
			}
			change.Time = time.UnixMicro(saved)
			changes = append(changes, change)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// Undo takes back the last change of a skill, a deletion included, and returns the scope's new
// version. That is a change too, so a second Undo takes back the first. It fails with
// [fs.ErrNotExist] for a skill with no history, and with [ErrPruned].
func (s *Scope) Undo(ctx context.Context, key string) (version int64, err error) {
	return s.change(ctx, "undo", key, func(e *edit) (revision, error) {
		if e.current.version == 0 {
			return revision{}, fs.ErrNotExist
		}
		return e.asOf(ctx, e.current.version-1)
	})
}

// Restore makes a skill what it was at a version of the scope, which deletes it if it was
// not there. It returns the scope's new version, and fails as [Scope.At] does.
func (s *Scope) Restore(ctx context.Context, key string, to int64) (version int64, err error) {
	return s.change(ctx, "restore", key, func(e *edit) (revision, error) { return e.asOf(ctx, to) })
}

// Prune removes the versions that had been replaced by a given time, and the files that
// only they had. The current version always stays.
func (s *Scope) Prune(ctx context.Context, before time.Time) error {
	err := s.locked(ctx, func(c conn, kept span) error {
		var oldest int64
		const newestByThen = `SELECT COALESCE(MAX(version), 0) FROM skills_revisions WHERE scope = $1 AND saved <= $2`
		if err := c.row(ctx, newestByThen, args{s.id, before.UnixMicro()}, &oldest); err != nil {
			return err
		}
		if oldest <= kept.oldest {
			return nil
		}
		if err := c.exec(ctx, `UPDATE skills_scopes SET oldest = $2 WHERE scope = $1`, s.id, oldest); err != nil {
			return err
		}
		const revisions = `DELETE FROM skills_revisions WHERE scope = $1 AND (replaced <= $2 OR (revision = '' AND version <= $2))`
		if err := c.exec(ctx, revisions, s.id, oldest); err != nil {
			return err
		}
		const files = `DELETE FROM skills_files WHERE scope = $1 AND revision NOT IN (SELECT revision FROM skills_revisions WHERE scope = $1)`
		return c.exec(ctx, files, s.id)
	})
	if err != nil {
		return fmt.Errorf("prune skills: %w", err)
	}
	return nil
}

// Prune is [Scope.Prune] for every scope, one at a time.
func (db *DB) Prune(ctx context.Context, before time.Time) error {
	var ids []string
	err := db.read(ctx, func(c conn) error {
		ids = nil
		return c.rows(ctx, `SELECT scope FROM skills_scopes WHERE oldest < version`, nil, func(rows *sql.Rows) error {
			var id string
			err := rows.Scan(&id)
			ids = append(ids, id)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("prune skills: %w", err)
	}
	for _, id := range ids {
		if err := db.Scope(id).Prune(ctx, before); err != nil {
			return err
		}
	}
	return nil
}
