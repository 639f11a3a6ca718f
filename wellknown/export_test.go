package wellknown_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

// contents returns every file below dir.
func contents(t *testing.T, dir string) Files {
	files := Files{}
	OK(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[name] = string(Must(os.ReadFile(path.Join(dir, name))))
		}
		return err
	}))
	return files
}

// published downloads a site's skills as a client does, and returns their digests by name.
func published(t *testing.T, site string) map[string]string {
	index := Must(wellknown.Discover(t.Context(), nil, listen(t, http.FileServer(http.Dir(site)))))
	digests := map[string]string{}
	for _, e := range index.Skills {
		Must(index.Download(t.Context(), e))
		digests[e.Name] = e.Digest
	}
	return digests
}

// locked is a file system that denies one path. File modes would not stop root.
type locked struct {
	fs.FS
	path string
}

func (l locked) Open(name string) (fs.File, error) {
	if name == l.path {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.FS.Open(name)
}

func TestExportKeepsWhatItCannotRead(t *testing.T) {
	for _, c := range []struct {
		name   string
		edit   Files
		denied string
		kept   string
		named  string
		vague  bool // the failure could be hiding any skill, so the deleted one stays too
	}{
		{name: "an emptied SKILL.md", edit: Files{"s/kite/SKILL.md": ""}, kept: "kite", named: "SKILL.md"},
		{name: "a binary SKILL.md", edit: Files{"s/kite/SKILL.md": "\x00\x01\x02"}, kept: "kite", named: "kite/SKILL.md"},
		{name: "a broken sidecar", edit: Files{"s/kite/agents/openai.yaml": "policy: [allow_implicit_invocation"}, kept: "kite", named: "openai.yaml"},
		{name: "an unreadable file", denied: "kite/wind.md", kept: "kite", named: "wind.md"},
		{name: "an unreadable folder", denied: "drinks", kept: "green-tea", named: "drinks", vague: true},
		{name: "a skill not named after its folder", edit: Files{"s/drinks/x/SKILL.md": ""}, kept: "green-tea", named: "SKILL.md", vague: true},
		{name: "a broken manifest", edit: Files{"p/.claude-plugin/plugin.json": "{"}, kept: "tools-saw", named: "plugin.json", vague: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := Tree(t, Files{
				"s/kite/SKILL.md": Skill("kite"), "s/kite/wind.md": "North.", "s/drinks/x/SKILL.md": Skill("green-tea"),
				"s/edited/SKILL.md": Skill("edited"), "s/deleted/SKILL.md": Skill("deleted"), "s/manual/SKILL.md": Skill("manual"),
				"p/.claude-plugin/plugin.json": `{"name": "tools"}`, "p/skills/saw/SKILL.md": Skill("saw"),
			})
			site := t.TempDir()
			export := func(denied string) error {
				r := Load(t, skills.FS(locked{os.DirFS(dir + "/s"), denied}), skills.Plugin(dir+"/p"))
				_, err := wellknown.Export(t.Context(), r, site, wellknown.Options{})
				return err
			}
			OK(t, export(""))
			want := published(t, site)

			Write(t, dir, c.edit)
			Write(t, dir, Files{"s/edited/more.md": "More.", "s/manual/SKILL.md": Skill("manual", "disable-model-invocation: true")})
			OK(t, os.RemoveAll(dir+"/s/deleted"))
			Contains(t, fmt.Sprint(export(c.denied)), c.named, c.kept+" stays as it was published")

			got := published(t, site)
			if got["edited"] == want["edited"] {
				t.Error("the edited skill did not go ahead")
			}
			want["edited"] = got["edited"]
			delete(want, "manual")
			if !c.vague {
				delete(want, "deleted")
			}
			Equal(t, got, want)
		})
	}
}

func TestExportKeepsASkillFromItsNamesake(t *testing.T) {
	dir := Tree(t, Files{"a/kite/SKILL.md": Skill("kite"), "a/tea/SKILL.md": Skill("tea"), "b/kite/SKILL.md": Skill("kite") + "Another."})
	site := t.TempDir()
	export := func() ([]wellknown.Entry, error) {
		return wellknown.Export(t.Context(), Load(t, skills.Dir(dir+"/a"), skills.Dir(dir+"/b")), site, wellknown.Options{})
	}
	Must(export())
	want := published(t, site)
	Write(t, dir, Files{"a/kite/SKILL.md": ""})
	_, err := export()
	Contains(t, fmt.Sprint(err), "kite stays")
	Equal(t, published(t, site), want)
}

func TestExportRefusesAndChangesNothing(t *testing.T) {
	const index = wellknown.Prefix + "index.json"
	tea := Files{"tea/SKILL.md": Skill("tea")}
	for _, c := range []struct {
		name         string
		skills, site Files
		want         string
	}{
		{name: "no skills", want: wellknown.ErrNoSkills.Error()},
		{name: "only a broken skill", skills: Files{"kite/SKILL.md": ""}, want: "[empty]"},
		{name: "only a manual skill", skills: Files{"kite/SKILL.md": Skill("kite", "disable-model-invocation: true")}, want: wellknown.ErrNoSkills.Error()},
		{name: "a truncated index", skills: tea, site: Files{index: `{"skills": [{"na`}, want: "index.json cannot be read"},
		{name: "an empty index", skills: tea, site: Files{index: ""}, want: "index.json cannot be read"},
		{name: "another kind of index", skills: tea, site: Files{index: "{}"}, want: "no list of skills"},
	} {
		t.Run(c.name, func(t *testing.T) {
			site := t.TempDir()
			first, _ := Registry(t, catalog)
			Must(wellknown.Export(t.Context(), first, site, wellknown.Options{}))
			Write(t, site, c.site)
			before := contents(t, site)
			second, _ := Registry(t, c.skills)
			_, err := wellknown.Export(t.Context(), second, site, wellknown.Options{})
			Contains(t, fmt.Sprint(err), c.want)
			Equal(t, errors.Is(err, wellknown.ErrNoSkills), c.site == nil)
			if c.site == nil {
				Contains(t, fmt.Sprint(err), "still published: green-tea, kite", "delete the folder "+site)
			}
			Equal(t, contents(t, site), before)
		})
	}
}

func TestExportMendsAnArtifact(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"truncated": func(data string) string { return data[:len(data)/2] },
		"emptied":   func(string) string { return "" },
		"altered":   func(data string) string { return "X" + data[1:] },
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := Registry(t, catalog)
			site := t.TempDir()
			entries := Must(wellknown.Export(t.Context(), r, site, wellknown.Options{}))
			want := contents(t, site)
			file := wellknown.Prefix[1:] + entries[0].URL
			Write(t, site, Files{file: damage(want[file])})
			Must(wellknown.Export(t.Context(), r, site, wellknown.Options{}))
			Equal(t, contents(t, site), want)
		})
	}
}

func TestExportKeepsEarlierVersions(t *testing.T) {
	for _, c := range []struct {
		name  string
		edit  Files
		prune bool
		kept  bool
	}{
		{name: "edited", edit: Files{"kite/SKILL.md": Skill("kite") + "Third."}, kept: true},
		{name: "pruned", edit: Files{"kite/SKILL.md": Skill("kite") + "Third."}, prune: true},
		{name: "made manual-only", edit: Files{"kite/SKILL.md": Skill("kite", "disable-model-invocation: true")}},
		{name: "withdrawn", edit: Files{"kite/SKILL.md": Skill("glider")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
			const foreign = ".well-known/agent-skills/kite/0123456789abcdef/notes.txt"
			site := Tree(t, Files{foreign: "Mine."})
			export := func(edit Files, prune bool) wellknown.Entry {
				Write(t, dir, edit)
				return Must(wellknown.Export(t.Context(), Load(t, skills.Dir(dir)), site, wellknown.Options{Prune: prune}))[0]
			}
			markdown := export(nil, false)
			archive := export(Files{"kite/wind.md": "North."}, false)
			export(c.edit, c.prune)

			index := Must(wellknown.Discover(t.Context(), nil, listen(t, http.FileServer(http.Dir(site)))))
			for _, earlier := range []wellknown.Entry{markdown, archive} {
				_, err := index.DownloadVersion(t.Context(), wellknown.Entry{Name: "kite"}, earlier.Digest)
				Equal(t, err == nil, c.kept)
			}
			published(t, site)
			Equal(t, contents(t, site)[foreign], "Mine.")
		})
	}
}

func TestABrokenSidecarKeepsNoManualOnlySkillPublished(t *testing.T) {
	for _, value := range []string{"true", `"true"`, "yes"} {
		t.Run(value, func(t *testing.T) {
			dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "boat/SKILL.md": Skill("boat")})
			site := t.TempDir()
			Must(wellknown.Export(t.Context(), Load(t, skills.Dir(dir)), site, wellknown.Options{}))

			Write(t, dir, Files{"kite/SKILL.md": Skill("kite", "disable-model-invocation: "+value), "kite/agents/openai.yaml": "policy: [allow_implicit_invocation"})
			_, err := wellknown.Export(t.Context(), Load(t, skills.Dir(dir)), site, wellknown.Options{})
			OK(t, err)
			Equal(t, published(t, site)["kite"], "")
		})
	}
}
