package objectsource_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/objectsource"
	"github.com/skills/skills/source/sourcetest"
)

// A bucket is a store in memory, with pages of three keys.
type bucket struct {
	mu      sync.Mutex
	objects Files
	noETags bool
	opened  []string
}

func (b *bucket) list(_ context.Context, after string) (page []objectsource.Object, next string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		if key <= after {
			continue
		}
		if len(page) == 3 {
			return page, page[2].Key, nil
		}
		object := objectsource.Object{Key: key, Size: int64(len(b.objects[key]))}
		if !b.noETags {
			object.ETag = fmt.Sprintf("%x", sha256.Sum256([]byte(b.objects[key])))
		}
		page = append(page, object)
	}
	return page, "", nil
}

func (b *bucket) open(_ context.Context, key string) (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.opened = append(b.opened, key)
	data, ok := b.objects[key]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(data)), nil
}

// put replaces the objects below key.
func (b *bucket) put(_ context.Context, key string, files map[string]source.File) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.objects, func(name, _ string) bool { return strings.HasPrefix(name, key+"/") })
	for name, file := range files {
		b.objects[key+"/"+name] = string(file.Data)
	}
	return nil
}

func (b *bucket) load(t *testing.T) *skills.Registry {
	return Load(t, skills.From(objectsource.New(b.list, b.open)))
}

func TestContract(t *testing.T) {
	for name, noETags := range map[string]bool{"with ETags": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			b := &bucket{objects: Files{}, noETags: noETags}
			OK(t, sourcetest.TestSource(t.Context(), objectsource.New(b.list, b.open), sourcetest.Options{
				Put:    b.put,
				Delete: func(ctx context.Context, key string) error { return b.put(ctx, key, nil) },
			}))
		})
	}
}

func TestFindsWhatAFolderDoes(t *testing.T) {
	files := Files{
		"plain/SKILL.md":              Skill("plain"),
		"plain/inner/SKILL.md":        Skill("inner"),
		"plain-2/SKILL.md":            Skill("plain-2"),
		"office/text/lower/skill.md":  Skill("lower"),
		"office/README.md":            "No skill.",
		".trash/old/SKILL.md":         Skill("old"),
		"office/.draft/SKILL.md":      Skill("draft"),
		"node_modules/pkg/SKILL.md":   Skill("pkg"),
		"venv/SKILL.md":               Skill("venv"),
		"it's 100%_done %2F/SKILL.md": Skill("signs"),
	}
	want := []string{"lower", "plain", "plain-2", "signs", "venv"}
	check := func(t *testing.T) {
		registry := (&bucket{objects: files}).load(t)
		Equal(t, Names(registry.List()), want)
		Equal(t, Names(Load(t, skills.Dir(Tree(t, files))).List()), want)
		for _, name := range want {
			Equal(t, Must(registry.Open(name)).Name, name)
		}
	}
	t.Run("in folders", check)
	files["SKILL.md"] = Skill("all")
	want = append([]string{"all"}, want...)
	t.Run("beside one at the top", check)
}

func TestOddKeys(t *testing.T) {
	b := &bucket{objects: Files{
		"tea/": "", "tea/refs/": "", "tea/refs": "", "marker/SKILL.md/": "",
		"tea/SKILL.md":      Skill("tea"),
		"tea/refs/a.md":     "Right.",
		"tea/refs//a.md":    "Wrong.",
		"tea/x/../b.md":     "Wrong.",
		"x/../tea/SKILL.md": Skill("wrong"),
		"../up/SKILL.md":    Skill("wrong"),
		"./SKILL.md":        Skill("wrong"),
		"/SKILL.md":         Skill("wrong"),
		"a//b/SKILL.md":     Skill("wrong"),
		`a\b/SKILL.md`:      Skill("wrong"),
	}}
	registry := b.load(t)
	Equal(t, Names(registry.List()), []string{"tea"})
	Equal(t, strings.Count(fmt.Sprint(registry.Diagnostics()), "is not a relative path"), 8) // six skills, and two files of tea
	Equal(t, string(Must(registry.Read("tea", "refs/a.md")).Data), "Right.")
	Equal(t, b.opened, []string{"tea/SKILL.md", "tea/refs/a.md"})
	if _, err := registry.Read("tea", "b.md"); err == nil {
		t.Error("a key with ../ was cleaned")
	}
}

func TestEditsToOtherFiles(t *testing.T) {
	b := &bucket{objects: Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea"), "tea/a.md": "One.", "tea/gone.md": "Gone."}}
	registry := b.load(t)
	before := registry.Stamp()
	b.objects["tea/a.md"] = "Longer than listed."
	Equal(t, string(Must(registry.Read("tea", "a.md")).Data), "Longer than listed.")

	b.objects["tea/new.md"] = "New."
	delete(b.objects, "tea/gone.md")
	b.opened = nil
	Must(registry.Reload(t.Context()))
	Equal(t, b.opened, []string{"tea/SKILL.md"})
	if registry.Stamp() == before {
		t.Error("the stamp is the same, so a server would keep the old files")
	}
	Equal(t, string(Must(registry.Read("tea", "new.md")).Data), "New.")
	if _, err := registry.Read("tea", "gone.md"); err == nil {
		t.Error("a deleted file was read")
	}
}

func TestABadListingIsAnOutage(t *testing.T) {
	type objects = []objectsource.Object
	failing := func(at string, err error) objectsource.ListFunc {
		return func(_ context.Context, token string) (objects, string, error) {
			if token == at {
				return nil, "", err
			}
			return nil, "second", nil
		}
	}
	endless := func(page objects) objectsource.ListFunc {
		return func(_ context.Context, token string) (objects, string, error) {
			number, _ := strconv.Atoi(token)
			return page, strconv.Itoa(number + 1), nil
		}
	}
	cases := map[string]struct {
		list objectsource.ListFunc
		want string
	}{
		"broken off":    {failing("second", io.ErrUnexpectedEOF), "page 2: unexpected EOF"},
		"expired token": {failing("second", fs.ErrNotExist), "page 2: file does not exist"},
		"denied":        {failing("", fs.ErrPermission), "page 1: permission denied"},
		"a circle":      {failing("never", nil), "leads back"},
		"endless pages": {endless(nil), "over 10000 pages"},
		"endless keys":  {endless(make(objects, 250_000)), "over 1000000 keys"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b := &bucket{objects: Files{"tea/SKILL.md": Skill("tea")}}
			list := objectsource.ListFunc(b.list)
			src := objectsource.New(func(ctx context.Context, token string) (objects, string, error) { return list(ctx, token) }, b.open)
			registry := Load(t, skills.From(src))
			list = tc.list
			if _, err := registry.Reload(t.Context()); !errors.Is(err, skills.ErrUnavailable) {
				t.Errorf("Reload gave %v", err)
			}
			Contains(t, fmt.Sprint(registry.Diagnostics()), tc.want)
			Equal(t, Must(registry.Open("tea")).Name, "tea")
		})
	}
}

func TestASlowListingDoesNotReplaceALaterOne(t *testing.T) {
	b := &bucket{objects: Files{}}
	var src source.Source
	overtaken := false
	src = objectsource.New(func(ctx context.Context, token string) ([]objectsource.Object, string, error) {
		page, next, err := b.list(ctx, token)
		if !overtaken {
			overtaken = true
			b.objects["tea/SKILL.md"] = Skill("tea")
			Must(src.List(ctx, ""))
		}
		return page, next, err
	}, b.open)
	Must(src.List(t.Context(), ""))
	_, err := src.Files(t.Context(), "tea", "")
	OK(t, err)
}

func TestWhatIsLeftOutIsReported(t *testing.T) {
	b := &bucket{objects: Files{
		"a/SKILL.md": Skill("a"), "a/SKILL.md.txt": "A copy", "a/inner/SKILL.md.txt": "A sample", "a/marker/": "",
		".trash/b/SKILL.md.txt": Skill("b"), "node_modules/b/SKILL.md.txt": Skill("b"),
	}}
	registry := b.load(t)
	Equal(t, registry.Diagnostics(), nil)

	b.objects["b/SKILL.md.txt"] = Skill("b")
	b.objects[`a/refs\x.md`] = "X"
	Must(registry.Reload(t.Context()))
	Equal(t, len(registry.Diagnostics()), 2)
	Contains(t, fmt.Sprint(registry.Diagnostics()), "b/SKILL.md.txt", "has added .txt", "x.md", "not a relative path")
}
