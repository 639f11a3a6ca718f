package skills_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func labelledRoot(store *flakyStore, label string) skills.Root { return skills.FS(store).As("", label) }

func TestLayerOverridesUnderAnyName(t *testing.T) {
	first := newFlakyStore(Files{"old-folder/SKILL.md": Skill("ship") + "Walrus.", "old-folder/plan.md": "Plan.", "kite/SKILL.md": Skill("kite")})
	shared := Load(t, labelledRoot(first, "first"), labelledRoot(newFlakyStore(at(nil, "ship")), "second"))
	tenant := Must(shared.Layer(t.Context(), labelledRoot(newFlakyStore(at(nil, "ship")), "own")))

	Equal(t, Names(tenant.List()), []string{"kite", "ship"})
	Equal(t, Must(tenant.Open("SHIP")).Root, "own")
	for _, name := range []string{"first:ship", "second:ship", "old-folder"} {
		wantCause(t, name, errorOf(tenant.Open(name)), skills.ErrNotFound)
	}
	wantCause(t, "its file", errorOf(tenant.Read("kite", "../old-folder/plan.md")), skills.ErrOutside)
	Equal(t, found(tenant.Search("walrus", 5)), nil)
	Equal(t, codes(tenant.Diagnostics()), "")

	Equal(t, Must(shared.Open("ship")).Root, "first")
	Equal(t, found(shared.Search("walrus", 5)), []string{"ship"})
}

func TestLayerAndFilters(t *testing.T) {
	shared := Load(t, skills.FS(newFlakyStore(at(nil, "a", "b"))))
	onlyA := func(info skills.Info) bool { return info.Name == "a" }
	tenant := Must(shared.Filter(onlyA).Layer(t.Context(), skills.FS(newFlakyStore(at(nil, "own")))))
	Equal(t, Names(tenant.List()), []string{"a", "own"})
	Equal(t, Names(tenant.Filter(onlyA).List()), []string{"a"})
}

func TestPrerequisitesResolveAcrossLayers(t *testing.T) {
	needing := func(name, other string) skills.Root {
		return skills.FS(newFlakyStore(Files{name + "/SKILL.md": Skill(name, "requires: ["+other+"]")}))
	}
	shared := Load(t, needing("base", "own"))
	tenant := Must(shared.Layer(t.Context(), needing("own", "base")))
	Equal(t, Must(tenant.Open("own")).Requires.Skills, []string{"base"})
	Equal(t, Must(tenant.Open("base")).Requires.Skills, []string{"own"})
	Equal(t, Must(shared.Open("base")).Requires.Skills, nil)
}

func TestLayerScansOnlyItsOwnRootsAndHearsOfBoth(t *testing.T) {
	overBothStores(t, func(t *testing.T, root rootOfStore) {
		below := newFlakyStore(at(nil, "a"))
		own := newFlakyStore(nil)
		opts := skills.Options{Roots: []skills.Root{root(below)}, PollInterval: time.Second}
		shared := Must(skills.New(t.Context(), opts))
		shared.Search("body", 1)
		var w *watched
		calls := below.callsOf(func() {
			w = startWatch(Must(shared.Layer(t.Context(), root(own))), opts)
			synctest.Wait()
			own.put("mine/SKILL.md", Skill("mine"))
			time.Sleep(2 * time.Second)
			Must(w.Reload(t.Context()))
			Equal(t, len(w.Search("body", 5)), 2)
		})
		defer w.stop()
		Equal(t, calls, nil)
		Equal(t, w.take(), []string{"+mine"})

		below.put("b/SKILL.md", Skill("b"))
		below.put("mine/SKILL.md", Skill("mine")) // overridden, so no news
		Must(shared.Reload(t.Context()))
		synctest.Wait()
		Equal(t, w.take(), []string{"+b"})
		Contains(t, w.IndexPrompt(), "- b:")

		own.put("mine/SKILL.md", "")
		time.Sleep(2 * time.Second)
		Equal(t, w.take(), []string{"~mine"})
	})
}

func TestNoReloadChangesASnapshot(t *testing.T) {
	below := newFlakyStore(at(nil, "a"))
	own := newFlakyStore(at(nil, "b"))
	shared := Load(t, skills.FS(below))
	tenant := Must(shared.Layer(t.Context(), skills.From(own)))
	snapshot := tenant.Snapshot()
	index := tenant.IndexPrompt()
	version := tenant.Version()

	below.put("c/SKILL.md", Skill("c"))
	own.put("d/SKILL.md", Skill("d"))
	Equal(t, summary(Must(snapshot.Reload(t.Context()))), "[] [] []")
	Equal(t, Names(tenant.List()), []string{"a", "b"})
	Must(shared.Reload(t.Context()))
	Must(tenant.Reload(t.Context()))
	Contains(t, tenant.IndexPrompt(), "- c:", "- d:")

	Equal(t, snapshot.IndexPrompt(), index)
	Equal(t, snapshot.Version(), version)
	Equal(t, len(snapshot.Search("body", 5)), 2)
	Equal(t, Names(snapshot.Filter(nil).List()), []string{"a", "b"})
	Equal(t, Names(Must(snapshot.Layer(t.Context())).List()), []string{"a", "b"})
	wantCause(t, "Open", errorOf(snapshot.Open("c")), skills.ErrNotFound)
}

// A changingRoot is a root of the property test. One on disk has no store.
type changingRoot struct {
	skills.Root
	store *flakyStore
	put   func(name, content string)
}

func newChangingRoot(t *testing.T, kind int, label string) changingRoot {
	store := newFlakyStore(nil)
	switch kind {
	case 0:
		return changingRoot{skills.FS(store).As("", label), store, store.put}
	case 1:
		return changingRoot{skills.From(store).As("", label), store, store.put}
	}
	dir := Tree(t, nil)
	return changingRoot{Root: skills.Dir(dir).As("", label), put: func(name, content string) {
		Write(t, dir, Files{name: content})
		if content == "" {
			OK(t, os.Remove(filepath.Join(dir, name)))
		}
	}}
}

var (
	randomNames   = []string{"ant", "bee", "cat", "dog", "eel", "fox", "gnu"}
	randomFolders = []string{"f1", "f2", "f3", "group/f4", "group/f5"}
	randomTopics  = []string{"rain", "wind", "snow", "hail", "mist"}
)

func (r changingRoot) changeAtRandom(random *rand.Rand) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	file := pick(randomFolders...) + "/SKILL.md"
	switch roll := random.IntN(10); {
	case roll < 2:
		r.put(file, "")
	case roll < 7 || r.store == nil:
		header := pick("when_to_use: "+pick(randomTopics...), "license: MIT", manual)
		r.put(file, Skill(pick(randomNames...), header)+strings.Repeat(pick(randomTopics...)+" ", random.IntN(9)))
	case roll < 9:
		r.store.fail(nil)
	default:
		r.store.fail(errRefused)
	}
}

// TestLayersEqualOneRegistry stacks three levels of two roots, with a filter under
// each layer, beside one registry of all six whose filter has the same effect.
func TestLayersEqualOneRegistry(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 13))
			var changing []changingRoot
			var roots []skills.Root
			for _, label := range []string{"top1", "top2", "mid1", "mid2", "base1", "base2"} {
				root := newChangingRoot(t, random.IntN(3), label)
				changing = append(changing, root)
				roots = append(roots, root.Root)
			}
			var hiddenInBase, hiddenBelowTop string
			keepInBase := func(info skills.Info) bool { return info.Name != hiddenInBase }
			keepBelowTop := func(info skills.Info) bool { return info.Name != hiddenBelowTop }
			keepInOne := func(info skills.Info) bool {
				if strings.HasPrefix(info.Root, "base") && !keepInBase(info) {
					return false
				}
				return strings.HasPrefix(info.Root, "top") || keepBelowTop(info)
			}
			base := Load(t, roots[4:]...)
			mid := Must(base.Filter(keepInBase).Layer(t.Context(), roots[2:4]...))
			top := Must(mid.Filter(keepBelowTop).Layer(t.Context(), roots[:2]...))
			one := Load(t, roots...).Filter(keepInOne)

			for step := range 80 {
				changing[random.IntN(len(changing))].changeAtRandom(random)
				hiddenInBase = randomNames[random.IntN(len(randomNames))]
				hiddenBelowTop = randomNames[random.IntN(len(randomNames))]
				layeredErr := errors.Join(errorOf(base.Reload(t.Context())), errorOf(mid.Reload(t.Context())), errorOf(top.Reload(t.Context())))
				oneErr := errorOf(one.Reload(t.Context()))
				Equal(t, errors.Is(layeredErr, skills.ErrUnavailable), oneErr != nil)
				wantSameAnswers(t, top, one)
				if oneErr == nil {
					wantSameAnswers(t, top, Load(t, roots...).Filter(keepInOne))
				}
				if t.Failed() {
					t.Fatalf("at step %d", step)
				}
			}
		})
	}
}

func wantSameAnswers(t *testing.T, layered, one *skills.Registry) {
	t.Helper()
	Equal(t, layered.List(), one.List())
	Equal(t, layered.IndexPrompt(), one.IndexPrompt())
	Equal(t, layered.Index(skills.IndexOptions{Budget: 60}), one.Index(skills.IndexOptions{Budget: 60}))
	Equal(t, layered.Version(), one.Version())
	for _, name := range slices.Concat(randomNames, []string{"ANT", "Bee"}) {
		got, gotErr := layered.Lookup(name)
		want, wantErr := one.Lookup(name)
		Equal(t, got, want)
		Equal(t, fmt.Sprint(gotErr), fmt.Sprint(wantErr))
	}
	for _, topic := range randomTopics {
		query := topic + " for a dog"
		Equal(t, layered.Search(query, 1), one.Search(query, 1))
	}
}

func TestLayerReportsOnlyWhatItsOwnReloadChanged(t *testing.T) {
	shared, sharedDir := Registry(t, at(nil, "kite"))
	own := NewFlaky(at(nil, "yoyo"))
	tenant := Must(shared.Layer(t.Context(), skills.FS(own)))

	Write(t, sharedDir, at(nil, "boat"))
	reloadShared := sync.OnceValue(func() error { return errorOf(shared.Reload(t.Context())) })
	own.Before(func(string) error { return reloadShared() })

	Equal(t, summary(Must(tenant.Reload(t.Context()))), "[] [] []")
	Equal(t, Names(tenant.List()), []string{"boat", "kite", "yoyo"})
}

func TestLayerOverridesTheSameFolderUnderAnotherName(t *testing.T) {
	dir := Tree(t, at(Files{kitManifest: `{"name": "kit"}`, "own/.keep": ""}, "skills/kite"))
	shared := Load(t, skills.Plugin(dir))
	tenant := Must(shared.Layer(t.Context(), skills.Dir(dir+"/own")))
	Equal(t, Names(tenant.List()), []string{"kit:kite"})

	Write(t, dir, Files{"own/kite": "-> ../skills/kite"})
	Equal(t, summary(Must(tenant.Reload(t.Context()))), "[kite] [] [kit:kite]")
	Equal(t, Names(tenant.List()), []string{"kite"})
}
