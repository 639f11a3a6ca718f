package bundle_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

func open(t *testing.T, files Files) (*skills.Skill, string) {
	r, dir := Registry(t, files)
	return Must(r.OpenAsUser(r.List()[0].Name)), dir
}

func pack(b *bundle.Bundle, opts bundle.ArchiveOptions) []byte {
	var archive bytes.Buffer
	Must(0, b.Write(&archive, opts))
	return archive.Bytes()
}

func TestConformingSkillIsUntouched(t *testing.T) {
	const file = "---\r\n# mine\r\nname:   kite\r\ndescription: >\r\n  Fly\r\n  it.\r\nmetadata:\r\n  v: '1'\r\n---\r\nGo."
	s, dir := open(t, Files{
		"kite/SKILL.md": file, "kite/run.sh": "go", "kite/evals/evals.json": "{}", "kite/.env": "secret", "kite/out": "-> ../secret", "secret": "secret",
		"kite/node_modules/a": "", "kite/lib/a.pyc": "",
	})
	OK(t, os.Chmod(dir+"/kite/run.sh", 0o700))
	Equal(t, string(Must(Must(bundle.New(s, bundle.Options{Strict: true})).ReadFile("SKILL.md"))), file)
	b := Must(bundle.New(s, bundle.Options{}))
	Contains(t, strings.Join(b.Notes, "\n"), "left out .env", "left out out", "left out node_modules", "left out lib/a.pyc")
	OK(t, fstest.TestFS(b.FS(), "SKILL.md", "run.sh", "evals/evals.json"))
	for opts, top := range map[bundle.ArchiveOptions]string{{}: "kite", {Format: bundle.TarGz}: "kite", {Flat: true}: ".", {Format: bundle.TarGz, Flat: true}: "."} {
		archive := pack(Must(bundle.New(s, bundle.Options{})), opts)
		OK(t, os.Chtimes(dir+"/kite/run.sh", time.Time{}, time.Now().Add(time.Hour)))
		Equal(t, pack(Must(bundle.New(s, bundle.Options{})), opts), archive)
		files := Must(fs.Sub(Must(bundle.Read(archive)), top))
		OK(t, fstest.TestFS(files, "SKILL.md", "run.sh"))
		Equal(t, []any{string(Must(fs.ReadFile(files, "SKILL.md"))), Must(fs.Stat(files, "run.sh")).Mode()&0o100 != 0}, []any{file, runtime.GOOS != "windows"})
	}
}

func TestForms(t *testing.T) {
	s, _ := open(t, Files{"x/skill.md": "---\nname: Café Kite\ndescription: Use when: x\nversion: 1.0\nallowed-tools: [Read, Bash(a b)]\nmetadata: {n: 1.10, deep: {a: 1}}\n---\nGo."})
	skillFile := func(opts bundle.Options) string { return string(Must(Must(bundle.New(s, opts)).ReadFile("SKILL.md"))) }
	const top = "---\nname: cafe-kite\ndescription: \"Use when: x\"\n"
	Equal(t, skillFile(bundle.Options{}), top+"version: 1.0\nallowed-tools: [Read, Bash(a b)]\nmetadata: {n: 1.10, deep: {a: 1}}\n---\nGo.")
	Equal(t, skillFile(bundle.Options{Strict: true}), top+"allowed-tools: Read Bash(a b)\nmetadata:\n  deep: '{\"a\":1}'\n  \"n\": \"1.10\"\n  version: \"1.0\"\n---\nGo.")
}

func TestManualOnlySurvivesOrIsRefused(t *testing.T) {
	for _, files := range []Files{
		{"a/SKILL.md": Skill("a", "disable-model-invocation: yes")},
		{"a/SKILL.md": Skill("a"), "a/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"},
	} {
		s, _ := open(t, files)
		for _, opts := range []bundle.Options{{Strict: true}, {Target: bundle.ClaudeAI}, {Target: bundle.AnthropicAPI}, {Target: bundle.OpenAIAPI}} {
			if _, err := bundle.New(s, opts); !errors.Is(err, skills.ErrManualOnly) {
				t.Errorf("%+v gave %v", opts, err)
			}
		}
		Equal(t, Load(t, skills.FS(Must(bundle.New(s, bundle.Options{})).FS())).List()[0].ManualOnly, true)
		Contains(t, string(Must(Must(bundle.New(s, bundle.Options{Target: bundle.ClaudeCode})).ReadFile("SKILL.md"))), "disable-model-invocation: true")
		Contains(t, string(Must(Must(bundle.New(s, bundle.Options{Target: bundle.Codex})).ReadFile("agents/openai.yaml"))), "invocation: false")
	}
}

func TestCodexGetsNoSidecarThatOffersAManualOnlySkill(t *testing.T) {
	s, _ := open(t, Files{"a/SKILL.md": Skill("a", "disable-model-invocation: true"), "a/agents/openai.yaml": "interface: {display_name: A}"})
	_, err := bundle.New(s, bundle.Options{Target: bundle.Codex})
	Equal(t, errors.Is(err, skills.ErrManualOnly), true)
}

func TestAByteOrderMarkIsLeftOut(t *testing.T) {
	s, _ := open(t, Files{"a/SKILL.md": "\ufeff" + Skill("a")})
	Equal(t, string(Must(Must(bundle.New(s, bundle.Options{})).ReadFile("SKILL.md"))), Skill("a"))
}

func TestANameCannotLeadOutOfTheArchive(t *testing.T) {
	s, _ := open(t, Files{"a/SKILL.md": Skill("a")})
	_, err := bundle.New(s, bundle.Options{Name: "../a"})
	Contains(t, fmt.Sprint(err), "name")
}

func TestTargetLimits(t *testing.T) {
	files := Files{"a/SKILL.md": Skill("a"), "a/b/SKILL.md": ""}
	for i := range 200 {
		files[fmt.Sprint("a/", i)] = ""
	}
	s, _ := open(t, files)
	_, err := bundle.New(s, bundle.Options{Target: bundle.ClaudeAI})
	Contains(t, fmt.Sprint(err), "202 files", "second SKILL.md")
	Must(bundle.New(s, bundle.Options{Target: bundle.AnthropicAPI}))
}

func TestReadRefuses(t *testing.T) {
	type item struct {
		name string
		mode fs.FileMode
		size int
	}
	for want, items := range map[string][]item{
		`"../x" leads outside`: {{name: "../x"}}, `"a/../../x" leads outside`: {{name: "a/../../x"}}, `"/x" leads outside`: {{name: "/x"}},
		`"..\\x" leads outside`: {{name: `..\x`}}, `"C:/x" leads outside`: {{name: "C:/x"}},
		"link": {{name: "a", mode: fs.ModeSymlink}}, "device": {{name: "a", mode: fs.ModeNamedPipe}},
		`"A" is there twice`: {{name: "a"}, {name: "A"}}, `"a/b" is there twice`: {{name: "a"}, {name: "a/b"}},
		"hundred times": {{name: "a", size: 20 << 20}},
	} {
		var zipped, tarred bytes.Buffer
		zw, gz := zip.NewWriter(&zipped), gzip.NewWriter(&tarred)
		tw := tar.NewWriter(gz)
		for _, it := range items {
			h := &zip.FileHeader{Name: it.name, Method: zip.Deflate}
			h.SetMode(it.mode | 0o644)
			Must(Must(zw.CreateHeader(h)).Write(make([]byte, it.size)))
			kind := map[fs.FileMode]byte{0: tar.TypeReg, fs.ModeSymlink: tar.TypeLink, fs.ModeNamedPipe: tar.TypeFifo}[it.mode]
			OK(t, tw.WriteHeader(&tar.Header{Name: it.name, Size: int64(it.size), Typeflag: kind}))
			Must(tw.Write(make([]byte, it.size)))
		}
		OK(t, errors.Join(zw.Close(), tw.Close(), gz.Close()))
		for _, archive := range [][]byte{zipped.Bytes(), tarred.Bytes()} {
			_, err := bundle.Read(archive)
			Contains(t, fmt.Sprint(err), want)
		}
	}
}

func TestCatalog(t *testing.T) {
	dir := Tree(t, Files{
		"s/a/SKILL.md": Skill("p-kite"), "s/b/SKILL.md": "# B\nNo header.", "s/c/SKILL.md": Skill("茶"), "s/m/SKILL.md": Skill("m", "disable-model-invocation: true"),
		"p/skills/kite/SKILL.md": Skill("kite", "version: 3"), "p/skills/kite/a.md": "A",
	})
	files, diagnostics := bundle.Catalog(Load(t, skills.Dir(dir+"/s"), skills.Plugin(dir+"/p")))
	names := Names(Load(t, skills.FS(files)).List())
	Equal(t, names, []string{"b", "p-kite", fmt.Sprintf("p-kite-%08x", crc32.ChecksumIEEE([]byte("p:kite"))), fmt.Sprintf("skill-%08x", crc32.ChecksumIEEE([]byte("茶")))})
	OK(t, fstest.TestFS(files, names[2]+"/a.md"))
	Contains(t, fmt.Sprint(diagnostics), "only the user can invoke", "metadata: version")
}

func TestCorpus(t *testing.T) {
	flat := Data(t, "corpus/flat")
	r := Load(t, skills.Dir(flat))
	for _, e := range Must(os.ReadDir(flat)) {
		info, _, ok := r.Owner(flat + "/" + e.Name())
		if !ok {
			continue
		}
		s := Must(r.OpenAsUser(info.ID))
		b := Must(bundle.New(s, bundle.Options{}))
		files := Must(bundle.Read(pack(b, bundle.ArchiveOptions{})))
		again, _, err := skills.Parse(files, b.Name)
		OK(t, err)
		var fields map[string]any
		OK(t, yaml.Unmarshal(bytes.TrimSuffix(Must(fs.ReadFile(files, b.Name+"/SKILL.md")), []byte(s.Body)), &fields))
		Equal(t, []any{again.Description, strings.TrimSpace(fields["description"].(string)), fields["name"], again.Body, again.ManualOnly},
			[]any{s.Description, s.Description, b.Name, s.Body, s.ManualOnly})
	}

	files, _ := bundle.Catalog(r)
	strict := t.TempDir()
	OK(t, os.CopyFS(strict, files))
	for _, e := range Must(os.ReadDir(strict)) {
		Equal(t, Must(lint.Validate(strict+"/"+e.Name())), nil)
	}
}

func TestWhatIsWrittenCanBeRead(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems cannot hold these names")
	}
	r, _ := Registry(t, Files{
		"a/SKILL.md": Skill("a"), "a/key:value.md": "", "a/c:d": "", "a/X.md": "", "a/x.md": "", "a/" + strings.Repeat("d/", 40) + "deep.md": "",
		"a/zeros": strings.Repeat("\x00", 9<<20), "a/more-zeros": strings.Repeat("\x00", 9<<20), "a/site/.well-known/agent-skills/index.json": "{}",
	})
	b := Must(bundle.New(Must(r.Open("a")), bundle.Options{}))
	Contains(t, strings.Join(b.Notes, "\n"), "left out c:d", "left out x.md", "too long")
	for flat, pattern := range map[bool]string{true: "*", false: "a/*"} {
		var archive bytes.Buffer
		OK(t, b.Write(&archive, bundle.ArchiveOptions{Flat: flat, Format: map[bool]bundle.Format{true: bundle.TarGz}[flat]}))
		Equal(t, len(Must(fs.Glob(Must(bundle.Read(archive.Bytes())), pattern))), 5)
	}
}
