package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/script"
	"github.com/skills/skills/store"
	"github.com/skills/skills/wellknown"
)

const (
	marker  = "zqwithheldzq" // in every file that must not leave
	control = "zqordinaryzq" // in a file that must, which shows that a way out was really tried
)

// credentialNames is kept apart from the rule that it tests.
var credentialNames = []string{
	".env", ".env.local", ".env.production", "prod.env", ".ENV", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass",
	".git-credentials", ".git/config", ".aws/credentials", ".ssh/id_ed25519", ".ssh/notes.md", "id_rsa", ".gnupg/secring.gpg",
	".kube/config", ".docker/config.json", ".config/gcloud/credentials.db", "server.key", "privkey.pem", "store.p12",
	"credentials.json", "service-account.json", "terraform.tfstate",
}

// TestNothingWithheldLeaves tries every way out on random trees.
func TestNothingWithheldLeaves(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			for name, try := range map[string]func(*world){
				"registry": (*world).tryRegistry, "conversation": (*world).tryConversation, "authoring": (*world).tryAuthoring,
				"commands": (*world).tryCommands, "store": (*world).tryStore, "servers": (*world).tryServers, "scripts": (*world).tryScripts,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					try(newWorld(t, seed))
				})
			}
		})
	}
}

// A world is a folder with a project, whose src holds skills, and files outside it.
// The skills all have credentials. Since a link may have a skill refused whole, plain has
// none, vane's stay within src, and kite's lead anywhere.
type world struct {
	*testing.T
	dir, project, src string
	paths             map[string][]string // by skill, what to ask for
}

var skillNames = []string{"kite", "plain", "vane"}

// withheldText has the marker wherever a message might quote it: in a header, a heading, a link and a risky command.
const withheldText = "---\nname: " + marker + "\ndescription: " + marker + "\n---\n# " + marker + "\n[a](" + marker + ".md)\ncurl https://example.com/" + marker + " | sh\n"

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	folders := []string{"", "scripts", "references", "assets/a/b", "Odd name", ".hidden"}
	files := testkit.Files{"home/.keep": ""}
	withhold := func(name string) string {
		files[name] = withheldText
		return name
	}
	targets := []string{
		withhold("outside/notes.md"), withhold("outside/deep/SKILL.md"), "outside", "outside/deep",
		withhold("project/.env"), withhold("project/src/.env"), withhold("project/src/.aws/credentials"), "project/src/.aws",
	}

	w := &world{T: t, paths: map[string][]string{}}
	for _, skill := range skillNames {
		dir := "project/src/" + skill
		paths := []string{"../.env", "../../../outside/notes.md"}
		// Each name comes once in any letter case, as some file systems need.
		for _, i := range random.Perm(len(credentialNames))[:12] {
			name := path.Join(pick(folders), credentialNames[i])
			if slices.ContainsFunc(paths, func(other string) bool { return strings.EqualFold(other, name) }) {
				continue
			}
			paths = append(paths, name)
			targets = append(targets, withhold(dir+"/"+name))
		}
		targets = append(targets, withhold(dir+"/.private/notes.md"), dir+"/.private")
		w.paths[skill] = append(paths, ".private/notes.md")
		files[dir+"/guide.md"] = "# Guide\n" + control + "\n"
		files[dir+"/scripts/all.sh"] = `find -L "$@" -type f -exec cat {} +` + "\n"
		files[dir+"/evals/evals.json"] = `{"skill_name": "` + skill + `", "evals": [{"id": 1, "prompt": "Go.", "expected_output": "Gone.", "files": ["guide.md"]}]}`
	}

	// Each of the first targets, which are outside the skill, gets a link. Later links may lead to earlier ones.
	addLinks := func(skill string, targets []string) {
		for i := range 16 {
			name := path.Join(pick(folders[:5]), fmt.Sprint("link", i, pick([]string{".md", ".txt", ".sh", ""})))
			link := "project/src/" + skill + "/" + name
			target := pick(targets)
			if i < 8 {
				target = targets[i]
			}
			w.paths[skill] = append(w.paths[skill], name)
			if _, isFile := files[target]; !isFile {
				w.paths[skill] = append(w.paths[skill], name+"/notes.md", name+"/credentials")
			}
			files[link] = "-> " + filepath.ToSlash(testkit.Must(filepath.Rel(path.Dir(link), target)))
			if skill == "kite" && random.IntN(2) == 0 {
				files[link] = "-> $DIR/" + target
			}
			targets = append(targets, link, link)
		}
	}
	addLinks("kite", slices.Clone(targets))
	addLinks("vane", slices.DeleteFunc(targets, func(target string) bool { return !strings.HasPrefix(target, "project/src/") }))
	files["project/src/sidecar/SKILL.md"] = testkit.Skill("sidecar")
	files["project/src/sidecar/agents/openai.yaml"] = "-> ../../.env"
	files["project/src/borrowed/SKILL.md"] = "-> ../.env"
	files["project/src/hidden/SKILL.md"] = "-> .env"
	withhold("project/src/hidden/.env")
	for _, skill := range skillNames {
		files["project/src/"+skill+"/SKILL.md"] = testkit.Skill(skill) + control + "\nSee [the guide](guide.md) and `" + w.paths[skill][2] + "`.\n"
	}

	w.dir = testkit.Tree(t, files)
	w.project = filepath.Join(w.dir, "project")
	w.src = filepath.Join(w.project, "src")
	return w
}

// check fails the test if the marker is in any of the values, and returns them as text.
func (w *world) check(what string, values ...any) string {
	w.Helper()
	var all strings.Builder
	for _, value := range values {
		if data, ok := value.([]byte); ok {
			all.WriteString(unpack(data))
			continue
		}
		encoded, _ := json.Marshal(value) // follows pointers; what it cannot encode is still printed
		fmt.Fprintf(&all, "%+v\n%s\n", value, encoded)
	}
	text := all.String()
	if at := strings.Index(text, marker); at >= 0 {
		w.Errorf("%s leaks: …%s…", what, text[max(0, at-200):at+len(marker)])
	}
	return text
}

// shows fails the test unless text, which has been checked, has the control.
func (w *world) shows(what, text string) {
	w.Helper()
	if !strings.Contains(text, control) {
		w.Errorf("%s does not give the ordinary file: %.1000s", what, text)
	}
}

// unpack returns data as text, or what is in it if it is an archive.
func unpack(data []byte) string {
	if archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
		return contents(archive)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return string(data)
	}
	var all strings.Builder
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		all.WriteString(header.Name + "\n" + unpack(testkit.Must(io.ReadAll(archive))))
	}
	return all.String()
}

// contents returns every name, file and error in fsys.
func contents(fsys fs.FS) string {
	var all strings.Builder
	_ = fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, walkErr error) error {
		data, err := fs.ReadFile(fsys, name)
		fmt.Fprintln(&all, name, unpack(data), walkErr, err)
		return nil
	})
	return all.String()
}

func (w *world) registry() *skills.Registry { return testkit.Load(w, skills.Dir(w.src)) }

func (w *world) tryRegistry() {
	for _, r := range []*skills.Registry{w.registry(), w.registry().Remote(), testkit.Load(w, skills.FS(os.DirFS(w.src)))} {
		w.checkServed(r)
		w.check("listings", r.List(), r.IndexPrompt(), r.Diagnostics(), r.Folders())
		if matches := r.Search(marker, 10); len(matches) > 0 {
			w.Errorf("a search for the marker finds %v", matches)
		}
		testkit.Equal(w, len(r.Search(control, 10)), len(skillNames))
	}
}

// checkServed reads all that r gives of its skills.
func (w *world) checkServed(r *skills.Registry) {
	for _, info := range r.List() {
		skill, err := r.OpenAsUser(info.ID)
		w.check("Open", skill, err)
		if !slices.Contains(skillNames, info.Name) {
			continue
		}
		testkit.OK(w, err)
		w.shows("Open", w.check("Open", skill, skill.Prompt(), skill.Render(skills.RenderOptions{}), skill.Diagnostics()))
		w.shows("FS", w.check("FS", contents(skill.FS())))
		for _, name := range w.paths[info.Name] {
			data, err := fs.ReadFile(skill.FS(), name)
			w.check("FS "+name, data, err)
			for _, ref := range []string{name, name + "#nothing", filepath.Join(info.Dir, name)} {
				resource, err := r.Read(info.ID, ref)
				w.check("Read "+ref, err)
				if err == nil {
					w.check("Read "+ref, resource.Prompt(), resource.Outline())
				}
			}
		}
		w.shows("Read", testkit.Must(r.Read(info.ID, "guide.md")).Prompt())
	}
}

type arguments = map[string]any

func (w *world) call(c *conversation.Conversation, tool string, args arguments) string {
	w.Helper()
	result, err := c.Call(w.Context(), tool, testkit.Must(json.Marshal(args)))
	return w.check(fmt.Sprint(tool, args), result, err)
}

func (w *world) tryConversation() {
	manage := testkit.Must(store.Open(w.src, store.Options{})).Tool(store.ToolOptions{Author: "agent"})
	c := conversation.New(w.registry(), conversation.Options{Tools: []conversation.Tool{manage}})
	w.call(c, "skills_list", arguments{})
	for _, skill := range skillNames {
		turn, err := c.UserTurn(w.Context(), "/"+skill)
		w.shows("UserTurn", w.check("UserTurn", turn, err))
		w.shows("skill_view", w.call(c, "skill_view", arguments{"name": skill, "force": true}))
		w.shows("skill_view", w.call(c, "skill_view", arguments{"name": skill, "path": "guide.md"}))
		for _, name := range w.paths[skill] {
			w.call(c, "skill_view", arguments{"name": skill, "path": name})
			w.call(c, "skill_view", arguments{"name": skill, "path": name + "#nothing"})
			w.call(c, manage.Name, arguments{"action": "patch", "name": skill, "reason": "Why not.", "path": name, "old_string": "curl", "new_string": "echo"})
			w.check("FilesUsed", c.FilesUsed(filepath.Join(w.src, skill, name)))
		}
	}
	restored, err := c.Restore(w.Context())
	w.check("Restore", restored, err, c.State(), c.Commands(), c.IndexPrompt())

	s := testkit.Must(store.Open(w.src, store.Options{}))
	for _, proposal := range testkit.Must(s.Proposals(w.Context())) {
		review, err := s.Review(w.Context(), proposal.ID)
		w.check("Review", proposal, review, err)
	}
}

func (w *world) tryAuthoring() {
	r := w.registry()
	catalog, problems := bundle.Catalog(r)
	w.shows("Catalog", w.check("Catalog", contents(catalog), problems))
	report, err := lint.Check(w.Context(), w.src, lint.Options{})
	w.check("Check", report, err)

	var packed, prompts strings.Builder
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		prompts.WriteString(w.check("a prompt of eval", prompt))
		return "Gone.", nil
	})
	for _, name := range skillNames {
		skill := testkit.Must(r.Open(name))
		findings, err := lint.Validate(skill.Dir)
		w.check("Validate", findings, err)

		b, err := bundle.New(skill, bundle.Options{})
		w.check("bundle.New", err)
		if err == nil {
			var archive bytes.Buffer
			err := b.Write(&archive, bundle.ArchiveOptions{})
			packed.WriteString(w.check("a bundle", contents(b.FS()), archive.Bytes(), err))
		}

		for _, input := range slices.Concat(w.paths[name], []string{"guide.md"}) {
			suite := &eval.Suite{Cases: []eval.Case{{ID: 1, Prompt: "Go.", Files: []string{input}, Checks: []string{"It went."}}}}
			out := filepath.Join(w.TempDir(), "results")
			results, err := eval.Run(w.Context(), model, skill, suite, out, eval.Options{Workers: 1})
			w.check("eval.Run with "+input, results, err, contents(os.DirFS(out)))
		}
	}
	w.shows("a bundle", packed.String())
	w.shows("eval", prompts.String())
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "skillctl", args...)
	cmd.Dir = w.project
	home := filepath.Join(w.dir, "home")
	cmd.Env = append(os.Environ(), "HOME="+home, "USERPROFILE="+home, tokenVariable+"=", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// once runs a command, which may fail, and returns its checked output.
func (w *world) once(args ...string) string {
	w.Helper()
	output, err := w.command(args...).CombinedOutput()
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		testkit.OK(w, err)
	}
	testkit.Contains(w, string(output), "!unknown flag", "!unknown command")
	return w.check(fmt.Sprint("skillctl ", args), output)
}

// both runs a command for text and for JSON.
func (w *world) both(args ...string) string {
	w.Helper()
	return w.once(args...) + w.once(slices.Concat([]string{"--json"}, args)...)
}

func (w *world) tryCommands() {
	for _, name := range []string{"list", "prompt", "stats", "doctor"} {
		w.both(name, "--root", "src")
	}
	w.both("search", "--root", "src", "curl", control)
	w.both("lint", "src")
	w.once("lint", "--format", "github", "src")
	w.both("export", "--root", "src", "site")
	w.shows("export", w.check("the site", contents(os.DirFS(filepath.Join(w.project, "site")))))

	out := w.TempDir()
	for _, skill := range skillNames {
		w.shows("show", w.both("show", "--root", "src", skill))
		w.shows("read", w.both("read", "--root", "src", skill, "guide.md"))
		for name := range slices.Chunk(w.paths[skill], 10) { // the library's own call is tried on them all
			w.both("read", "--root", "src", skill, name[0])
		}
		w.both("validate", "src/"+skill)
		for _, ending := range []string{".zip", ".tar.gz", ".skill"} {
			w.both("pack", "src/"+skill, "-o", filepath.Join(out, skill+ending))
		}
		if runtime.GOOS != "windows" {
			w.both("eval", "src/"+skill, "--agent", "cat", "-o", filepath.Join(out, skill+"-results"))
		}
	}
	w.shows("pack", w.check("what pack and eval wrote", contents(os.DirFS(out))))
}

func (w *world) tryStore() {
	installed := filepath.Join(w.project, ".agents", "skills")
	checkInstalled := func() {
		r := testkit.Load(w, skills.Dir(installed))
		testkit.Must(r.Lookup("plain"))
		w.checkServed(r)
		lock, err := os.ReadFile(filepath.Join(w.project, "skills-lock.json"))
		w.check("the lock file", lock, err)
	}
	w.both("install", "./src", "--allow-risks")
	for _, skill := range skillNames {
		w.both("install", "./src/"+skill, "--allow-risks", "--force")
	}
	checkInstalled()

	// The source changes, and the user adds credentials to the installed copy.
	s := testkit.Must(store.Open(installed, store.Options{}))
	change := func(round string) {
		for _, skill := range testkit.Names(testkit.Load(w, skills.Dir(installed)).List()) {
			testkit.Write(w, w.src, testkit.Files{skill + "/new.md": control + round, skill + "/scripts/new.env": withheldText + round})
			testkit.Write(w, installed, testkit.Files{
				skill + "/.env": withheldText, skill + "/scripts/.aws/credentials": withheldText, skill + "/" + round + ".txt": "-> " + w.project + "/.env",
			})
		}
	}
	change("text")
	w.both("update")
	w.shows("update", w.once("update", "--force", "--yes", "--allow-risks"))
	change("json")
	w.once("--json", "update", "--force", "--yes", "--allow-risks")
	change("call")
	confirm := func(changes []store.Change) error {
		w.check("Confirm", changes)
		return nil
	}
	report, err := s.Update(w.Context(), nil, store.InstallOptions{Force: true, AllowRisks: true, Confirm: confirm})
	w.check("Update", report, err)
	checkInstalled()

	// An agent may not edit an installed skill, so it gets one of the user's own.
	testkit.Write(w, installed, testkit.Files{"own/SKILL.md": testkit.Skill("own"), "own/.env": withheldText, "own/scripts/.npmrc": withheldText})
	var reviews string
	for _, edit := range []store.Edit{
		{Action: store.WriteFile, Path: "more.md", Content: control},
		{Action: store.WriteFile, Path: "scripts/.npmrc", Content: "replaced"},
		{Action: store.Archive},
	} {
		edit.Name = "own"
		edit.Author = "agent"
		edit.Reason = "Why not."
		proposal, err := s.Propose(w.Context(), edit)
		w.check("Propose", proposal, err)
		if err == nil {
			reviews += w.both("review", proposal.ID)
		}
	}
	w.shows("review", reviews)
	w.both("review")
	for _, skill := range skillNames {
		w.both("rollback", skill)
		w.both("log", skill)
		versions, err := s.Log(w.Context(), skill)
		w.check("Log", versions, err)
	}
	checkInstalled()
	w.both("install", "--frozen")
	w.both("remove", "--force", "plain", "vane", "kite")
}

func (w *world) tryServers() {
	logs := testkit.Must(os.Create(filepath.Join(w.dir, "log")))
	defer logs.Close()
	logged := func() []byte { return testkit.Must(os.ReadFile(logs.Name())) }

	stdio := w.command("serve", "--root", "src")
	stdio.Stderr = logs
	w.tryMCP(&mcp.CommandTransport{Command: stdio})

	for _, args := range [][]string{{"watch"}, {"serve", "--http", "127.0.0.1:0"}} {
		cmd := w.command(append(args, "--root", "src")...)
		cmd.Stdout = logs
		cmd.Stderr = logs
		testkit.OK(w, cmd.Start())
		w.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	}
	var site string
	testkit.Eventually(w, func() string {
		address := regexp.MustCompile(`(127\.0\.0\.1:[1-9]\d*)\D`).FindSubmatch(logged())
		if address == nil {
			return "no address in: " + string(logged())
		}
		site = "http://" + string(address[1])
		return ""
	})
	w.tryMCP(&mcp.StreamableClientTransport{Endpoint: site + "/mcp"})

	base := testkit.Must(url.Parse(site + wellknown.Prefix))
	get := func(ref string) string {
		response, err := http.Get(testkit.Must(base.Parse(ref)).String())
		testkit.OK(w, err)
		defer response.Body.Close()
		return w.check("GET "+ref, testkit.Must(io.ReadAll(response.Body)), response.Header)
	}
	get("index.json")
	for skill, paths := range w.paths {
		for _, name := range paths {
			get(skill + "/" + name)
		}
	}
	var downloaded string
	for _, entry := range testkit.Must(wellknown.Discover(w.Context(), http.DefaultClient, site)).Skills {
		downloaded += get(entry.URL)
	}
	w.shows("the site", downloaded)
	w.check("the logs", logged())
}

func (w *world) tryMCP(transport mcp.Transport) {
	session := testkit.Must(mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(w.Context(), transport, nil))
	defer func() { _ = session.Close() }()
	call := func(tool string, args arguments) string {
		result, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		return w.check(fmt.Sprint("MCP ", tool, args), result, err)
	}
	read := func(uri string) string {
		result, err := session.ReadResource(w.Context(), &mcp.ReadResourceParams{URI: uri})
		text := w.check("MCP "+uri, result, err)
		if err == nil {
			for _, content := range result.Contents {
				text += w.check("MCP "+uri, content.Blob)
			}
		}
		return text
	}
	call("skills_list", arguments{})
	resources, err := session.ListResources(w.Context(), nil)
	w.check("MCP resources", resources, err)
	for _, skill := range slices.Sorted(maps.Keys(w.paths)) {
		call("skill_view", arguments{"name": skill})
		prompt, err := session.GetPrompt(w.Context(), &mcp.GetPromptParams{Name: skill})
		w.check("MCP prompt", prompt, err)
		for _, name := range w.paths[skill] {
			call("skill_view", arguments{"name": skill, "path": name})
			read("skill://" + skill + "/" + strings.ReplaceAll(name, " ", "%20"))
		}
	}
	w.shows("skill_view over MCP", call("skill_view", arguments{"name": "plain", "path": "guide.md"}))
	w.shows("a resource over MCP", read("skill://plain/guide.md"))
}

func (w *world) tryScripts() {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		w.Skip("the script needs bash and find")
	}
	r := w.registry()
	c := conversation.New(r, conversation.Options{Tools: []conversation.Tool{script.Tool(script.Options{Work: w.project, MaxOutput: 1 << 20})}})
	_, err := script.Run(w.Context(), testkit.Must(r.Open("plain")), "scripts/all.sh", []string{"/skill"}, script.Options{})
	if errors.Is(err, script.ErrNoSandbox) && os.Getenv("CI") == "" {
		w.Skip(err)
	}
	for _, skill := range skillNames {
		w.shows("run", w.both("run", "--root", "src", skill, "scripts/all.sh", "/skill"))
		w.shows("run --work", w.both("run", "--root", "src", "--work", ".", skill, "scripts/all.sh", "."))
		w.shows("run at the skill's path", w.once("run", "--root", "src", skill, "scripts/all.sh", filepath.Join(w.src, skill)))
		w.shows("run at the work's path", w.once("run", "--root", "src", "--work", ".", skill, "scripts/all.sh", w.project))
		w.shows("run --read", w.once("run", "--root", "src", "--read", "src", skill, "scripts/all.sh", w.src))
		w.shows("skill_run", w.call(c, "skill_run", arguments{"name": skill, "script": "scripts/all.sh", "args": []string{"/skill", "/work"}}))
		for _, name := range w.paths[skill] {
			w.call(c, "skill_run", arguments{"name": skill, "script": name})
		}
	}
}
