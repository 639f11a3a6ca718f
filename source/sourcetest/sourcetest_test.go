package sourcetest_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"testing"
	"time"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
)

// altered is a Memory with some of its behaviour replaced.
type altered struct {
	source.Memory
	item    func(*source.Item)
	listing func(*source.Listing)
	since   func(string) string
	files   func(ctx context.Context, m *source.Memory, key string) (fs.FS, error)
	wait    func(context.Context) error
}

func (a *altered) List(ctx context.Context, since string) (source.Listing, error) {
	if a.since != nil {
		since = a.since(since)
	}
	if since == "unchanged" {
		return source.Listing{}, source.ErrUnchanged
	}
	listing, err := a.Memory.List(ctx, since)
	if err != nil {
		return listing, err
	}
	if a.item != nil {
		for i := range listing.Items {
			a.item(&listing.Items[i])
		}
	}
	if a.listing != nil {
		a.listing(&listing)
	}
	return listing, nil
}

func (a *altered) Files(ctx context.Context, key, revision string) (fs.FS, error) {
	if a.files != nil {
		return a.files(ctx, &a.Memory, key)
	}
	return a.Memory.Files(ctx, key, revision)
}

func (a *altered) Wait(ctx context.Context, since string) error {
	if a.wait != nil {
		return a.wait(ctx)
	}
	return a.Memory.Wait(ctx, since)
}

func writing(m *source.Memory) sourcetest.Options {
	return sourcetest.Options{
		Put: func(_ context.Context, key string, files map[string]source.File) error { return m.PutFiles(key, files) },
		Delete: func(_ context.Context, key string) error {
			m.Delete(key)
			return nil
		},
	}
}

func TestSoundSourcesPass(t *testing.T) {
	t.Run("memory, which is left as it was", func(t *testing.T) {
		var m source.Memory
		OK(t, sourcetest.TestSource(t.Context(), &m, writing(&m)))
		Equal(t, Must(m.List(t.Context(), "")).Items, nil)
	})
	t.Run("read-only", func(t *testing.T) {
		var m source.Memory
		OK(t, m.Put(source.Skill{Name: "tea", Description: "Brews tea."}))
		OK(t, sourcetest.TestSource(t.Context(), &m, sourcetest.Options{}))
	})
	t.Run("keys alone", func(t *testing.T) {
		a := &altered{
			item:    func(item *source.Item) { *item = source.Item{Key: item.Key} },
			listing: func(l *source.Listing) { l.Version = "" },
		}
		OK(t, sourcetest.TestSource(t.Context(), struct{ source.Source }{a}, writing(&a.Memory)))
	})
	t.Run("changes show late", func(t *testing.T) {
		var m source.Memory
		const delay = 5 * time.Millisecond
		OK(t, sourcetest.TestSource(t.Context(), &m, sourcetest.Options{
			PlainKeys: true,
			Put: func(_ context.Context, key string, files map[string]source.File) error {
				time.AfterFunc(delay, func() { _ = m.PutFiles(key, files) })
				return nil
			},
			Delete: func(_ context.Context, key string) error {
				time.AfterFunc(delay, func() { m.Delete(key) })
				return nil
			},
		}))
	})
}

func TestBrokenSourcesFail(t *testing.T) {
	failingWith := func(cause, instead error) *altered {
		return &altered{files: func(ctx context.Context, m *source.Memory, key string) (fs.FS, error) {
			files, err := m.Files(ctx, key, "")
			if errors.Is(err, cause) {
				return nil, instead
			}
			return files, err
		}}
	}
	for name, c := range map[string]struct {
		src  *altered
		want string
	}{
		"fixed revision": {&altered{item: func(i *source.Item) { i.Revision = "1" }}, "the Revision is still"},
		"fixed version":  {&altered{listing: func(l *source.Listing) { l.Version = "v" }}, "the Version is still"},
		"wrong head":     {&altered{item: func(i *source.Item) { i.Head = []byte(Skill("other")) }}, "its Head has the name"},
		"half a head":    {&altered{item: func(i *source.Item) { i.Head, _, _ = bytes.Cut(i.Head, []byte(".\n---\n")) }}, "its Head has the description"},
		"no sidecar":     {&altered{item: func(i *source.Item) { i.Sidecar = nil }}, "its Sidecar differs"},
		"absolute keys":  {&altered{item: func(i *source.Item) { i.Key = "/" + i.Key }}, "not a relative path"},
		"repeated keys":  {&altered{listing: func(l *source.Listing) { l.Items = append(l.Items, l.Items...) }}, "listed twice"},
		"always unchanged": {&altered{since: func(since string) string {
			if since == "" {
				return ""
			}
			return "unchanged"
		}}, "has not changed"},
		"absence as an outage":  {failingWith(fs.ErrNotExist, errors.New("no rows")), "any other error is an outage"},
		"a deadline as absence": {failingWith(context.Canceled, fs.ErrNotExist), "want context.Canceled"},
		"escaping keys": {&altered{files: func(ctx context.Context, m *source.Memory, key string) (fs.FS, error) {
			return m.Files(ctx, path.Clean(key), "")
		}}, "succeeds, want fs.ErrNotExist"},
		"deaf waiter": {&altered{wait: func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}}, "Wait, begun before the change"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts := writing(&c.src.Memory)
			opts.Patience = 200 * time.Millisecond
			err := sourcetest.TestSource(t.Context(), c.src, opts)
			if err == nil {
				t.Fatal("it passes")
			}
			Contains(t, err.Error(), c.want)
		})
	}
}

func TestAnEmptyReadOnlySourceProvesNothing(t *testing.T) {
	if sourcetest.TestSource(t.Context(), &source.Memory{}, sourcetest.Options{}) == nil {
		t.Error("it passes")
	}
}
