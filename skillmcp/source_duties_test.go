package skillmcp_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
)

func (m *mock) load(t *testing.T) (*skills.Registry, *skillmcp.Source) {
	src := dial(t, m.url, skillmcp.SourceOptions{})
	return Load(t, skills.From(src)), src
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func readRemote(t *testing.T, src *skillmcp.Source, key, name string) (string, error) {
	folder, err := src.Files(t.Context(), key, "")
	if err != nil {
		return "", err
	}
	data, err := fs.ReadFile(folder, name)
	return string(data), err
}

func TestSourceKeepsTheContractThroughChanges(t *testing.T) {
	m := newMock(t)
	OK(t, sourcetest.TestSource(t.Context(), dial(t, m.url, skillmcp.SourceOptions{}), sourcetest.Options{
		Put: func(_ context.Context, key string, files map[string]source.File) error {
			texts := Files{}
			for name, file := range files {
				texts[name] = string(file.Data)
			}
			m.put("skill://"+escapePath(key), texts)
			return nil
		},
		Delete: func(_ context.Context, key string) error {
			m.remove("skill://" + escapePath(key))
			return nil
		},
	}))
}

func TestEachURIIsItsOwnSkill(t *testing.T) {
	keys := map[string]string{
		"skill://billing/refunds":        "billing/refunds",
		"skill://billing/refunds/inner":  "billing/refunds/inner",
		"skill://support/refunds":        "support/refunds",
		"https://host.invalid/refunds":   "https:/host.invalid/refunds",
		"skill://it's%20100%25_%22a%22":  `it's 100%_"a"`,
		"skill://../up":                  "%%2E%2E/up",
		"skill://..%2Fbilling%2Frefunds": "%%2E%2E%2Fbilling%2Frefunds",
		"skill://%61":                    "a",
	}
	m := newMock(t)
	for folder := range keys {
		m.put(folder, skillFile("refunds", "From "+folder))
	}
	m.put("skill://a", skillFile("refunds", "The other spelling"))
	r, src := m.load(t)
	for folder, key := range keys {
		Contains(t, Must(readRemote(t, src, key, "SKILL.md")), "From "+folder+"\n")
	}
	// One has the name. Each other is reported, with a name of its own.
	digests := map[string]bool{Must(r.Open("refunds")).Digest: true}
	for _, match := range regexp.MustCompile(`reachable as (\S+) \[shadowed`).FindAllStringSubmatch(fmt.Sprint(r.Diagnostics()), -1) {
		digests[Must(r.Open(match[1])).Digest] = true
	}
	Equal(t, len(digests), len(keys)+1)
}

func TestOnlyNeededAndListedFilesAreFetched(t *testing.T) {
	m := newMock(t)
	files := skillFile("tea", "See notes.md and big.md.")
	files["notes.md"] = "Notes."
	files["big.md"] = "Unread."
	m.put("skill://tea", files)
	m.change(func() { m.files["skill://tea/unlisted.md"] = "Hidden." })
	r, src := m.load(t)
	r.Search("things", 3)
	Equal(t, m.takeCalls(), []string{"skills/list"})
	Contains(t, Must(r.Open("tea")).Prompt(), src.Host())
	Equal(t, m.takeCalls(), []string{"skill://tea/SKILL.md"})

	Equal(t, string(Must(r.Read("tea", "notes.md")).Data), "Notes.")
	_, err := r.Read("tea", "unlisted.md")
	wantError(t, err, skills.ErrNotFound)
	for _, call := range m.takeCalls() {
		if strings.HasSuffix(call, "unlisted.md") || strings.HasSuffix(call, "big.md") {
			t.Errorf("fetched %s", call)
		}
	}
}

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	const header = "---\n# a comment\ndescription: >\n  Brews: \"tea\" --- well.\nname: tea\nmetadata: {version: 1.10, n: 12345678, on: 'yes'}\ndisable-model-invocation: true\n---\nSteep.\n"
	for name, markdown := range map[string]string{
		"plain":           header,
		"CRLF":            strings.ReplaceAll(header, "\n", "\r\n"),
		"byte order mark": "\ufeff" + header,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			m.put("skill://tea", Files{"SKILL.md": markdown}, func(e object) {
				e["frontmatter"] = object{
					"name": "tea", "description": "Brews: \"tea\" --- well.\n", "disable-model-invocation": true,
					"metadata": object{"version": 1.1, "n": 12345678, "on": "yes"},
				}
			})
			r, src := m.load(t)
			Equal(t, m.takeCalls(), []string{"skills/list"})
			OK(t, sourcetest.TestSource(t.Context(), src, sourcetest.Options{}))
			info := Must(r.Lookup("tea"))
			Equal(t, info.Description, `Brews: "tea" --- well.`)
			Equal(t, info.ManualOnly, true)
			Contains(t, Must(r.OpenAsUser("tea")).Prompt(), "Steep.")
		})
	}
}

func firstFile(e object) object { return e["resources"].([]object)[0] }

func TestALieIsAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		header string
		spoil  func(object)
		want   string
	}{
		"digest":         {"", func(e object) { firstFile(e)["digest"] = "sha256:" + strings.Repeat("0", 64) }, "the digest of"},
		"size":           {"", func(e object) { firstFile(e)["size"] = 3 }, "the size of"},
		"hidden field":   {"allowed-tools: Bash\n", func(object) {}, "the frontmatter of"},
		"repeated field": {"description: Does other things.\n", func(object) {}, "the frontmatter of"},
		"dynamic":        {"allowed-tools: Bash\n", func(e object) { e["resources"] = "dynamic" }, "the frontmatter of"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			shown := func(e object) { e["frontmatter"] = object{"name": "tea", "description": "Brews."} }
			m.put("skill://tea", Files{"SKILL.md": "---\n" + c.header + "name: tea\ndescription: Brews.\n---\nSteep.\n"}, shown, c.spoil)
			r, src := m.load(t)
			m.takeCalls()
			_, err := readRemote(t, src, "tea", "SKILL.md")
			Contains(t, fmt.Sprint(err), c.want)
			calls := slices.DeleteFunc(m.takeCalls(), func(call string) bool { return call == "resources/directory/read" })
			Equal(t, calls, []string{"skill://tea/SKILL.md", "skills/get", "skill://tea/SKILL.md"})

			_, err = r.Open("tea")
			wantError(t, err, skills.ErrUnavailable)
			Must(r.Reload(t.Context()))
			Equal(t, Names(r.List()), []string{"tea"})
		})
	}
}

func TestAStaleEntryIsFetchedAgain(t *testing.T) {
	m := newMock(t)
	m.put("skill://tea", skillFile("tea", "Old."))
	r, _ := m.load(t)
	Contains(t, Must(r.Open("tea")).Prompt(), "Old.")
	m.put("skill://tea", skillFile("tea", "New."))
	Contains(t, Must(r.Open("tea")).Prompt(), "New.")
	m.takeCalls()
	Must(r.Open("tea"))
	Equal(t, m.takeCalls(), []string{"skill://tea/SKILL.md"})

	manual := skillFile("tea", "Newer.")
	manual[source.SidecarFile] = "policy:\n  allow_implicit_invocation: false\n"
	m.put("skill://tea", manual)
	_, err := r.Open("tea")
	wantError(t, err, skills.ErrManualOnly)

	m.remove("skill://tea")
	_, err = r.OpenAsUser("tea")
	wantError(t, err, skills.ErrNotFound)
}

func TestABadEntryIsReportedAndCostsNoOther(t *testing.T) {
	withFile := func(uri string) func(object) {
		return func(e object) {
			e["resources"] = []object{firstFile(e), {"uri": uri, "size": 1, "digest": firstFile(e)["digest"]}}
		}
	}
	for name, c := range map[string]struct {
		spoil func(object)
		want  string
	}{
		"no URI":             {func(e object) { e["uri"] = 7 }, "no URI"},
		"other file's URI":   {func(e object) { e["uri"] = "skill://bad/x.md" }, "does not end in"},
		"frontmatter":        {func(e object) { e["frontmatter"] = "text" }, "frontmatter"},
		"resources":          {func(e object) { e["resources"] = "static" }, "neither"},
		"no resources":       {func(e object) { delete(e, "resources") }, "neither"},
		"no SKILL.md":        {func(e object) { e["resources"] = []object{} }, "lack its"},
		"digest":             {func(e object) { firstFile(e)["digest"] = "md5:00" }, "digest"},
		"size":               {func(e object) { delete(firstFile(e), "size") }, "no size"},
		"file of another":    {withFile("skill://good/SKILL.md"), "not a file in its folder"},
		"file above":         {withFile("skill://bad/%2E%2E/good/SKILL.md"), "not a file in its folder"},
		"file twice":         {withFile("skill://bad/SKILL.md"), "twice"},
		"file within a file": {withFile("skill://bad/SKILL.md/x"), "both a file and a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			m.put("skill://good", skillFile("good", "Fine."))
			m.put("skill://bad", skillFile("bad", "Spoilt."), c.spoil)
			r, _ := m.load(t)
			Must(r.Reload(t.Context()))
			Equal(t, Names(r.List()), []string{"good"})
			Contains(t, Must(r.Open("good")).Prompt(), "Fine.")
			Contains(t, fmt.Sprint(r.Diagnostics()), c.want)
		})
	}
}

func TestADynamicSkill(t *testing.T) {
	m := newMock(t)
	files := skillFile("live", "Today.")
	files["data/now.md"] = "Sunny."
	files["unlisted.md"] = "Hidden."
	m.put("skill://live", files, func(e object) { e["resources"] = "dynamic" })
	m.change(func() {
		m.folders = map[string][]object{
			"skill://live":      {{"uri": "skill://live/data", "mimeType": "inode/directory"}, {"uri": "skill://other/unlisted.md"}},
			"skill://live/data": {{"uri": "skill://live/data/now.md"}, {"uri": "skill://live/data/../unlisted.md"}},
		}
	})
	r, src := m.load(t)
	Contains(t, Must(r.Open("live")).Prompt(), "Today.")
	Equal(t, string(Must(r.Read("live", "data/now.md")).Data), "Sunny.")
	_, err := r.Read("live", "unlisted.md")
	wantError(t, err, skills.ErrNotFound)

	m.change(func() { m.folders["skill://live/data"] = m.folders["skill://live"] })
	_, err = readRemote(t, src, "live", "SKILL.md")
	Contains(t, fmt.Sprint(err), "128 folders")
}
