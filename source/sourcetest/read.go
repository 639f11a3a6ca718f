package sourcetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/source"
)

// list returns a whole listing, which has at least one item.
func (t *tester) list(ctx context.Context) (source.Listing, error) {
	listing, err := t.src.List(ctx, "")
	if err != nil {
		return listing, fmt.Errorf("List with no version: %w", err)
	}
	if len(listing.Items) == 0 {
		return listing, errors.New("the source lists no skill")
	}
	return listing, nil
}

func revisionsOf(listing source.Listing) map[string]string {
	revisions := map[string]string{}
	for _, item := range listing.Items {
		revisions[item.Key] = item.Revision
	}
	return revisions
}

func (t *tester) checkListing(ctx context.Context) error {
	first, err := t.list(ctx)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, item := range first.Items {
		if !source.ValidPath(item.Key) {
			return fmt.Errorf("key %q is not a relative path with slashes", item.Key)
		}
		if seen[item.Key] {
			return fmt.Errorf("key %q is listed twice", item.Key)
		}
		seen[item.Key] = true
	}
	for _, since := range []string{"", first.Version, "sourcetest-unknown"} {
		again, err := t.src.List(ctx, since)
		stands := since != "" && since == first.Version
		if stands && errors.Is(err, source.ErrUnchanged) {
			continue
		}
		if err != nil {
			return fmt.Errorf("List since %q, at version %q: %w", since, first.Version, err)
		}
		if !maps.Equal(revisionsOf(first), revisionsOf(again)) {
			return fmt.Errorf("List since %q gives other keys or revisions, though nothing changed", since)
		}
	}
	return nil
}

func (t *tester) checkFiles(ctx context.Context) error {
	listing, err := t.list(ctx)
	if err != nil {
		return err
	}
	for _, item := range listing.Items {
		if err := t.checkItem(ctx, item); err != nil {
			return fmt.Errorf("%q: %w", item.Key, err)
		}
	}
	return nil
}

func (t *tester) checkItem(ctx context.Context, item source.Item) error {
	folder, name, markdown, err := t.readSkill(ctx, item)
	if err != nil {
		return err
	}
	if err := fstest.TestFS(folder, name); err != nil {
		return err
	}
	if err := t.checkHead(item, markdown); err != nil {
		return err
	}
	mayOmitSidecar := len(item.Head) == 0 || t.isRemote() // a site's index has no place for one
	if len(item.Sidecar) == 0 && mayOmitSidecar {
		return nil
	}
	sidecar, err := fs.ReadFile(folder, source.SidecarFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("want its sidecar or fs.ErrNotExist: %w", err)
	}
	if !bytes.Equal(sidecar, item.Sidecar) {
		return fmt.Errorf("its Sidecar differs from its %s", source.SidecarFile)
	}
	return nil
}

func (t *tester) isRemote() bool {
	_, ok := t.src.(source.Remote)
	return ok
}

// checkHead checks that an item's head describes the skill as its SKILL.md does.
func (t *tester) checkHead(item source.Item, markdown []byte) error {
	if len(item.Head) == 0 {
		return nil
	}
	head := text.Borrow(item.Head)
	if _, isEnough := header.ParseStart(head); !isEnough && !item.HeadComplete {
		return nil // a registry reads the file in its place
	}
	got := header.Parse(head)
	want := header.Parse(text.Borrow(markdown))
	gotName := cmp.Or(got.Name, path.Base(item.Key))
	wantName := cmp.Or(want.Name, path.Base(item.Key))
	if gotName != wantName {
		return fmt.Errorf("its Head has the name %q, and its %s has %q", gotName, source.SkillFile, wantName)
	}
	if got.Description != want.Description && !t.isRemote() {
		return fmt.Errorf("its Head has the description %q, and its %s has %q", got.Description, source.SkillFile, want.Description)
	}
	return nil
}

// readSkill returns an item's folder, and the name and bytes of its SKILL.md, which may be in any letter case.
func (t *tester) readSkill(ctx context.Context, item source.Item) (folder fs.FS, name string, markdown []byte, err error) {
	folder, err = t.src.Files(ctx, item.Key, item.Revision)
	if err != nil {
		return nil, "", nil, fmt.Errorf("Files: %w", err)
	}
	if folder == nil {
		return nil, "", nil, errors.New("Files gives neither a folder nor an error")
	}
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, "", nil, err
	}
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), source.SkillFile) })
	if i < 0 {
		return nil, "", nil, fmt.Errorf("its folder has no %s", source.SkillFile)
	}
	name = entries[i].Name()
	markdown, err = fs.ReadFile(folder, name)
	return folder, name, markdown, err
}

// checkAbsent checks that key has no skill. A source that fetches lazily may say so only at the first read.
func (t *tester) checkAbsent(ctx context.Context, key string) error {
	folder, err := t.src.Files(ctx, key, "")
	if err == nil && folder != nil {
		_, err = fs.ReadFile(folder, source.SkillFile)
	}
	if err == nil {
		return fmt.Errorf("Files(%q) succeeds, want fs.ErrNotExist", key)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Files(%q): want fs.ErrNotExist, since any other error is an outage: %w", key, err)
	}
	return nil
}

func (t *tester) checkUnknownKeys(ctx context.Context) error {
	listing, err := t.list(ctx)
	if err != nil {
		return err
	}
	known := listing.Items[0].Key
	for _, key := range []string{"sourcetest-unknown", known + "-unknown", "..", "../" + known, "sourcetest-unknown/../" + known, "/" + known} {
		if err := t.checkAbsent(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// checkContexts lets a source that has its answer at hand give it. One that fails must say why.
func (t *tester) checkContexts(ctx context.Context) error {
	listing, err := t.list(ctx)
	if err != nil {
		return err
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	calls := map[string]func() error{
		"List": func() error {
			_, err := t.src.List(ended, "")
			return err
		},
		"Files": func() error {
			_, _, _, err := t.readSkill(ended, listing.Items[0])
			return err
		},
	}
	for name, call := range calls {
		if err := t.start(call)(); err != nil && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("%s with an ended context: want context.Canceled: %w", name, err)
		}
	}
	waiter, ok := t.src.(source.Waiter)
	if !ok {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	err = t.start(func() error { return waiter.Wait(brief, listing.Version) })()
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("Wait past its deadline: want context.DeadlineExceeded: %w", err)
	}
	return nil
}

func (t *tester) load(ctx context.Context) (*skills.Registry, error) {
	return skills.New(ctx, skills.Options{Roots: []skills.Root{skills.From(t.src)}})
}

func (t *tester) checkRegistry(ctx context.Context) error {
	registry, err := t.load(ctx)
	if err != nil {
		return err
	}
	if len(registry.List()) == 0 {
		return fmt.Errorf("no skill loads: %v", registry.Diagnostics())
	}
	for _, info := range registry.List() {
		if _, err := registry.OpenAsUserContext(ctx, info.ID); err != nil {
			return err
		}
	}
	change, err := registry.Reload(ctx)
	if err != nil {
		return err
	}
	if !change.Empty() {
		return fmt.Errorf("a reload finds a change, though there was none: %+v", change)
	}
	return nil
}

// checkConcurrentUse reads one skill from several goroutines, while another is put if that is possible.
func (t *tester) checkConcurrentUse(ctx context.Context) error {
	const readers = 8
	listing, err := t.list(ctx)
	if err != nil {
		return err
	}
	item := listing.Items[0]
	_, _, want, err := t.readSkill(ctx, item)
	if err != nil {
		return err
	}
	read := func() error {
		if _, err := t.list(ctx); err != nil {
			return err
		}
		_, _, got, err := t.readSkill(ctx, item)
		if err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return fmt.Errorf("readers of %q get different bytes", item.Key)
		}
		return nil
	}
	faults := make([]error, readers+1)
	var wg sync.WaitGroup
	for i := range readers {
		wg.Go(func() { faults[i] = read() })
	}
	if t.Put != nil {
		const key = "sourcetest-concurrent"
		faults[readers] = t.put(ctx, key, sample(key, "Put while others read."))
	}
	wg.Wait()
	return errors.Join(faults...)
}
