package sqlsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/source"
)

// Saved is what [Scope.Put] did.
type Saved struct {
	Key     string `json:"key"`
	Version int64  `json:"version"` // of the scope, with the skill in it
	// Omitted is what the folder had and the database does not, such as .env.
	Omitted []skills.Omission `json:"omitted,omitempty"`
	// Diagnostics say what a registry has to repair to read the skill.
	Diagnostics []skills.Diagnostic `json:"diagnostics,omitempty"`
}

// Put stores a skill under key, in place of any that is there. It commits all of it or
// nothing. Putting the same files again makes no new version.
//
// folder has a SKILL.md, or one folder that does, as a zip often has. The files of
// [skills.Skill.FS] are stored, with their execute bits. Put fails for what [skills.Parse]
// refuses, for a file that cannot be reached, and past [MaxFiles] or [MaxBytes].
//
// A key is the name of the skill's folder, such as "pdf" or "office/pdf", of at most 256 bytes.
// "" stands for the skill's own name. A key that is no such path fails with [fs.ErrInvalid].
func (s *Scope) Put(ctx context.Context, key string, folder fs.FS) (Saved, error) {
	u, err := readUpload(ctx, folder)
	if err != nil {
		return Saved{}, fmt.Errorf("put skill: %w", err)
	}
	key = cmp.Or(key, u.name)
	if key == "" {
		return Saved{}, fmt.Errorf("put skill: its header has no name, so it needs a key: %w", fs.ErrInvalid)
	}
	next := u.revision()
	version, err := s.change(ctx, "put", key, func(e *edit) (revision, error) {
		return next, e.addFiles(ctx, next.digest, u.files)
	})
	if err != nil {
		return Saved{}, err
	}
	return Saved{Key: key, Version: version, Omitted: u.omitted, Diagnostics: u.diagnostics}, nil
}

// Delete removes a skill, and returns the scope's new version. Earlier versions keep
// the skill until they are pruned. It fails with [fs.ErrNotExist] if there is none.
func (s *Scope) Delete(ctx context.Context, key string) (version int64, err error) {
	return s.change(ctx, "delete", key, func(e *edit) (revision, error) {
		if e.current.digest == "" {
			return revision{}, fs.ErrNotExist
		}
		return revision{}, nil
	})
}

// checkKey refuses a key that a registry with the default limits would skip.
func checkKey(key string) error {
	const maxDepth = 8
	if err := checkText("the key", key, maxName); err != nil {
		return err
	}
	if key == "." || !source.ValidPath(key) || strings.Count(key, "/") >= maxDepth {
		return fmt.Errorf("the key, %q, must be a relative path of at most %d names: %w", key, maxDepth, fs.ErrInvalid)
	}
	return nil
}

// A revision is one state of a skill. With no digest, the skill is absent.
type revision struct {
	version       int64 // of the scope, when it came
	digest        string
	head, sidecar []byte
}

// An edit is a transaction that changes one skill, while it holds the scope's lock.
type edit struct {
	conn
	scope, key string
	kept       span
	current    revision
}

// locked runs a transaction that no other writer of the scope overlaps.
func (s *Scope) locked(ctx context.Context, statements func(conn, span) error) error {
	if s.invalid != nil {
		return s.invalid
	}
	const lock = `
		INSERT INTO skills_scopes VALUES ($1, 0, 0, 0)
		ON CONFLICT (scope) DO UPDATE SET version = skills_scopes.version
		RETURNING oldest, version`
	return s.db.write(ctx, func(c conn) error {
		var kept span
		if err := c.row(ctx, lock, args{s.id}, &kept.oldest, &kept.newest); err != nil {
			return err
		}
		return statements(c, kept)
	})
}

// change gives a skill the revision that choose returns, and returns the scope's version after that.
func (s *Scope) change(ctx context.Context, op, key string, choose func(*edit) (revision, error)) (version int64, err error) {
	if err := checkKey(key); err != nil {
		return 0, fmt.Errorf("%s skill: %w", op, err)
	}
	err = s.locked(ctx, func(c conn, kept span) error {
		e := &edit{conn: c, scope: s.id, key: key, kept: kept}
		current, err := e.asOf(ctx, kept.newest)
		if err != nil {
			return err
		}
		e.current = current
		next, err := choose(e)
		if err != nil {
			return err
		}
		version = kept.newest
		if next.digest == current.digest {
			return nil
		}
		version++
		return e.publish(ctx, next, version)
	})
	if err != nil {
		return 0, fmt.Errorf("%s skill %q: %w", op, key, err)
	}
	return version, nil
}

// asOf returns what the skill was at a version of the scope.
func (e *edit) asOf(ctx context.Context, version int64) (revision, error) {
	if err := e.kept.check(version); err != nil {
		return revision{}, err
	}
	const query = `
		SELECT version, revision, head, sidecar FROM skills_revisions
		WHERE scope = $1 AND skill = $2 AND version <= $3 AND replaced > $3`
	var r revision
	err := e.row(ctx, query, args{e.scope, e.key, version}, &r.version, &r.digest, &r.head, &r.sidecar)
	if errors.Is(err, errNoRow) {
		return revision{}, nil
	}
	return r, err
}

// addFiles stores the files of a revision, unless the scope has them.
func (e *edit) addFiles(ctx context.Context, digest string, files []file) error {
	var stored int
	const count = `SELECT COUNT(*) FROM skills_files WHERE scope = $1 AND revision = $2`
	if err := e.row(ctx, count, args{e.scope, digest}, &stored); err != nil {
		return err
	}
	if stored > 0 {
		return nil
	}
	const insert = `INSERT INTO skills_files VALUES ($1, $2, $3, $4, $5, $6)`
	for _, f := range files {
		if err := e.exec(ctx, insert, e.scope, digest, f.path, f.Executable, len(f.Data), f.Data); err != nil {
			return err
		}
	}
	return nil
}

// publish makes r the skill's live revision, as a new version of the scope.
//
// The poll asks for the scopes whose clock is past the last that it saw. A sequence
// would not do for that: a writer could draw 7, commit after the one that drew 8, and
// never be seen. The clock is a row, which stays locked until the commit, so its order
// is that of the commits. It is taken last, so that a large upload delays no other scope.
func (e *edit) publish(ctx context.Context, r revision, version int64) error {
	const replace = `UPDATE skills_revisions SET replaced = $3 WHERE scope = $1 AND skill = $2 AND replaced = $4`
	if err := e.exec(ctx, replace, e.scope, e.key, version, never); err != nil {
		return err
	}
	const insert = `INSERT INTO skills_revisions VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	if err := e.exec(ctx, insert, e.scope, e.key, version, never, time.Now().UnixMicro(), r.digest, r.head, r.sidecar); err != nil {
		return err
	}
	var clock int64
	if err := e.row(ctx, `UPDATE skills_state SET clock = clock + 1 RETURNING clock`, nil, &clock); err != nil {
		return err
	}
	return e.exec(ctx, `UPDATE skills_scopes SET version = $2, clock = $3 WHERE scope = $1`, e.scope, version, clock)
}
