package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
	"github.com/skills/skills/source/sqlsource"
)

type texts = map[string]string

func TestProgram(t *testing.T) {
	Contains(t, Must(putAndIndex(ctx, newSQLite(t).address, "../../harness/skills/brew-tea")), "brew-tea")
}

func testConformance(t *testing.T, d database) {
	scope := d.open(t).Scope("acme")
	OK(t, sourcetest.TestSource(ctx, scope, sourcetest.Options{
		Put: func(ctx context.Context, key string, files map[string]source.File) error {
			return errOf(scope.Put(ctx, key, Must(source.FS(files))))
		},
		Delete: func(ctx context.Context, key string) error { return errOf(scope.Delete(ctx, key)) },
	}))
	pinned := Must(scope.At(ctx, 3))
	OK(t, sourcetest.TestSource(ctx, pinned, sourcetest.Options{}))
}

func testRequests(t *testing.T, d database) {
	if d.dialect == sqlsource.SQLite {
		d.address += "?_pragma=synchronous(off)" // only to fill it sooner
	}
	db := d.open(t)
	scope := db.Scope("acme")
	for i := range 998 {
		put(scope, fmt.Sprint("skill-", i), "Does a job.")
	}
	irregular := "\n---\nname: irregular\ndescription: Starts with a blank line.\n---\nGo.\n"
	Must(scope.Put(ctx, "", fstest.MapFS{"SKILL.md": {Data: []byte(irregular)}}))
	Must(scope.Put(ctx, "bare", fstest.MapFS{"SKILL.md": {Data: []byte("Has no header.")}}))
	requests := func(step func()) int64 {
		db.requests.Store(0)
		step()
		return db.requests.Load()
	}
	var r *skills.Registry
	got := map[string]int64{
		"load":        requests(func() { r = Load(t, skills.From(scope)) }),
		"idle reload": requests(func() { Must(r.Reload(ctx)) }),
		"open":        requests(func() { Contains(t, Must(r.Open("skill-7")).Prompt(), "notes.md") }),
		// The second request shows that the first left the file in the database.
		"read": requests(func() { Must(r.Read("skill-7", "notes.md")) }),
	}
	Equal(t, len(r.List()), 1000)
	Equal(t, got, map[string]int64{"load": 1, "idle reload": 1, "open": 1, "read": 2})
}

func TestCorpusLoadsInOneQuery(t *testing.T) {
	corpus := Data(t, "corpus/flat")
	d := newSQLite(t)
	d.address += "?_pragma=synchronous(off)" // only to fill it sooner
	db := d.open(t)
	scope := db.Scope("acme")
	folder := fstest.MapFS{}
	for _, entry := range Must(os.ReadDir(corpus)) {
		markdown, err := os.ReadFile(corpus + "/" + entry.Name() + "/SKILL.md")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		OK(t, err)
		file := &fstest.MapFile{Data: markdown}
		folder[entry.Name()+"/SKILL.md"] = file
		if _, err := scope.Put(ctx, entry.Name(), fstest.MapFS{"SKILL.md": file}); !errors.Is(err, skills.ErrDamaged) {
			OK(t, err)
		}
	}
	described := func(root skills.Root) texts {
		all := texts{}
		for _, info := range Load(t, root).List() {
			all[info.Name] = fmt.Sprint(info.Description, info.ManualOnly)
		}
		return all
	}
	db.requests.Store(0)
	got := described(skills.From(scope))
	t.Logf("%d files give %d skills in %d queries", len(folder), len(got), db.requests.Load())
	Equal(t, db.requests.Load(), 1)
	Equal(t, got, described(skills.FS(folder)))
}

func testPut(t *testing.T, d database) {
	scope := d.open(t).Scope("acme")
	stored := func(key string) map[string]fs.FileMode {
		modes := map[string]fs.FileMode{}
		OK(t, fs.WalkDir(Must(scope.Files(ctx, key, "")), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				modes[name] = Must(entry.Info()).Mode()
			}
			return err
		}))
		return modes
	}
	t.Run("a folder", func(t *testing.T) {
		dir := Tree(t, Files{
			"secret": "outside", "a/SKILL.md": Skill("deploy"), "a/.env": "KEY=1", "a/empty": "",
			"a/run.sh": "true", "a/out": "-> ../secret", "a/in": "-> run.sh",
		})
		OK(t, os.Chmod(dir+"/a/run.sh", 0o700))
		saved := Must(scope.Put(ctx, "", os.DirFS(dir+"/a")))
		Equal(t, stored("deploy"), map[string]fs.FileMode{"SKILL.md": 0o644, "empty": 0o644, "run.sh": 0o755, "in": 0o755})
		var omitted []string
		for _, omission := range saved.Omitted {
			omitted = append(omitted, omission.Path)
		}
		Equal(t, omitted, []string{".env", "out"})
		Equal(t, Must(scope.Put(ctx, "", os.DirFS(dir+"/a"))).Version, saved.Version)
	})
	t.Run("a link out of the folder that holds the skill", func(t *testing.T) {
		dir := Tree(t, Files{"secret": "outside", "a/SKILL.md": Skill("inner"), "a/out": "-> ../secret"})
		Must(scope.Put(ctx, "", os.DirFS(dir)))
		Equal(t, stored("inner"), map[string]fs.FileMode{"SKILL.md": 0o644})
	})
	t.Run("a zip from a Mac", func(t *testing.T) {
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		OK(t, w.AddFS(fstest.MapFS{
			"tea/skill.md":            {Data: []byte("\ufeff---\r\ndescription: Brews.\r\n---\r\nBoil.")},
			"tea/run.sh":              {Data: []byte("true"), Mode: 0o755},
			"__MACOSX/tea/._skill.md": {Data: []byte{0}},
		}))
		OK(t, w.Close())
		Must(scope.Put(ctx, "", Must(bundle.Read(archive.Bytes()))))
		Equal(t, stored("tea"), map[string]fs.FileMode{"SKILL.md": 0o644, "run.sh": 0o755})
	})
	t.Run("a skill that is named by its key", func(t *testing.T) {
		nameless := fstest.MapFS{"SKILL.md": {Data: []byte("---\ndescription: Has no name.\n---\nGo.")}}
		Must(scope.Put(ctx, "by-key", nameless))
		Equal(t, Must(Load(t, skills.From(scope)).Open("by-key")).Body, "Go.")
		wantError(t, errOf(scope.Put(ctx, "", nameless)), fs.ErrInvalid)
	})
}

func testRefusals(t *testing.T, d database) {
	scope := d.open(t).Scope("acme")
	huge := Tree(t, Files{"SKILL.md": Skill("a"), "video": ""})
	OK(t, os.Truncate(huge+"/video", sqlsource.MaxBytes))
	lostSidecar := Tree(t, Files{"policy": "", "a/SKILL.md": Skill("a"), "a/agents/openai.yaml": "-> ../../policy"})
	cases := map[string]struct {
		folder fs.FS
		want   error
	}{
		"no skill":        {fstest.MapFS{"README.md": {}}, skills.ErrNotFound},
		"an empty skill":  {fstest.MapFS{"SKILL.md": {}}, skills.ErrDamaged},
		"a broken link":   {os.DirFS(Tree(t, Files{"SKILL.md": Skill("a"), "b": "-> c"})), fs.ErrInvalid},
		"a lost sidecar":  {os.DirFS(lostSidecar + "/a"), fs.ErrInvalid},
		"too many bytes":  {os.DirFS(huge), skills.ErrTooLarge},
		"no files at all": {nil, fs.ErrInvalid},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { wantError(t, errOf(scope.Put(ctx, "a", c.folder)), c.want) })
	}
	Equal(t, Must(scope.Version(ctx)), 0)
}

func testAwkwardText(t *testing.T, d database) {
	db := d.open(t)
	keys := []string{"a", "A", "a ", "%", "_", "a%", `'; --`, `"$1?`, "1", "01", "1.0", "é", "e\u0301", strings.Repeat("x", 256)}
	ids := append([]string{"../a", `a\`, "a/"}, keys...)
	for _, id := range ids {
		put(db.Scope(id), "own", "of "+id+".")
	}
	for _, id := range ids {
		Equal(t, bodies(Load(t, skills.From(db.Scope(id)))), texts{"own": "of " + id + "."})
	}
	scope, want := db.Scope("keys"), texts{}
	for i, key := range keys {
		name := fmt.Sprint("skill-", i)
		Must(scope.Put(ctx, key, folder(name, name)))
		want[name] = name
	}
	Equal(t, bodies(Load(t, skills.From(scope))), want)

	for _, bad := range []string{"", "a\x00", "a\xff", strings.Repeat("x", 257)} {
		wantError(t, errOf(db.Scope(bad).Put(ctx, "a", folder("a", "A."))), fs.ErrInvalid)
		wantError(t, errOf(db.Scope(bad).List(ctx, "")), fs.ErrInvalid)
		wantError(t, errOf(db.Scope(bad).Files(ctx, "own", "")), fs.ErrInvalid)
	}
	for _, bad := range []string{".", "../a", "/a", `a\b`, "a\x00", "a\xff", strings.Repeat("x", 257), "a/b/c/d/e/f/g/h/i"} {
		wantError(t, errOf(scope.Put(ctx, bad, folder("a", "A."))), fs.ErrInvalid)
		wantError(t, errOf(scope.Delete(ctx, bad)), fs.ErrInvalid)
		wantError(t, errOf(scope.Files(ctx, bad, "")), fs.ErrNotExist)
	}
	othersRevision := Must(db.Scope("a").History(ctx, "own"))[0].Revision
	wantError(t, errOf(scope.Files(ctx, "own", othersRevision)), fs.ErrNotExist)
}

func testHistory(t *testing.T, d database) {
	scope, elsewhere := d.open(t).Scope("acme"), d.open(t).Scope("acme")
	put(scope, "a", "one")
	stale := Load(t, skills.From(elsewhere))
	put(scope, "a", "two")
	put(scope, "b", "other")
	Must(scope.Delete(ctx, "a"))
	Must(scope.Undo(ctx, "a"))
	Must(scope.Restore(ctx, "a", 1))
	Must(scope.Undo(ctx, "b"))
	versions := []texts{
		{}, {"a": "one"}, {"a": "two"}, {"a": "two", "b": "other"}, {"b": "other"},
		{"a": "two", "b": "other"}, {"a": "one", "b": "other"}, {"a": "one"},
	}
	for version, want := range versions {
		Equal(t, bodies(Load(t, skills.From(Must(elsewhere.At(ctx, int64(version)))))), want)
	}
	var changed []int64
	for _, change := range Must(scope.History(ctx, "a")) {
		changed = append(changed, change.Version)
	}
	Equal(t, changed, []int64{6, 5, 4, 2, 1})

	put(scope, "a", "three")
	Equal(t, string(Must(stale.Read("a", "notes.md")).Data), "one")
	wantError(t, errOf(scope.At(ctx, 99)), fs.ErrInvalid)
	wantError(t, errOf(scope.Delete(ctx, "b")), fs.ErrNotExist)
	wantError(t, errOf(scope.Undo(ctx, "unknown")), fs.ErrNotExist)
}

func testPrune(t *testing.T, d database) {
	db := d.open(t)
	scope := db.Scope("acme")
	put(scope, "old", "untouched")
	first := put(scope, "a", "one")
	stale := Load(t, skills.From(scope))
	pinned := Load(t, skills.From(Must(scope.At(ctx, first))))
	opened := Must(scope.Files(ctx, "a", ""))
	second := put(scope, "a", "two")
	cutoff := time.Now()
	put(scope, "a", "three")

	OK(t, db.Prune(ctx, cutoff))
	Equal(t, bodies(Load(t, skills.From(Must(scope.At(ctx, second))))), texts{"old": "untouched", "a": "two"})
	Equal(t, bodies(stale), texts{"old": "untouched", "a": "three"})
	wantError(t, errOf(scope.At(ctx, first)), sqlsource.ErrPruned)
	wantError(t, errOf(fs.ReadFile(opened, "notes.md")), sqlsource.ErrPruned)
	wantError(t, errOf(pinned.Open("a")), sqlsource.ErrPruned)
	wantError(t, errOf(pinned.Reload(ctx)), sqlsource.ErrPruned)
	Equal(t, Names(pinned.List()), []string{"a", "old"})

	OK(t, db.Prune(ctx, time.Now().Add(time.Hour)))
	wantError(t, errOf(scope.Undo(ctx, "a")), sqlsource.ErrPruned)
	Equal(t, bodies(Load(t, skills.From(scope))), texts{"old": "untouched", "a": "three"})
	var files int
	OK(t, db.pool.QueryRow(`SELECT COUNT(*) FROM skills_files`).Scan(&files))
	Equal(t, files, 4)
}

// testReplicasAtOnce has replicas create the tables, write, prune and read, all together.
func testReplicasAtOnce(t *testing.T, d database) {
	const replicas, writes = 6, 10
	work := func(r replica, name string) error {
		db, err := sqlsource.Open(ctx, r.pool, d.dialect)
		if err != nil {
			return err
		}
		scope := db.Scope("acme")
		for i := range writes {
			if _, err := scope.Put(ctx, name, folder(name, fmt.Sprint("take ", i))); err != nil {
				return err
			}
			registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.From(scope)}})
			if err != nil {
				return err
			}
			if err := scope.Prune(ctx, time.Now()); err != nil {
				return err
			}
			for _, info := range registry.List() {
				if _, err := registry.Open(info.ID); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var wg sync.WaitGroup
	faults, want := make([]error, replicas), texts{}
	for i := range replicas {
		r, name := d.connect(t), fmt.Sprint("skill-", i)
		want[name] = fmt.Sprint("take ", writes-1)
		wg.Go(func() { faults[i] = work(r, name) })
	}
	wg.Wait()
	OK(t, errors.Join(faults...))
	scope := d.open(t).Scope("acme")
	Equal(t, bodies(Load(t, skills.From(scope))), want)
	Equal(t, Must(scope.Version(ctx)), replicas*writes)
}

func testOnePoll(t *testing.T, d database) {
	const tenants = 500
	writer, db := d.open(t), d.open(t)
	waiting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	db.requests.Store(0)
	woken := make(chan int, tenants)
	var wg sync.WaitGroup
	for i := range tenants {
		wg.Go(func() {
			if db.Scope(strconv.Itoa(i)).Wait(waiting, "0") == nil {
				woken <- i
			}
		})
	}
	for _, tenant := range []int{7, 42} {
		put(writer.Scope(strconv.Itoa(tenant)), "a", "New.")
		select {
		case got := <-woken:
			Equal(t, got, tenant)
		case <-waiting.Done():
			t.Fatal("nobody was woken")
		}
	}
	cancel()
	wg.Wait()
	Equal(t, len(woken), 0)
	polls := db.requests.Load()
	if polls >= tenants/2 {
		t.Errorf("%d waiters made %d requests", tenants, polls)
	}
	time.Sleep(600 * time.Millisecond) // there is no event for a poll that does not happen
	if later := db.requests.Load() - polls; later > 1 {
		t.Errorf("%d polls while nobody waited", later)
	}
}

// testSlowWriter holds up a writer, so that one that began later commits and is seen first.
func testSlowWriter(t *testing.T, d database) {
	db := d.open(t)
	slow, quick := db.Scope("slow"), db.Scope("quick")
	put(slow, "a", "one")
	blocker := Must(db.pool.Begin())
	defer func() { _ = blocker.Rollback() }()
	Must(blocker.Exec(`SELECT 1 FROM skills_revisions FOR UPDATE`))

	waiting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	done := make(chan error, 2)
	go func() { done <- errOf(slow.Put(waiting, "a", folder("a", "two"))) }()
	go func() { done <- slow.Wait(waiting, "1") }()
	Eventually(t, func() string {
		var blocked int
		OK(t, db.pool.QueryRow(`SELECT COUNT(*) FROM pg_locks WHERE NOT granted`).Scan(&blocked))
		if blocked == 0 {
			return "the slow writer is not held up"
		}
		return ""
	})
	Must(quick.Put(waiting, "b", folder("b", "one")))
	OK(t, quick.Wait(waiting, "0"))
	OK(t, blocker.Rollback())
	OK(t, errors.Join(<-done, <-done))
}

func testLaterFormat(t *testing.T, d database) {
	pool := d.open(t).pool
	Must(pool.Exec(`UPDATE skills_state SET format = 2`))
	wantError(t, errOf(sqlsource.Open(ctx, pool, d.dialect)), errors.ErrUnsupported)
}

// testSample opens what the first release wrote. The sample is never regenerated.
func testSample(t *testing.T, d database) {
	script := string(Must(os.ReadFile("testdata/format1.sql")))
	if d.dialect == sqlsource.PostgreSQL {
		script = regexp.MustCompile(`X'([0-9A-F]*)'`).ReplaceAllString(script, `'\x$1'`)
	}
	Must(d.connect(t).pool.Exec(script))
	scope := d.open(t).Scope("acme")
	Equal(t, bodies(Load(t, skills.From(scope))), texts{"refunds": "two"})
	Equal(t, bodies(Load(t, skills.From(Must(scope.At(ctx, 2))))), texts{"refunds": "one", "gone": "old"})
	Equal(t, put(scope, "refunds", "two"), 4) // the same files have the same revision
	Equal(t, Must(scope.Undo(ctx, "gone")), 5)
	Equal(t, string(Must(Load(t, skills.From(scope)).Read("gone", "notes.md")).Data), "old")
}
