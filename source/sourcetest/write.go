package sourcetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/source"
)

type files = map[string]source.File

func sample(name, description string) files {
	return files{
		source.SkillFile:      {Data: fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\nSee references/a b.md.\n", name, description)},
		"references/a b.md":   {Data: []byte("Notes of " + name + ".\n")},
		"assets/deep/raw.bin": {Data: []byte{0, 0xff, '\r', '\n'}},
	}
}

// put stores a skill, and waits until the source serves it.
func (t *tester) put(ctx context.Context, key string, folder files) error {
	if !slices.Contains(t.keys, key) {
		t.keys = append(t.keys, key)
	}
	if err := t.Put(ctx, key, folder); err != nil {
		return fmt.Errorf("Put(%q): %w", key, err)
	}
	return t.eventually(ctx, func() error { return t.checkServed(ctx, key, folder) })
}

// checkServed checks that key is listed, and has exactly the files in want.
func (t *tester) checkServed(ctx context.Context, key string, want files) error {
	listing, err := t.list(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(listing.Items, func(item source.Item) bool { return item.Key == key })
	if i < 0 {
		return fmt.Errorf("%q was put, and is not listed", key)
	}
	folder, _, _, err := t.readSkill(ctx, listing.Items[i])
	if err != nil {
		return fmt.Errorf("%q: %w", key, err)
	}
	for name, file := range want {
		got, err := fs.ReadFile(folder, name)
		if err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
		if !bytes.Equal(got, file.Data) {
			return fmt.Errorf("%q: %s holds %q, want %q", key, name, got, file.Data)
		}
	}
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if _, wanted := want[name]; wanted || entry.IsDir() {
			return nil
		}
		return fmt.Errorf("%q has %s, which was not put", key, name)
	})
	if err != nil {
		return err
	}
	if err := t.checkItem(ctx, listing.Items[i]); err != nil {
		return fmt.Errorf("%q: %w", key, err)
	}
	return nil
}

// putAwkwardKeys puts keys that a query by prefix or pattern, or an unescaped URL, would mix up.
func (t *tester) putAwkwardKeys(ctx context.Context) error {
	keys := []string{"sourcetest-a", "sourcetest-ab", "sourcetest-a-b"}
	if !t.PlainKeys {
		keys = append(keys, "sourcetest_a", "sourcetest-group/a", "sourcetest 100% it's #1+é")
	}
	folders := make([]files, len(keys))
	for i, key := range keys {
		name := key
		if !t.PlainKeys {
			name = fmt.Sprint("sourcetest-", i)
		}
		folders[i] = sample(name, "Has an awkward key.")
		if err := t.put(ctx, key, folders[i]); err != nil {
			return err
		}
	}
	for i, key := range keys {
		if err := t.checkServed(ctx, key, folders[i]); err != nil {
			return fmt.Errorf("after the others were put: %w", err)
		}
	}
	return nil
}

const changingKey = "sourcetest-changing"

// checkChanges takes one skill through its life. The edit keeps its size, and follows at once.
func (t *tester) checkChanges(ctx context.Context) error {
	registry, err := t.load(ctx)
	if err != nil {
		return err
	}
	manual := sample(changingKey, "Take two.")
	manual[source.SidecarFile] = source.File{Data: []byte("policy:\n  allow_implicit_invocation: false\n")}
	steps := []step{
		{name: "adding a skill", files: sample(changingKey, "Take one."), description: "Take one."},
		{name: "editing SKILL.md", files: sample(changingKey, "Take two."), description: "Take two."},
		{name: "adding a sidecar", files: manual, description: "Take two.", manualOnly: true},
		{name: "removing a sidecar", files: sample(changingKey, "Take two."), description: "Take two."},
	}
	if t.Delete != nil {
		steps = append(steps, step{name: "deleting a skill"})
	}
	for _, s := range steps {
		if err := t.checkStep(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := t.eventually(ctx, func() error { return s.checkFollowed(ctx, registry) }); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// A step is one change, and what a registry should list after it.
type step struct {
	name        string
	files       files // nil deletes
	description string
	manualOnly  bool
}

func (t *tester) checkStep(ctx context.Context, s step) error {
	before, err := t.list(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wait := func() error { return nil }
	if waiter, ok := t.src.(source.Waiter); ok {
		wait = func() error { return waiter.Wait(ctx, before.Version) }
	}
	woken := t.start(wait)
	if before.Version == "" {
		// Without a version, Wait hears only of what happens once it is listening, and nothing says when that is.
		time.Sleep(min(t.Patience, 50*time.Millisecond))
	}

	if s.files == nil {
		err = t.delete(ctx, changingKey)
	} else {
		err = t.put(ctx, changingKey, s.files)
	}
	if err != nil {
		return err
	}
	if err := t.eventually(ctx, func() error { return t.checkMovedOn(ctx, before) }); err != nil {
		return err
	}
	if err := woken(); err != nil {
		return fmt.Errorf("Wait, begun before the change: %w", err)
	}
	if before.Version == "" {
		return nil // a later Wait cannot know what its caller has seen
	}
	if err := t.start(wait)(); err != nil {
		return fmt.Errorf("Wait, begun after the change: %w", err)
	}
	return nil
}

// checkMovedOn checks that the version, and the changing skill's revision, are no longer those of before.
func (t *tester) checkMovedOn(ctx context.Context, before source.Listing) error {
	after, err := t.src.List(ctx, before.Version)
	if err != nil {
		return fmt.Errorf("List since the version before the change: %w", err)
	}
	if after.Version != "" && after.Version == before.Version {
		return fmt.Errorf("the Version is still %q", after.Version)
	}
	revision := revisionsOf(after)[changingKey]
	if revision != "" && revision == revisionsOf(before)[changingKey] {
		return fmt.Errorf("the Revision is still %q", revision)
	}
	return nil
}

func (s step) checkFollowed(ctx context.Context, registry *skills.Registry) error {
	if _, err := registry.Reload(ctx); err != nil {
		return err
	}
	info, err := registry.Lookup(changingKey)
	if s.files == nil && errors.Is(err, skills.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Description != s.description || info.ManualOnly != s.manualOnly {
		return fmt.Errorf("a registry does not follow: it lists %+v", info)
	}
	return nil
}

// delete removes a skill, and waits until it is gone.
func (t *tester) delete(ctx context.Context, key string) error {
	t.keys = slices.DeleteFunc(t.keys, func(other string) bool { return other == key })
	if err := t.Delete(ctx, key); err != nil {
		return fmt.Errorf("Delete(%q): %w", key, err)
	}
	return t.eventually(ctx, func() error {
		listing, err := t.src.List(ctx, "")
		if err != nil {
			return err
		}
		if _, listed := revisionsOf(listing)[key]; listed {
			return fmt.Errorf("%q was deleted, and is still listed", key)
		}
		return nil
	})
}

func (t *tester) deleteAll(ctx context.Context) error {
	var faults []error
	for _, key := range slices.Clone(t.keys) {
		faults = append(faults, t.delete(ctx, key))
	}
	return errors.Join(faults...)
}
