package store

import (
	"context"
	"fmt"

	"github.com/skills/skills"
)

// Remove takes a skill out of the folder and the lock file. [Store.Rollback]
// brings it back. Without force it fails with [ErrConflict] for one that the
// store did not write, or that was edited since. It fetches the skill's source
// if nothing else can tell, as for a copy that the skills CLI made.
func (s *Store) Remove(ctx context.Context, name string, force bool) error {
	name, err := s.nameFor(name)
	if err != nil {
		return wrap("remove", name, err)
	}
	var cleared string
	if !force {
		if cleared, err = s.checkUnedited(ctx, name); err != nil {
			return wrap("remove", name, err)
		}
	}
	return wrap("remove", name, s.writing(ctx, func() error {
		now, err := s.look(name)
		switch {
		case err != nil:
			return err
		case now.files == nil && now.lock == nil:
			return fmt.Errorf("%w in %s", skills.ErrNotFound, s.dir)
		case !force && !now.untouched() && now.digest != cleared:
			return ErrConflict
		}
		v := Version{Origin: OriginPerson, ApprovedBy: s.opts.User, Reason: "removed"}
		_, err = s.commit(now, folder{}, journal{Version: v})
		return err
	}))
}

// checkUnedited returns the digest of an installed folder that has no edits, or else why
// it cannot be taken for that. It may fetch, so it runs before the store is locked.
// A folder that was not installed gives "".
func (s *Store) checkUnedited(ctx context.Context, name string) (digest string, err error) {
	r, err := s.newRun(ctx, "remove", InstallOptions{})
	if err != nil {
		return "", err
	}
	defer r.close()
	now, err := r.lookWith(r.lock, name)
	if err != nil || now.lock == nil {
		return "", err
	}
	if now.untouched() {
		return now.digest, nil
	}
	if edits := now.edits(folder{}, nil); !edits.Unknown {
		return "", edits.conflict()
	}
	source := r.refetch(ctx, name, asLocked, &Report{})
	if source.err != nil {
		return "", fmt.Errorf("%w: it differs from the lock file's hash, as even an untouched copy by the skills CLI may, "+
			"and its source cannot be read to tell: %s", ErrConflict, source.err.Error())
	}
	edits := now.edits(source.folder, nil)
	switch {
	case edits.Unknown:
		return "", fmt.Errorf("%w: its source has changed too, so an edit cannot be ruled out: it %s", ErrConflict, edits.Edits)
	case edits.Edited():
		return "", edits.conflict()
	}
	return now.digest, nil
}
