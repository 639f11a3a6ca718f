package skills_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unsafe"
	"weak"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
)

const (
	tenantSkills = 5
	shortBody    = 100
	longBody     = 8 << 10
	tenantBudget = 16 << 10 // bytes, beyond its index text
)

// A madeSource is generated skills, listed with their heads. It does next to no work of its own.
type madeSource struct {
	items []source.Item
	files map[string][]byte
}

// makeSource returns n skills with 300-byte descriptions, whose words follow Zipf's law.
func makeSource(prefix string, n, bodySize int) *madeSource {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(2, uint64(n))), 1.1, 4, 50_000)
	words := func(size int) string {
		var b strings.Builder
		for b.Len() < size {
			b.WriteString(Word(zipf.Uint64()) + " ")
		}
		return b.String()[:size-1] + "."
	}
	s := &madeSource{files: map[string][]byte{}}
	for i := range n {
		name := fmt.Sprintf("%s-%06d", prefix, i)
		head := "---\nname: " + name + "\ndescription: " + words(300) + "\n---\n"
		file := []byte(head + words(bodySize))
		s.files[name] = file
		s.items = append(s.items, source.Item{Key: name, Revision: "1", Head: file[:len(head)]})
	}
	return s
}

func (s *madeSource) List(context.Context, string) (source.Listing, error) {
	return source.Listing{Items: s.items}, nil
}

func (s *madeSource) Files(_ context.Context, key, _ string) (fs.FS, error) {
	return fstest.MapFS{source.SkillFile: {Data: s.files[key]}}, nil
}

// tenantQuery is a request of ten words, from common to rare.
var tenantQuery = func() string {
	var words []string
	for _, rank := range []uint64{1, 5, 12, 30, 80, 200, 500, 1200, 3000, 8000} {
		words = append(words, Word(rank))
	}
	return strings.Join(words, " ")
}()

// usedTenant returns a tenant that has served an index, a search and an open.
func usedTenant(t testing.TB, shared *skills.Registry, own *madeSource) *skills.Registry {
	tenant := Must(shared.Layer(t.Context(), skills.From(own)))
	tenant.IndexPrompt()
	Must(tenant.SearchContext(t.Context(), tenantQuery, 5))
	Must(tenant.OpenContext(t.Context(), own.items[0].Key)).Prompt()
	return tenant
}

// tenantBytes returns the heap that each of n tenants holds beyond its index text, and what is left of that once they are dropped.
func tenantBytes(t testing.TB, shared *skills.Registry, own *madeSource, n int) (held, left float64) {
	usedTenant(t, shared, own) // builds what all of them share
	before := heap()
	tenants := make([]*skills.Registry, n)
	text := 0
	for i := range tenants {
		tenants[i] = usedTenant(t, shared, own)
		text += allocated(tenants[i].IndexPrompt())
	}
	held = heap() - before - float64(text)
	runtime.KeepAlive(tenants)
	left = heap() - before
	runtime.KeepAlive(shared)
	runtime.KeepAlive(own)
	return held / float64(n), left / float64(n)
}

// allocated returns the least memory that s can take, since the allocator rounds sizes up.
func allocated(s string) int { return cap(append([]byte(nil), s...)) }

func BenchmarkTenant(b *testing.B) {
	for _, size := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			shared := Load(b, skills.From(makeSource("shared", size, shortBody)))
			for _, body := range []int{shortBody, longBody} {
				b.Run(fmt.Sprint("body=", body), func(b *testing.B) { measureTenant(b, shared, makeSource("own", tenantSkills, body)) })
			}
		})
	}
}

func measureTenant(b *testing.B, shared *skills.Registry, own *madeSource) {
	held, _ := tenantBytes(b, shared, own, 10)
	var layer, first, warm []float64
	timed := func(times *[]float64, work func()) {
		start := time.Now()
		work()
		*times = append(*times, float64(time.Since(start))/float64(time.Microsecond))
	}
	for b.Loop() {
		var tenant *skills.Registry
		timed(&layer, func() { tenant = Must(shared.Layer(b.Context(), skills.From(own))) })
		timed(&first, func() { Must(tenant.SearchContext(b.Context(), tenantQuery, 5)) })
		timed(&warm, func() { Must(tenant.SearchContext(b.Context(), tenantQuery, 5)) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(held, "B/tenant")
	b.ReportMetric(median(layer), "µs/layer")
	b.ReportMetric(median(first), "µs/first-search")
	b.ReportMetric(median(warm), "µs/warm-search")
	b.ReportMetric(median(first)/median(warm), "first/warm")
}

// BenchmarkTenThousandTenants has them all alive at once. Each holds an index text, so that has a small budget.
func BenchmarkTenThousandTenants(b *testing.B) {
	opts := skills.Options{Roots: []skills.Root{skills.From(makeSource("shared", 2000, shortBody))}, Index: skills.IndexOptions{Budget: 2000}}
	shared := Must(skills.New(b.Context(), opts))
	own := makeSource("own", tenantSkills, shortBody)
	for b.Loop() {
		held, left := tenantBytes(b, shared, own, 10_000)
		b.ReportMetric(held, "B/tenant")
		b.ReportMetric(left, "B/dropped")
	}
}

func TestTenantsAreSmallAndCollected(t *testing.T) {
	shared := Load(t, skills.From(makeSource("shared", 500, shortBody)))
	for _, body := range []int{shortBody, longBody} {
		held, left := tenantBytes(t, shared, makeSource("own", tenantSkills, body), 50)
		if held > tenantBudget {
			t.Errorf("with bodies of %d bytes, a tenant holds %.0f", body, held)
		}
		if left > held/4 {
			t.Errorf("of a tenant's %.0f bytes, %.0f stay when it is dropped", held, left)
		}
	}
}

func TestIdleTenantKeepsNoOldSnapshot(t *testing.T) {
	catalog := makeSource("shared", 50, shortBody)
	shared := Load(t, skills.From(catalog))
	tenant := usedTenant(t, shared, makeSource("own", tenantSkills, shortBody))
	tenant.Version()
	tenant.Snapshot().IndexPrompt()
	// A description is the registry's own memory, so it lives as long as any snapshot that has the skill.
	description := weak.Make(unsafe.StringData(Must(tenant.Lookup("shared-000000")).Description))
	runtime.GC()
	if description.Value() == nil {
		t.Fatal("the description is a copy, and shows nothing")
	}

	catalog.items = catalog.items[1:]
	Must(shared.Reload(t.Context()))
	shared.Search(tenantQuery, 1) // the last term index is kept until the next is made from it
	Eventually(t, func() string {
		runtime.GC()
		if description.Value() != nil {
			return "a removed skill is still in memory"
		}
		return ""
	})
	runtime.KeepAlive(tenant)
}
