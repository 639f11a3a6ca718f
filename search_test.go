package skills_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func found(matches []skills.Match) (names []string) {
	for _, m := range matches {
		names = append(names, m.Name)
	}
	return names
}

func TestSearch(t *testing.T) {
	file := func(name, description, body string) string {
		return "---\nname: " + name + "\ndescription: " + description + "\n---\n" + body
	}
	r, _ := Registry(t, Files{
		"tea/SKILL.md":    file("tea", "Plans a pot.", "Steep oolong leaves for three minutes."),
		"shop/SKILL.md":   file("tea-shop", "Sells tea, buys tea and prices tea.", "# Tea\nTea, tea, tea."),
		"kite/SKILL.md":   file("kite", "Builds and flies paper kites. Use when it is windy.", "Tie the bridle."),
		"zh/SKILL.md":     file("zh", "查询城市的天气预报，泡茶", "支持温度和湿度。"),
		"ja/SKILL.md":     file("ja", "請求書を作成します", "テンプレートを使う。"),
		"sharp/SKILL.md":  file("sharp", "Reviews C# code.", ""),
		"plain/SKILL.md":  file("plain", "Reviews C code.", ""),
		"deploy/SKILL.md": Skill("deploy", manual) + "Oolong.",
	})
	for query, want := range map[string]string{
		"tea": "tea", "Tea Shop": "tea-shop", "steeping OOLONG": "tea", "review my C# code": "sharp",
		"明天北京天气怎么样": "zh", "湿度": "zh", "茶": "zh", "ﾃﾝﾌﾟﾚｰﾄ": "ja", "請求書のテンプレートが欲しい": "ja",
		strings.Repeat("My nephew visits on Sunday and we have the afternoon. ", 20) + "We want to build a paper kite.": "kite",
	} {
		Equal(t, found(r.Search(query, 1)), []string{want})
	}
	for _, query := range []string{"", "what is the", "zzyzx", "股票行情", "deploy"} {
		Equal(t, found(r.Search(query, 5)), nil)
	}
	strong := func(query string) bool { return r.Search(query, 1)[0].Strong() }
	Equal(t, []bool{strong("kite"), strong("help me build a paper kite"), strong("my meeting moved by ten minutes, rebook the room")}, []bool{true, true, false})
	view := r.Filter(func(info skills.Info) bool { return info.Name != "tea" })
	Equal(t, found(view.Search("tea", 5)), []string{"tea-shop"})
}

func TestSearchFollowsReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, set := memory()
		r := Load(t, skills.FS(spy))
		random := rand.New(rand.NewPCG(7, 8))
		for range 100 {
			name, other := fmt.Sprint("s", random.IntN(30)), fmt.Sprint("s", random.IntN(30))
			set(name+"/SKILL.md", Skill(other)+randomWords(random, 30)) // which skill wins a name changes too
			time.Sleep(time.Minute)
			Must(r.Reload(t.Context()))
			spy.take()
			query := randomWords(random, 5)
			got := r.Search(query, 50)
			if read := spy.take(); len(read) > 2 {
				t.Errorf("after one edit, a search read %v", read)
			}
			Equal(t, got, Load(t, skills.FS(spy)).Search(query, 50))
		}
	})
}

// Among this many skills, an edit is a patch on the index, until there are too many.
func TestSearchFollowsReloadsOfALargeRoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const names = 800
		files := fstest.MapFS{}
		spy := &opens{FS: files}
		random := rand.New(rand.NewPCG(9, 10))
		change := func() {
			name := fmt.Sprint("s", random.IntN(names))
			text := Skill(name)
			switch random.IntN(6) {
			case 0, 1:
				delete(files, name+"/SKILL.md")
				return
			case 2:
				text = Skill(name, manual)
			}
			files[name+"/SKILL.md"] = &fstest.MapFile{Data: []byte(text + randomWords(random, 30)), ModTime: time.Now()}
		}
		for range 2 * names {
			change()
		}
		time.Sleep(time.Minute)
		r := Load(t, skills.FS(spy))
		r.Search("first", 1)
		for range 15 {
			changes := 1 + random.IntN(3)
			for range changes {
				change()
			}
			time.Sleep(time.Minute)
			Must(r.Reload(t.Context()))
			spy.skillFiles.Store(0)
			query := randomWords(random, 5)
			got := r.Search(query, names)
			if read := int(spy.skillFiles.Load()); read > changes {
				t.Errorf("after %d changes, a search read %d skills", changes, read)
			}
			Equal(t, got, Load(t, skills.FS(spy)).Search(query, names))
		}
	})
}

// opens counts how often a SKILL.md is opened.
type opens struct {
	fs.FS
	skillFiles atomic.Int64
}

func (o *opens) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, "/SKILL.md") {
		o.skillFiles.Add(1)
	}
	return o.FS.Open(name)
}

func randomWords(random *rand.Rand, n int) (s string) {
	for range n {
		s += Word(random.Uint64N(60)) + " "
	}
	return s
}

func TestSearchIndexesWholeBodies(t *testing.T) {
	filler := strings.Repeat("Lorem ipsum dolor sit amet.\n", 4000)
	for name, text := range map[string]string{
		"short":                   Skill("kite") + "Tarmac",
		"with a BOM and CRLF":     "\ufeff" + strings.ReplaceAll(Skill("kite"), "\n", "\r\n") + "Tarmac",
		"as long as an excerpt":   (Skill("kite") + filler)[:32<<10-7] + " Tarmac",
		"a byte longer than that": (Skill("kite") + filler)[:32<<10-6] + " Tarmac",
		"much longer":             Skill("kite") + filler + "Tarmac",
	} {
		t.Run(name, func(t *testing.T) {
			r, dir := Registry(t, Files{"kite/SKILL.md": text})
			matches := r.Search("tarmac", 1)
			Equal(t, found(matches), []string{"kite"})
			Equal(t, matches[0].Score, Load(t, skills.FS(os.DirFS(dir))).Search("tarmac", 1)[0].Score)
		})
	}
}

func TestSearchRetriesAFailedRead(t *testing.T) {
	r, dir := Registry(t, Files{"s/kite/SKILL.md": Skill("kite") + "Bridle."})
	OK(t, os.Rename(dir+"/s", dir+"/away"))
	Equal(t, found(r.Search("bridle", 1)), nil)
	OK(t, os.Rename(dir+"/away", dir+"/s"))
	Equal(t, found(r.Search("bridle", 1)), []string{"kite"})
}

type labelled struct {
	Query, Source string
	Relevant      []string
}

func queries(t testing.TB) (all []labelled) {
	f := Must(os.Open(Data(t, "search/queries.jsonl")))
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var q labelled
		OK(t, json.Unmarshal(lines.Bytes(), &q))
		all = append(all, q)
	}
	return all
}

// rivals returns two skills with the same words, of which only the second has them in one passage.
func rivals() Files {
	filler := strings.Repeat("Lorem ipsum dolor sit amet.\n", 20)
	head := func(name string) string { return "---\nname: " + name + "\ndescription: Mends things.\n---\n" }
	return Files{
		"apart/SKILL.md":    head("apart") + "Bridle.\n" + filler + "Knot.\n" + filler + "Slips.\n",
		"together/SKILL.md": head("together") + filler + "Bridle knot slips.\n" + filler,
	}
}

const rivalQuery = "my bridle knot slips"

func TestSearchReadsClosely(t *testing.T) {
	t.Run("a passage beats scattered words", func(t *testing.T) {
		r, _ := Registry(t, rivals())
		matches := r.Search(rivalQuery, 5)
		Equal(t, found(matches), []string{"together", "apart"})
		Equal(t, r.Search(rivalQuery, 1), matches[:1])
	})
	t.Run("out of time, it ranks by the index", func(t *testing.T) {
		r, _ := Registry(t, rivals())
		r.Search(rivalQuery, 5)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		matches, err := r.SearchContext(ctx, rivalQuery, 5)
		Equal(t, found(matches), []string{"apart", "together"})
		Equal(t, errors.Is(err, context.Canceled), true)
	})
	t.Run("a file that changed since the scan is not read", func(t *testing.T) {
		r, dir := Registry(t, rivals())
		r.Search(rivalQuery, 5)
		OK(t, os.WriteFile(dir+"/together/SKILL.md", []byte(Skill("together", manual)+"Bridle knot slips."), 0o600))
		Equal(t, found(r.Search(rivalQuery, 5)), []string{"apart", "together"})
	})
	t.Run("an fs.FS gets no request", func(t *testing.T) {
		spy, set := memory()
		for path, content := range rivals() {
			set(path, content)
		}
		r := Load(t, skills.FS(spy))
		r.Search(rivalQuery, 5)
		spy.take()
		Equal(t, len(r.Search(rivalQuery, 5)), 2)
		Equal(t, len(spy.take()), 0)
	})
	t.Run("an unread skill counts as average", func(t *testing.T) {
		_, dir := Registry(t, rivals())
		spy, set := memory()
		set("unread/SKILL.md", strings.Replace(rivals()["apart/SKILL.md"], "apart", "unread", 1))
		r := Load(t, skills.Dir(dir), skills.FS(spy))
		Equal(t, found(r.Search(rivalQuery, 5)), []string{"together", "unread", "apart"})
	})
}

// TestSearchQuality logs, with -v, the figures in docs/performance.md.
func TestSearchQuality(t *testing.T) {
	r := Load(t, skills.Dir(Data(t, "search/skills")))
	type tally struct{ n, first, top5, strong, strongAndRight float64 }
	count := func(b bool) float64 { return map[bool]float64{true: 1}[b] }
	by := map[string]tally{}
	for _, q := range queries(t) {
		matches := r.Search(q.Query, 5)
		rank := slices.IndexFunc(matches, func(m skills.Match) bool { return slices.Contains(q.Relevant, m.Name) })
		above := 1.0
		for _, m := range matches {
			if m.Score <= 0 || m.Score > above {
				t.Errorf("%q: a score of %v follows %v", q.Query, m.Score, above)
			}
			above = m.Score
		}
		strong := len(matches) > 0 && matches[0].Strong()
		for _, key := range []string{q.Source, "all"} {
			c := by[key]
			by[key] = tally{c.n + 1, c.first + count(rank == 0), c.top5 + count(rank >= 0), c.strong + count(strong), c.strongAndRight + count(strong && rank == 0)}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(by)) {
		c := by[key]
		t.Logf("%s: %.0f queries, Hit@1 %.1f, Hit@5 %.1f; %.1f%% strong, of which %.1f%% right",
			key, c.n, 100*c.first/c.n, 100*c.top5/c.n, 100*c.strong/c.n, 100*c.strongAndRight/c.strong)
	}
	if c := by["all"]; !(c.first/c.n >= 0.79 && c.top5/c.n >= 0.933) {
		t.Errorf("ranking got worse: %+v", c)
	}
	for _, chat := range []string{
		"thanks, that looks good", "yes, go ahead", "ok", "what time is it?", "hello there, how are you today?", "no, the other one",
		"can you explain that again more slowly?", "I will be away tomorrow so let us finish this now", "tell me a joke about penguins",
	} {
		if m := r.Search(chat, 1); len(m) > 0 && m[0].Strong() {
			t.Errorf("%q strongly matches %s (%.2f)", chat, m[0].Name, m[0].Score)
		}
	}
}
