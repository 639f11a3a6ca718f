package skills_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
)

// fixedSource lists the items that a test gives it, and serves each from its folder in a tree.
type fixedSource struct {
	tree     fstest.MapFS
	items    []source.Item
	problems []source.Problem
}

// sourceOf returns a source with an item for each SKILL.md in files.
func sourceOf(files Files, withHeads bool) *fixedSource {
	s := &fixedSource{tree: fstest.MapFS{}}
	for name, content := range files {
		s.tree[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			s.tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		if !strings.EqualFold(path.Base(name), source.SkillFile) {
			continue
		}
		item := source.Item{Key: path.Dir(name), Revision: "1"}
		if withHeads {
			item.Head = header.Head([]byte(files[path.Join(item.Key, source.SkillFile)]))
			item.HeadComplete = true
			item.Sidecar = []byte(files[path.Join(item.Key, source.SidecarFile)])
		}
		s.items = append(s.items, item)
	}
	return s
}

func (s *fixedSource) List(context.Context, string) (source.Listing, error) {
	return source.Listing{Items: s.items, Problems: s.problems}, nil
}

func (s *fixedSource) Files(_ context.Context, key, _ string) (fs.FS, error) {
	return fs.Sub(s.tree, key)
}

// countedSource counts the calls that reach a source. It hides the source's Wait.
type countedSource struct {
	source.Source
	lists, files atomic.Int64
	trace        atomic.Value // what the last call of Files had in its context
}

type sourceTraceKey struct{}

func (c *countedSource) List(ctx context.Context, since string) (source.Listing, error) {
	c.lists.Add(1)
	return c.Source.List(ctx, since)
}

func (c *countedSource) Files(ctx context.Context, key, revision string) (fs.FS, error) {
	c.files.Add(1)
	trace, _ := ctx.Value(sourceTraceKey{}).(string)
	c.trace.Store(trace)
	return c.Source.Files(ctx, key, revision)
}

type sourceCalls struct{ List, Files int64 }

// take returns the calls since it was last asked.
func (c *countedSource) take() sourceCalls {
	return sourceCalls{List: c.lists.Swap(0), Files: c.files.Swap(0)}
}

func sortedCodes(r *skills.Registry) (all []string) {
	for _, d := range r.Diagnostics() {
		all = append(all, d.Code)
	}
	slices.Sort(all)
	return all
}

// A sourceRule is some files, and what a registry makes of them wherever they are kept.
type sourceRule struct {
	files   Files
	limits  skills.Limits
	names   []string
	manual  []string
	codes   []string
	served  map[string]string // by a path from skill "a"
	refused map[string]error
}

func (rule sourceRule) check(t *testing.T, root skills.Root) {
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{root}, Limits: rule.limits}))
	Equal(t, Names(r.List()), rule.names)
	Equal(t, sortedCodes(r), rule.codes)
	for _, info := range r.List() {
		manual := slices.Contains(rule.manual, info.Name)
		Equal(t, info.ManualOnly, manual)
		if _, err := r.Open(info.Name); errors.Is(err, skills.ErrManualOnly) != manual {
			t.Errorf("Open(%q): %v", info.Name, err)
		}
		skill, err := r.OpenAsUser(info.Name)
		OK(t, err)
		Equal(t, skill.Info, info)
	}
	for ref, want := range rule.served {
		file, err := r.Read("a", ref)
		OK(t, err)
		Equal(t, string(file.Data), want)
	}
	for ref, want := range rule.refused {
		if _, err := r.Read("a", ref); !errors.Is(err, want) {
			t.Errorf("Read(%q): got %v, want %v", ref, err, want)
		}
	}
}

const manualSidecar = "policy:\n  allow_implicit_invocation: false\n"

func TestRulesHoldOverASource(t *testing.T) {
	for name, rule := range map[string]sourceRule{
		"header repair": {
			files: Files{
				"a/SKILL.md": "---\nname: a\ndescription: Use when: thirsty\n---\nBody\n",
				"b/SKILL.md": "\ufeff---\r\nname: b\r\ndescription: B.\r\n---\r\nBody\r\n",
				"c/SKILL.md": "---\nname: c\n---\nFrom the body.\n",
				"d/SKILL.md": "Only a body.\n",
				"e/SKILL.md": "",
			},
			names: []string{"a", "b", "c", "d"},
			codes: []string{skills.CodeEmpty, skills.CodeInvalidYAML, skills.CodeNoDescription, skills.CodeNoDescription, skills.CodeNoHeader},
		},
		"lower case": {
			files: Files{"a/skill.md": Skill("a")},
			names: []string{"a"},
			codes: []string{skills.CodeFileNameCase},
		},
		"confinement": {
			files:   Files{"a/SKILL.md": Skill("a"), "other/SKILL.md": Skill("other"), "other/x.md": "X", "loose.md": "secret"},
			names:   []string{"a", "other"},
			served:  Files{"../other/x.md": "X"},
			refused: map[string]error{"../loose.md": skills.ErrOutside, "../../x": skills.ErrOutside, "absent.md": skills.ErrNotFound},
		},
		"links": {
			files: Files{
				"a/SKILL.md": Skill("a"), "a/x.md": "X", "a/.env": "secret", "b/SKILL.md": Skill("b"), "b/y.md": "Y", "loose.md": "secret",
				"a/near.md": "-> x.md", "a/sibling.md": "-> ../b/y.md", "a/out.md": "-> ../loose.md", "a/env.md": "-> .env",
			},
			names:   []string{"a", "b"},
			served:  Files{"near.md": "X", "sibling.md": "Y"},
			refused: map[string]error{"out.md": skills.ErrOutside, "env.md": skills.ErrOutside},
		},
		"withheld files": {
			files:   Files{"a/SKILL.md": Skill("a"), "a/.env": "secret", "a/scripts/.env": "secret", "a/.git/config": "secret"},
			names:   []string{"a"},
			refused: map[string]error{".env": skills.ErrOutside, "scripts/.env": skills.ErrOutside, ".git/config": skills.ErrOutside},
		},
		"nested keys": {
			files:  Files{"office/a/SKILL.md": Skill("a"), "web/b/SKILL.md": Skill("b"), "web/b/x.md": "X", "web/old/a/SKILL.md": Skill("a")},
			names:  []string{"a", "b"},
			codes:  []string{skills.CodeShadowed},
			served: Files{"../../web/b/x.md": "X"},
		},
		"depth": {
			files:  Files{"x/a/SKILL.md": Skill("a"), "x/y/b/SKILL.md": Skill("b")},
			limits: skills.Limits{Depth: 2},
			names:  []string{"a"},
			codes:  []string{skills.CodeTooDeep},
		},
		"file size": {
			files:   Files{"a/SKILL.md": Skill("a"), "a/big.md": strings.Repeat("x", 2000)},
			limits:  skills.Limits{FileBytes: 1000},
			names:   []string{"a"},
			refused: map[string]error{"big.md": skills.ErrTooLarge},
		},
		"header size": {
			files: Files{"a/SKILL.md": Skill("a", "note: "+strings.Repeat("x", 70<<10))},
			codes: []string{skills.CodeHeaderTooLarge},
		},
		"manual-only": {
			files: Files{
				"a/SKILL.md":      Skill("a"),
				"header/SKILL.md": Skill("header", "disable-model-invocation: true"),
				"codex/SKILL.md":  Skill("codex"), "codex/agents/openai.yaml": manualSidecar,
			},
			names:   []string{"a", "codex", "header"},
			manual:  []string{"codex", "header"},
			refused: map[string]error{"../header/SKILL.md": skills.ErrManualOnly, "../codex/SKILL.md": skills.ErrManualOnly},
		},
	} {
		t.Run(name+"/folder", func(t *testing.T) {
			dir := Tree(t, rule.files)
			if _, err := os.Stat(dir + "/a/SKILL.md"); err == nil && rule.files["a/skill.md"] != "" {
				t.Skip("this disk ignores letter case, so the skill loads without a note on its file's name")
			}
			rule.check(t, skills.Dir(dir))
		})
		t.Run(name+"/source", func(t *testing.T) { rule.check(t, skills.From(sourceOf(rule.files, false))) })
		t.Run(name+"/source with heads", func(t *testing.T) { rule.check(t, skills.From(sourceOf(rule.files, true))) })
	}
}

func TestOpenChecksWhatAListingCannotTell(t *testing.T) {
	src := sourceOf(Files{
		"big/SKILL.md":   Skill("big") + strings.Repeat("x", 2000),
		"codex/SKILL.md": Skill("codex"), "codex/agents/openai.yaml": manualSidecar,
	}, true)
	for i := range src.items {
		src.items[i].Sidecar = nil
	}
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.From(src)}, Limits: skills.Limits{FileBytes: 1000}}))
	for name, want := range map[string]error{"big": skills.ErrTooLarge, "codex": skills.ErrManualOnly} {
		if _, err := r.Open(name); !errors.Is(err, want) {
			t.Errorf("Open(%q): got %v, want %v", name, err, want)
		}
	}
	if _, err := r.Read("codex", "SKILL.md"); !errors.Is(err, skills.ErrManualOnly) {
		t.Errorf("Read: got %v, want ErrManualOnly", err)
	}
}

func TestBadKeysCostOthersNothing(t *testing.T) {
	for _, key := range []string{"", "/a", "a/", "../a", "x/../a", `x\a`, "a\x00", "\xff", "a"} {
		t.Run(key, func(t *testing.T) {
			src := sourceOf(Files{"a/SKILL.md": Skill("a")}, true)
			src.items = append(src.items, source.Item{Key: key, Revision: "1", Head: []byte(Skill("intruder"))})
			r := Load(t, skills.From(src))
			Equal(t, Names(r.List()), []string{"a"})
			Equal(t, sortedCodes(r), []string{skills.CodeBadKey})
		})
	}
}

func TestProblemsBecomeDiagnostics(t *testing.T) {
	src := sourceOf(Files{"a/SKILL.md": Skill("a")}, true)
	r := Load(t, skills.From(src))

	src.problems = []source.Problem{{Key: "b", Message: "its row\nis locked"}}
	Must(r.Reload(t.Context()))
	Equal(t, Names(r.List()), []string{"a"})
	Equal(t, sortedCodes(r), []string{skills.CodeUnreadable})
	Contains(t, r.Diagnostics()[0].String(), "b: error: skipped: its row is locked")

	src.problems = slices.Repeat(src.problems, 1002)
	Must(r.Reload(t.Context()))
	Contains(t, fmt.Sprint(r.Diagnostics()), "skipped: 2 more")

	src.problems = nil
	Must(r.Reload(t.Context()))
	Equal(t, r.Diagnostics(), nil)
}

func TestEntryLimitOfASource(t *testing.T) {
	src := sourceOf(Files{"a/SKILL.md": Skill("a"), "b/SKILL.md": Skill("b"), "c/SKILL.md": Skill("c")}, true)
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.From(src)}, Limits: skills.Limits{Entries: 2}}))
	Equal(t, Names(r.List()), []string{"a", "b"})
	Equal(t, sortedCodes(r), []string{skills.CodeTooManyEntries})
}

func TestASourceWithoutRevisionsIsReadAgain(t *testing.T) {
	src := sourceOf(Files{"a/SKILL.md": Skill("a") + "one"}, true)
	src.items[0].Revision = ""
	r := Load(t, skills.From(src))
	Equal(t, Must(r.Reload(t.Context())), skills.Change{})

	src.tree["a/SKILL.md"].Data = []byte(Skill("a") + "two")
	Equal(t, Names(Must(r.Reload(t.Context())).Updated), []string{"a"})
}

func TestAHeadCutAnywhereGivesTheSameSkill(t *testing.T) {
	for name, document := range map[string]string{
		"flag last":      "---\nname: other\ndescription: Brews tea.\ndisable-model-invocation: true\n---\nBody\n",
		"no description": "---\nname: other\n---\n# Title\n\nFrom the body,\nin two lines.\n\nMore.\n",
		"unclosed":       "---\nname: other\ndescription: Brews tea.\n\ndisable-model-invocation: true\n\nBody text\n",
		"TOML":           "+++\nname = 'other'\ndescription = 'Brews tea.'\ndisable-model-invocation = true\n+++\nBody\n",
	} {
		t.Run(name, func(t *testing.T) {
			src := sourceOf(Files{"a/SKILL.md": document}, false)
			want := Load(t, skills.From(src)).List()
			Equal(t, Names(want), []string{"other"})
			for n := range len(document) {
				src.items[0].Head = []byte(document[:n])
				Equal(t, Load(t, skills.From(src)).List(), want)
			}
		})
	}
}

// checkHeadsSuffice checks that complete heads alone give the skills and diagnostics that reading gives.
func checkHeadsSuffice(t *testing.T, files Files) {
	src := &countedSource{Source: sourceOf(files, true)}
	got := Load(t, skills.From(src))
	Equal(t, src.take(), sourceCalls{List: 1})
	want := Load(t, skills.From(sourceOf(files, false)))
	Equal(t, got.List(), want.List())
	Equal(t, got.Diagnostics(), want.Diagnostics())
}

func TestCompleteHeadsNeedNoFiles(t *testing.T) {
	for name, document := range map[string]string{
		"no header":      "Only a line.",
		"no description": "---\nname: a\n---\nFrom the body.\n",
		"a late lead":    "---\nname: a\n---\n" + strings.Repeat("\n", 20<<10) + "From the body.\n",
		"unclosed":       "---\nname: a\ndescription: A.\n\ndisable-model-invocation: true\n",
		"old Mac":        "---\rname: a\rdescription: A.\r---\rBody\r",
		"UTF-16":         "\xff\xfeH\x00i\x00\n\x00",
		"Latin-1":        "Caf\xe9.\n",
		"too long":       "\ufeff" + Skill("a", "note: "+strings.Repeat("x", 70<<10)),
		"no text":        "---\n---\n",
	} {
		t.Run(name, func(t *testing.T) {
			checkHeadsSuffice(t, Files{"a/SKILL.md": document, "a/agents/openai.yaml": manualSidecar})
		})
	}
}

func TestCallsThatReachASource(t *testing.T) {
	files := Files{"a/SKILL.md": Skill("a"), "a/references/x.md": "X", "b/SKILL.md": Skill("b"), "b/agents/openai.yaml": manualSidecar}
	var memory source.Memory
	OK(t, memory.Put(source.Skill{Name: "a", Description: "A.", Files: map[string]source.File{"references/x.md": {}}}))
	for name, inner := range map[string]source.Source{"with versions": &memory, "without": sourceOf(files, true)} {
		t.Run(name, func(t *testing.T) {
			src := &countedSource{Source: inner}
			r := Load(t, skills.From(src))
			Contains(t, r.IndexPrompt(), "- a:")
			Equal(t, src.take(), sourceCalls{List: 1})

			Equal(t, Must(r.Reload(t.Context())), skills.Change{})
			Equal(t, src.take(), sourceCalls{List: 1})

			skill := Must(r.OpenContext(context.WithValue(t.Context(), sourceTraceKey{}, "open"), "a"))
			Contains(t, skill.Prompt(), "references/x.md")
			Equal(t, src.take(), sourceCalls{Files: 1})
			Equal(t, src.trace.Load(), any("open"))

			Must(r.ReadContext(context.WithValue(t.Context(), sourceTraceKey{}, "read"), "a", "references/x.md"))
			Equal(t, src.take(), sourceCalls{Files: 1})
			Equal(t, src.trace.Load(), any("read"))
		})
	}
}

// waitingSource gives a source the Wait of a test's choice.
type waitingSource struct {
	*countedSource
	wait func(ctx context.Context, since string) error
}

func (w waitingSource) Wait(ctx context.Context, since string) error { return w.wait(ctx, since) }

// These tests run on synctest's clock, which moves only while every goroutine waits.

func TestWatchUsesWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var memory source.Memory
		src := waitingSource{&countedSource{Source: &memory}, memory.Wait}
		r := Load(t, skills.From(src))
		go func() { _ = r.Watch(t.Context(), nil) }()
		synctest.Wait()
		src.take()

		time.Sleep(10 * time.Second)
		Equal(t, src.take(), sourceCalls{})

		OK(t, memory.Put(source.Skill{Name: "a", Description: "A."}))
		synctest.Wait()
		Equal(t, Names(r.List()), []string{"a"})
		Equal(t, r.Diagnostics(), nil)
	})
}

func TestWatchDoesNotSpinOnABadWaiter(t *testing.T) {
	for name, result := range map[string]error{"fails": errors.New("no connection"), "always returns": nil} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const mostWaits = 60 // in a minute
				var memory source.Memory
				var waits atomic.Int64
				src := waitingSource{&countedSource{Source: &memory}, func(ctx context.Context, _ string) error {
					if waits.Add(1) > mostWaits {
						t.Error("Watch spins")
						<-ctx.Done()
					}
					return result
				}}
				r := Load(t, skills.From(src))
				go func() { _ = r.Watch(t.Context(), nil) }()
				time.Sleep(time.Minute)

				OK(t, memory.Put(source.Skill{Name: "a", Description: "A."}))
				time.Sleep(3 * time.Second)
				Equal(t, Names(r.List()), []string{"a"})
			})
		})
	}
}
