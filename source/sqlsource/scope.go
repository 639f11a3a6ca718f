package sqlsource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/source"
)

// ErrPruned is a version that [Scope.Prune] has removed.
var ErrPruned = errors.New("that version has been pruned")

const (
	never  = int64(math.MaxInt64) // when a live revision is replaced
	latest = never - 1            // a version at which just the live revisions stand
)

// A Scope is one tenant's skills. It is a [source.Source] and a [source.Waiter].
// Its version starts at 0, when it is empty, and each change adds 1.
type Scope struct {
	db      *DB
	id      string
	invalid error // why id is refused
}

// Scope returns the skills of one tenant, without any I/O. An ID is 1 to 256 bytes of
// UTF-8 with no NUL, and is compared exactly. For any other, each call fails with [fs.ErrInvalid].
func (db *DB) Scope(id string) *Scope {
	return &Scope{db: db, id: id, invalid: checkText("the scope's ID", id, maxName)}
}

const maxName = 256

// checkText refuses what some database would not store or index as it is.
func checkText(what, text string, limit int) error {
	switch {
	case text == "" || len(text) > limit:
		return fmt.Errorf("%s must have 1 to %d bytes: %w", what, limit, fs.ErrInvalid)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fmt.Errorf("%s, %q, must be UTF-8 with no NUL: %w", what, text, fs.ErrInvalid)
	}
	return nil
}

func (s *Scope) read(ctx context.Context, queries func(conn) error) error {
	if s.invalid != nil {
		return s.invalid
	}
	return s.db.read(ctx, queries)
}

// A span is the versions of a scope that can be read.
type span struct{ oldest, newest int64 }

func (s span) check(version int64) error {
	if version < 0 || version > s.newest {
		return fmt.Errorf("there is no version %d: %w", version, fs.ErrInvalid)
	}
	if version < s.oldest {
		return fmt.Errorf("version %d: %w", version, ErrPruned)
	}
	return nil
}

func (s *Scope) span(ctx context.Context) (kept span, err error) {
	err = s.read(ctx, func(c conn) error {
		return c.row(ctx, `SELECT oldest, version FROM skills_scopes WHERE scope = $1`, args{s.id}, &kept.oldest, &kept.newest)
	})
	if errors.Is(err, errNoRow) {
		return span{}, nil // nothing was ever put
	}
	return kept, err
}

// List implements [source.Source], with one query. Its items have heads and sidecars.
func (s *Scope) List(ctx context.Context, since string) (source.Listing, error) {
	items, kept, err := s.list(ctx, latest, parseVersion(since))
	if err != nil {
		return source.Listing{}, err
	}
	return listing(items, kept.newest, since)
}

func listing(items []source.Item, version int64, since string) (source.Listing, error) {
	if version == parseVersion(since) {
		return source.Listing{}, source.ErrUnchanged
	}
	return source.Listing{Version: strconv.FormatInt(version, 10), Items: items}, nil
}

const noVersion = -1

func parseVersion(text string) int64 {
	version, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return noVersion
	}
	return version
}

// list returns the skills as of a version, or none if the scope is still at unless.
// It is one statement, so the skills and the span agree whatever is written meanwhile.
func (s *Scope) list(ctx context.Context, version, unless int64) (items []source.Item, kept span, err error) {
	// The CASE makes the join look for NULL, so that an idle reload visits no skill.
	const query = `
		SELECT s.oldest, s.version, COALESCE(r.skill, ''), COALESCE(r.revision, ''), r.head, r.sidecar
		FROM skills_scopes s LEFT JOIN skills_revisions r
			ON r.scope = CASE WHEN s.version <> $3 THEN s.scope END AND r.version <= $2 AND r.replaced > $2
		WHERE s.scope = $1`
	err = s.read(ctx, func(c conn) error {
		items = nil
		return c.rows(ctx, query, args{s.id, version, unless}, func(rows *sql.Rows) error {
			item := source.Item{HeadComplete: true}
			if err := rows.Scan(&kept.oldest, &kept.newest, &item.Key, &item.Revision, &item.Head, &item.Sidecar); err != nil {
				return err
			}
			if item.Revision != "" {
				items = append(items, item)
			}
			return nil
		})
	})
	return items, kept, err
}

// Files implements [source.Source]. One query brings the names of the files, SKILL.md and
// the sidecar. Any other file is fetched when it is opened, from the same revision.
//
// If the revision is "" or has been pruned, it returns the skill as it is now, so that
// a registry which has yet to reload does not lose it.
func (s *Scope) Files(ctx context.Context, key, revision string) (fs.FS, error) {
	return s.files(ctx, key, revision, latest)
}

// files returns a skill at a revision if that is kept, and otherwise as of a version.
func (s *Scope) files(ctx context.Context, key, revision string, version int64) (fs.FS, error) {
	absent := &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	if checkKey(key) != nil {
		return nil, absent
	}
	const query = `
		SELECT revision, path, executable, size, CASE WHEN path IN ($5, $6) THEN data END
		FROM skills_files
		WHERE scope = $1 AND revision = COALESCE(
			(SELECT revision FROM skills_revisions WHERE scope = $1 AND skill = $2 AND revision = NULLIF($3, '') LIMIT 1),
			(SELECT revision FROM skills_revisions WHERE scope = $1 AND skill = $2 AND version <= $4 AND replaced > $4))`
	values := args{s.id, key, revision, version, source.SkillFile, source.SidecarFile}

	var folder *treefs.FS
	err := s.read(ctx, func(c conn) error {
		folder = treefs.New()
		return c.rows(ctx, query, values, func(rows *sql.Rows) error {
			var revision string
			var size int64
			var f file
			if err := rows.Scan(&revision, &f.path, &f.Executable, &size, &f.Data); err != nil {
				return err
			}
			if int64(len(f.Data)) == size {
				return folder.AddData(f.path, f.Data, f.Executable)
			}
			return folder.Add(f.path, size, f.Executable, func() ([]byte, error) { return s.fetch(ctx, revision, f.path) })
		})
	})
	if err != nil {
		return nil, err
	}
	if folder.Len() == 0 {
		return nil, absent
	}
	return folder, nil
}

func (s *Scope) fetch(ctx context.Context, revision, path string) (data []byte, err error) {
	const query = `SELECT data FROM skills_files WHERE scope = $1 AND revision = $2 AND path = $3`
	err = s.read(ctx, func(c conn) error { return c.row(ctx, query, args{s.id, revision, path}, &data) })
	if errors.Is(err, errNoRow) {
		return nil, ErrPruned
	}
	return data, err
}
