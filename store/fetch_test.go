package store_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

// An upstream is a working repository that has skills/tea.
type upstream struct {
	t   testing.TB
	dir string
}

func newUpstream(t *testing.T, initFlags ...string) upstream {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	u := upstream{t: t, dir: Tree(t, nil)}
	u.git(append([]string{"init", "-b", "main"}, initFlags...)...)
	u.commit(Files{"skills/tea/SKILL.md": Skill("tea") + "One."})
	return u
}

func (u upstream) git(args ...string) string {
	settings := []string{"-C", u.dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}
	out, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %v: %s", args, out)
	}
	return strings.TrimSpace(string(out))
}

func (u upstream) commit(files Files) {
	Write(u.t, u.dir, files)
	u.git("add", "-A")
	u.git("commit", "-m", "change")
}

func (u upstream) url() string { return "file://" + filepath.ToSlash(u.dir) }

// bare returns a bare copy, which a plain web server can serve.
func (u upstream) bare(name string) string {
	dir := Tree(u.t, nil) + "/" + name
	u.git("clone", "--bare", ".", dir)
	u.git("-C", dir, "update-server-info")
	return dir
}

func (u upstream) dumbHTTP(name string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(u.bare(name)))))
	u.t.Cleanup(server.Close)
	return server.URL + "/" + name
}

func (u upstream) bundle(refs string) string {
	file := Tree(u.t, nil) + "/kitchen.bundle"
	u.git("bundle", "create", file, refs)
	return file
}

// configure gives the user these git settings, as keys and values in turn.
func (u upstream) configure(pairs ...string) {
	u.t.Setenv("GIT_CONFIG_COUNT", fmt.Sprint(len(pairs)/2))
	for i := 0; i < len(pairs); i += 2 {
		u.t.Setenv(fmt.Sprint("GIT_CONFIG_KEY_", i/2), pairs[i])
		u.t.Setenv(fmt.Sprint("GIT_CONFIG_VALUE_", i/2), pairs[i+1])
	}
}

// standIn makes git read u in place of address, and reach no network.
func (u upstream) standIn(address string) {
	u.configure("url."+u.url()+".insteadOf", address)
	u.t.Setenv("GIT_ALLOW_PROTOCOL", "file")
}

// branchOff leaves tea as it is on a new branch, and changes it on main.
func (u upstream) branchOff(name string) {
	u.git("branch", name)
	u.commit(Files{"skills/tea/SKILL.md": Skill("tea") + "Two."})
}

func TestWhateverGitCloneTakes(t *testing.T) {
	const hub = "https://github.com/acme/kitchen"
	page := func(repo, branch, rest string) func(upstream) string {
		return func(u upstream) string {
			u.branchOff(branch)
			u.standIn(repo + ".git")
			return repo + rest
		}
	}
	scp := func(address, rest string) func(upstream) string {
		return func(u upstream) string {
			u.standIn(address)
			return address + rest
		}
	}
	for name, source := range map[string]func(u upstream) string{
		"a page on a branch with a slash": page(hub, "fix/AB-1", "/tree/fix/AB-1/skills/tea"),
		"the top page of such a branch":   page(hub, "fix/AB-1", "/tree/fix/AB-1"),
		"an escaped page of a file":       page(hub, "a/b/c", "/blob/a%2Fb/c/skills/tea/SKILL.md?plain=1"),
		"a page on GitLab":                page("https://gitlab.com/a/b/c", "fix/AB-1", "/-/tree/fix/AB-1/skills?ref_type=heads"),
		"a file URL":                      upstream.url,
		"a short commit":                  func(u upstream) string { return u.url() + "#" + u.git("rev-parse", "--short=9", "HEAD") },
		"dumb HTTP":                       func(u upstream) string { return u.dumbHTTP("kitchen.git") },
		"a URL without .git":              func(u upstream) string { u.branchOff("v1"); return u.dumbHTTP("kitchen") + "#v1" },
		"scp without a user":              scp("pantry:srv/kitchen", ""),
		"scp and a name":                  scp("git@pantry:kitchen.git", "@tea"),
		"a bundle":                        func(u upstream) string { return u.bundle("--all") },
		"a bundle without HEAD":           func(u upstream) string { return u.bundle("main") },
		"a bare repository":               func(u upstream) string { return u.bare("kitchen") },
		"a folder of a bare repository":   func(u upstream) string { return u.bare("kitchen.git") + "//skills/tea" },
		"a branch of a working folder":    func(u upstream) string { u.branchOff("v1"); return u.dir + "#v1" },
		"LFS without git-lfs": func(u upstream) string {
			if exec.Command("git", "lfs", "version").Run() == nil {
				u.t.Skip("git-lfs is installed")
			}
			pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 9\n"
			u.commit(Files{".gitattributes": "*.mp4 filter=lfs -text\n", "demo.mp4": pointer})
			u.configure("filter.lfs.process", "git-lfs filter-process", "filter.lfs.required", "true")
			return u.url()
		},
	} {
		for _, hash := range []string{"sha1", "sha256"} {
			t.Run(name+"/"+hash, func(t *testing.T) {
				u := newUpstream(t, "--object-format="+hash)
				s, dir := project(t, nil)
				Must(s.Install(t.Context(), source(u), none))
				Must(s.Update(t.Context(), nil, none))
				Equal(t, u.git("show", locked(dir, "tea")["commit"]+":skills/tea/SKILL.md"), Skill("tea")+"One.")
				OK(t, os.RemoveAll(s.Dir()))
				Must(s.InstallFrozen(t.Context(), none))
				Equal(t, snapshot(s.Dir())["tea/SKILL.md"], Skill("tea")+"One.")
			})
		}
	}
}

func TestAMissingBranchNamesTheOthers(t *testing.T) {
	s, _ := project(t, nil)
	Contains(t, fmt.Sprint(s.Install(t.Context(), newUpstream(t).url()+"#mian", none)), `no branch or tag "mian"`, "are: main")
}

// A webSite has a well-known index of its files, each of which is one skill.
type webSite struct {
	*httptest.Server
	mu    sync.Mutex
	files Files
	asked []string
}

// newWebSite serves each file through send.
func newWebSite(t *testing.T, files Files, send func(w http.ResponseWriter, name, body string)) *webSite {
	site := &webSite{files: files}
	site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.mu.Lock()
		defer site.mu.Unlock()
		name := path.Base(r.URL.Path)
		site.asked = append(site.asked, name)
		if name == "index.json" {
			send(w, name, site.index())
			return
		}
		send(w, name, site.files[name])
	}))
	t.Cleanup(site.Close)
	return site
}

func (site *webSite) index() string {
	var entries []map[string]string
	for _, file := range slices.Sorted(maps.Keys(site.files)) {
		name, extension, _ := strings.Cut(file, ".")
		kind := "archive"
		if extension == "md" {
			kind = "skill-md"
		}
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(site.files[file])))
		entries = append(entries, map[string]string{"name": name, "description": "D", "type": kind, "url": "/" + file, "digest": digest})
	}
	return string(Must(json.Marshal(map[string]any{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": entries})))
}

// change sets files, and returns what was asked for since the last call.
func (site *webSite) change(files Files) []string {
	site.mu.Lock()
	defer site.mu.Unlock()
	maps.Copy(site.files, files)
	asked := site.asked
	site.asked = nil
	return asked
}

func sendPlainly(w http.ResponseWriter, _, body string) { fmt.Fprint(w, body) }

func gzipOf(data string) string {
	var b bytes.Buffer
	gz := gzip.NewWriter(&b)
	Must(gz.Write([]byte(data)))
	Must(0, gz.Close())
	return b.String()
}

func zipOf(files Files) string {
	var b bytes.Buffer
	zw := zip.NewWriter(&b)
	for name, data := range files {
		Must(Must(zw.Create(name)).Write([]byte(data)))
	}
	Must(0, zw.Close())
	return b.String()
}

func tarGzOf(files Files) string {
	var b bytes.Buffer
	tw := tar.NewWriter(&b)
	for name, data := range files {
		Must(0, tw.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), Format: tar.FormatGNU}))
		Must(tw.Write([]byte(data)))
	}
	Must(0, tw.Close())
	return gzipOf(b.String())
}

func TestABusyServer(t *testing.T) {
	for name, c := range map[string]struct {
		status, refusals, requests int
		after, failure             string
	}{
		"429 for a second":   {status: 429, after: "1", refusals: 1, requests: 2},
		"503 until a date":   {status: 503, after: "Mon, 02 Jan 2006 15:04:05 GMT", refusals: 2, requests: 3},
		"busy for ever":      {status: 429, after: "0", refusals: 99, requests: 5, failure: "it is busy"},
		"busy for an hour":   {status: 503, after: "3600", refusals: 1, requests: 1, failure: "again in 1h"},
		"without the header": {status: 503, refusals: 1, requests: 1, failure: "answered 503"},
	} {
		t.Run(name, func(t *testing.T) {
			site := newWebSite(t, Files{"tea.md": Skill("tea")}, func(w http.ResponseWriter, _, body string) {
				if c.refusals--; c.refusals >= 0 {
					w.Header().Set("Retry-After", c.after)
					w.WriteHeader(c.status)
				}
				fmt.Fprint(w, body)
			})
			s, _ := project(t, nil)
			_, err := s.Install(t.Context(), site.URL+"/tea.md", none)
			Equal(t, err != nil, c.failure != "")
			Contains(t, fmt.Sprint(err), c.failure)
			Equal(t, len(site.change(nil)), c.requests)
		})
	}
}

func TestContentEncoding(t *testing.T) {
	tea := Files{"SKILL.md": Skill("tea")}
	for name, c := range map[string]struct {
		file, body string
		asStored   bool
	}{
		"a SKILL.md":                     {file: "tea.md", body: Skill("tea")},
		"a zip":                          {file: "tea.zip", body: zipOf(tea)},
		"a tar.gz, compressed again":     {file: "tea.tar.gz", body: tarGzOf(tea)},
		"a tar.gz that is only labelled": {file: "tea.tar.gz", body: tarGzOf(tea), asStored: true},
	} {
		t.Run(name, func(t *testing.T) {
			site := newWebSite(t, Files{c.file: c.body}, func(w http.ResponseWriter, name, body string) {
				w.Header().Set("Content-Encoding", "gzip")
				if name != c.file || !c.asStored {
					body = gzipOf(body)
				}
				fmt.Fprint(w, body)
			})
			for _, source := range []string{site.URL, site.URL + "/" + c.file} {
				s, _ := project(t, nil)
				Must(s.Install(t.Context(), source, none))
				Equal(t, snapshot(s.Dir()+"/tea"), tea)
			}
		})
	}
}

func TestAFileNameThatIsNotUTF8(t *testing.T) {
	const gbk = "\xcb\xb5\xc3\xf7"
	with := func(name string) Files { return Files{"SKILL.md": Skill("tea"), "a.md": "A", name: "B"} }
	for name, c := range map[string]struct {
		file, body, said string
		installs         bool
	}{
		"GBK in a zip":               {"tea.zip", zipOf(with(gbk + ".md")), `\xf7.md`, true},
		"Latin-1 in a tar.gz":        {"tea.tar.gz", tarGzOf(with("caf\xe9.md")), `caf\xe9.md`, true},
		"a last byte of a backslash": {"tea.zip", zipOf(with("\x95\x5c")), `\x95`, true},
		"the skill's own folder":     {"tea.zip", zipOf(Files{gbk + "/SKILL.md": Skill("tea")}), "not UTF-8", false},
		"one that escapes":           {"tea.zip", zipOf(with("../" + gbk)), "leads outside", false},
	} {
		t.Run(name, func(t *testing.T) {
			site := newWebSite(t, Files{c.file: c.body}, sendPlainly)
			for _, source := range []string{site.URL, Tree(t, Files{c.file: c.body}) + "/" + c.file} {
				s, _ := project(t, nil)
				report, err := s.Install(t.Context(), source, none)
				Equal(t, err == nil, c.installs)
				Contains(t, fmt.Sprint(report.Skipped, err), c.said)
				if c.installs {
					Contains(t, fmt.Sprint(report.Skipped), "not UTF-8")
					Equal(t, snapshot(s.Dir()+"/tea"), Files{"SKILL.md": Skill("tea"), "a.md": "A"})
				}
			}
		})
	}
}
