package skills_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// zipOf returns an archive of dir, with its files below wrapper.
func zipOf(t *testing.T, dir, wrapper string) fs.FS {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	OK(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		_, err = Must(w.Create(path.Join(wrapper, name))).Write(Must(os.ReadFile(filepath.Join(dir, name))))
		return err
	}))
	OK(t, w.Close())
	return Must(zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len())))
}

func TestPluginFS(t *testing.T) {
	market := func(entries string) Files {
		return Files{".claude-plugin/marketplace.json": `{"plugins": [` + entries + `]}`}
	}
	for title, c := range map[string]struct {
		files        Files
		names, codes string
	}{
		"plugin":             {at(Files{kitManifest: `{"name": "kit"}`, "commands/b.md": "B."}, "skills/a"), "kit:a kit:b", ""},
		"marketplace":        {at(market(`{"name": "p", "source": "./p"}`), "p/skills/a"), "p:a", ""},
		"source is skills":   {at(market(`{"name": "p", "source": "./skills"}`), "skills/a"), "p:a", ""},
		"source holds skill": {at(market(`{"name": "p", "source": "./p"}`), "p/a"), "", "not-searched"},
		"source outside":     {at(market(`{"name": "p", "source": "../p"}`), "p/skills/a"), "", "bad-plugin"},
		"paths missing":      {at(market(`{"name": "p", "source": "./", "skills": ["./gone"]}, {"name": "q", "source": "./", "skills": ["./skills/b"]}`), "skills/a", "skills/b"), "p:a q:b", "bad-plugin"},
		"one folder twice":   {at(market(`{"name": "p", "source": "./"}, {"name": "q", "source": "./"}`), "skills/a"), "p:a", "bad-plugin"},
		"loose file":         {Files{kitManifest: `{"name": "kit"}`, "skills/review.md": Skill("review")}, "", "not-a-skill"},
	} {
		for _, wrapper := range []string{"", "upload-main"} {
			t.Run(title+"/"+wrapper, func(t *testing.T) {
				names, codes := outcome(Load(t, skills.PluginFS(zipOf(t, Tree(t, c.files), wrapper))))
				Equal(t, names, c.names)
				Equal(t, codes, c.codes)
			})
		}
	}
}

func TestNearMisses(t *testing.T) {
	for title, c := range map[string]struct {
		files Files
		says  string
	}{
		"loose file":         {Files{"review.md": Skill("review")}, "a skill is a folder"},
		"as its folder":      {at(Files{"tidy/tidy.md": "\uFEFF" + Skill("tidy")}, "other"), "a skill is a folder"},
		"a slip in its name": {at(Files{"tidy/SKILLS.md": Skill("tidy")}, "other"), "Name it SKILL.md"},
		"a subagent":         {Files{"agents/review.md": Skill("review")}, ""},
		"archive":            {Files{"pdf.zip": "PK"}, "archive"},
		"plugin":             {Files{kitManifest: "{}"}, "PluginFS"},
		"commands":           {Files{"commands/a.md": "A."}, "command"},
		"project":            {at(nil, ".claude/skills/a"), "Project"},
		"hidden":             {at(nil, "x/.curated/a"), "hidden folders"},
		"plain files":        {Files{"README.md": Skill("a"), "notes.md": "Notes.", ".github/x.yml": ""}, ""},
		"beside skills":      {at(Files{"README.md": "Hi.", "a.zip": "PK", "docs/x.md": Skill("x")}, "a", ".old/b"), ""},
		"a harness's own":    {at(nil, ".system/a"), ""},
	} {
		t.Run(title, func(t *testing.T) {
			dir := Tree(t, c.files)
			for _, root := range []skills.Root{skills.Dir(dir), skills.FS(zipOf(t, dir, ""))} {
				all := Load(t, root).Diagnostics()
				if c.says == "" {
					Equal(t, all, nil)
					continue
				}
				Equal(t, len(all), 1)
				Contains(t, all[0].String(), c.says)
			}
		})
	}
}

func TestReadInOtherCase(t *testing.T) {
	dir := Tree(t, at(Files{
		"a/forms.md": "forms", "a/refs/deep.md": "# Top\ndeep\n", "a/id_rsa": "key", "a/leak.md": "-> ../private.txt", "private.txt": "private",
		"a/two.md": "1", "a/Two.md": "2", "m/SKILL.md": Skill("m", "disable-model-invocation: true"), "m/notes.md": "notes",
	}, "a"))
	if _, err := os.Stat(filepath.Join(dir, "a/FORMS.md")); err == nil {
		t.Skip("this file system ignores case")
	}
	r := Load(t, skills.Dir(dir))
	Equal(t, string(Must(r.Read("a", "FORMS.md")).Data), "forms")
	Contains(t, string(Must(r.Read("a", "REFS/Deep.MD#top")).Data), "deep")
	for _, ref := range []string{"TWO.md", "ID_RSA", "LEAK.md", "../m/skill.md", "../m/NOTES.md", "FORMS.md/x"} {
		if res, err := r.Read("a", ref); err == nil {
			t.Errorf("%s gave %q", ref, res.Data)
		}
	}
}

func TestOwnerOfMappedPath(t *testing.T) {
	dir := Tree(t, at(Files{"a/x.md": "x", "a/.env": "KEY=1"}, "a", "b"))
	for title, mapPath := range map[string]func(string) string{
		"by root":  func(p string) string { return "/mnt" + filepath.ToSlash(strings.TrimPrefix(p, dir)) },
		"by skill": func(p string) string { return "/mnt/" + filepath.Base(p) },
	} {
		t.Run(title, func(t *testing.T) {
			r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, MapPath: mapPath}))
			for _, p := range []string{"/mnt/a/x.md", "/mnt/b/../a/x.md", filepath.Join(dir, "a/x.md")} {
				info, rel, _ := r.Owner(p)
				Equal(t, info.Name+" "+rel, "a x.md")
			}
			for _, p := range []string{"/mnt/a/.env", "/mnt/ab/x.md", "/mnt/a/../../x.md"} {
				if _, _, ok := r.Owner(p); ok {
					t.Errorf("%s is owned", p)
				}
			}
		})
	}
}

func TestNameWithAbsentPlugin(t *testing.T) {
	plugin, _ := kit(t, at(nil, "skills/other"))
	r := Load(t, skills.Dir(Tree(t, at(nil, "brainstorming"))), plugin)
	for _, name := range []string{"superpowers:brainstorming", "Superpowers:Brainstorming"} {
		Equal(t, Must(r.Open(name)).ID, "brainstorming")
	}
	for _, name := range []string{"kit:brainstorming", "plugin:brainstorming", ":brainstorming", "superpowers:other"} {
		if _, err := r.Open(name); !errors.Is(err, skills.ErrNotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoticeOfABodyInAnotherEncoding(t *testing.T) {
	const head = "---\nname: a\ndescription: Greets.\n---\n"
	for name, tc := range map[string]struct {
		file string
		want bool
	}{
		"GBK":                       {head + "\xc4\xe3\xba\xc3\n", true},
		"Latin-1 after a BOM":       {"\uFEFF" + head + "caf\xe9\n", true},
		"its own replacement marks": {head + "你好 \uFFFD\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := Registry(t, Files{"a/SKILL.md": tc.file})
			skill := Must(r.Open("a"))
			Equal(t, strings.Contains(skill.Prompt(), "not UTF-8"), tc.want)
			Equal(t, strings.Contains(skill.Render(skills.RenderOptions{Args: "\xff"}), "not UTF-8"), tc.want)
		})
	}
}

func TestNoticeOfOtherEncodings(t *testing.T) {
	const gbk = "# Top\n\xc4\xe3\xba\xc3\n"
	r, _ := Registry(t, at(Files{"a/gbk.md": gbk, "a/gbk.notes": gbk, "a/latin.txt": "caf\xe9", "a/good.md": "你好 \uFFFD", "a/wide.md": "\xff\xfea\x00"}, "a"))
	for ref, want := range map[string]bool{"gbk.md": true, "gbk.md#top": true, "gbk.notes": true, "latin.txt": true, "good.md": false, "wide.md": false} {
		t.Run(ref, func(t *testing.T) {
			Equal(t, strings.Contains(Must(r.Read("a", ref)).Prompt(), "not UTF-8"), want)
		})
	}
}
