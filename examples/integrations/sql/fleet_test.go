package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/examples/integrations/internal/postgres"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source/sqlsource"
)

const fleetTenants = 1000

// A fleet is three replicas of a service, each with its own pool and a watched
// registry for every tenant. All tenants have a skill named "own", with their ID in it.
type fleet struct {
	t        testing.TB
	server   *postgres.Server
	writer   replica
	replicas [3][]*skills.Registry // by tenant
	takes    int
	heap     uint64 // what the replicas hold, stacks included
}

func tenantID(tenant int) string { return fmt.Sprintf("tenant-%d.", tenant) }

func newFleet(t testing.TB) *fleet {
	f := &fleet{t: t, server: postgres.New(t)}
	f.writer = database{"pgx", f.server.URL, sqlsource.PostgreSQL}.open(t)
	for i := range 20 {
		put(f.writer.Scope("shared"), fmt.Sprint("shared-", i), "For everyone.")
	}
	for tenant := range fleetTenants {
		put(f.writer.Scope(tenantID(tenant)), "own", tenantID(tenant))
	}

	before := memoryInUse()
	for i, url := range []string{f.server.URL, f.server.URL, f.server.SocketURL} {
		db := database{"pgx", url, sqlsource.PostgreSQL}.open(t)
		watching, stop := context.WithCancel(ctx)
		var watches sync.WaitGroup
		t.Cleanup(watches.Wait)
		t.Cleanup(stop)
		shared := Load(t, skills.From(db.Scope("shared")))
		for tenant := range fleetTenants {
			r := Must(shared.Layer(ctx, skills.From(db.Scope(tenantID(tenant)))))
			f.replicas[i] = append(f.replicas[i], r)
			watches.Go(func() {
				if err := r.Watch(watching, nil); err != nil {
					t.Error(err)
				}
			})
		}
	}
	f.write(0) // by now the watches are running
	f.heap = memoryInUse() - before
	return f
}

func memoryInUse() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

// write edits a tenant's skill, and returns how long it took until every replica listed the edit.
func (f *fleet) write(tenant int) time.Duration {
	f.takes++
	text := fmt.Sprint(tenantID(tenant), " Take ", f.takes)
	start := time.Now()
	put(f.writer.Scope(tenantID(tenant)), "own", text)
	for i, tenants := range f.replicas {
		for !strings.Contains(tenants[tenant].IndexPrompt(), text) {
			if time.Since(start) > time.Minute {
				f.t.Fatalf("replica %d does not list %q", i, text)
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	return time.Since(start)
}

// serve is one request: an index and an open. It fails for anything of another tenant's.
func (f *fleet) serve(replica, tenant int) error {
	r := f.replicas[replica][tenant]
	skill, err := r.OpenContext(ctx, "own")
	if err != nil {
		return err
	}
	for _, text := range []string{r.IndexPrompt(), skill.Prompt()} {
		if strings.Count(text, "tenant-") != strings.Count(text, tenantID(tenant)) || !strings.Contains(text, tenantID(tenant)) {
			return fmt.Errorf("%s was given:\n%s", tenantID(tenant), text)
		}
	}
	return nil
}

// underLoad runs work while six clients make requests, and returns how long each request took.
func (f *fleet) underLoad(work func()) []time.Duration {
	const clients = 6
	took := make([][]time.Duration, clients)
	busy, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	for client := range clients {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for busy.Err() == nil {
				start := time.Now()
				if err := f.serve(client%len(f.replicas), random.IntN(fleetTenants)); err != nil {
					f.t.Error(err)
					return
				}
				took[client] = append(took[client], time.Since(start))
			}
		})
	}
	work()
	stop()
	wg.Wait()
	return slices.Concat(took...)
}

// outage stops the database for at least a while, and returns how long a write took to spread after that.
func (f *fleet) outage(atLeast time.Duration) time.Duration {
	const tenant = 5
	index := f.replicas[0][tenant].IndexPrompt()
	f.server.Stop()
	over := time.After(atLeast)
	for i, tenants := range f.replicas {
		r := tenants[tenant]
		wantError(f.t, errOf(r.Reload(ctx)), skills.ErrUnavailable)
		err := f.serve(i, tenant)
		wantError(f.t, err, skills.ErrUnavailable)
		Equal(f.t, errors.Is(err, skills.ErrNotFound), false)
	}
	wantError(f.t, errOf(f.writer.Scope("new").Put(ctx, "", folder("a", "A."))), skills.ErrUnavailable)
	<-over
	for _, tenants := range f.replicas {
		Equal(f.t, tenants[tenant].IndexPrompt(), index)
	}

	f.server.Start()
	recovery := max(f.write(tenant+1), f.write(tenant))
	for replica := range f.replicas {
		for tenant := range fleetTenants {
			OK(f.t, f.serve(replica, tenant))
		}
	}
	return recovery
}

func TestFleet(t *testing.T) {
	f := newFleet(t)
	f.underLoad(func() {
		for _, tenant := range []int{1, 10, 100, 999} {
			f.write(tenant)
		}
	})
	f.outage(time.Second)
}

func TestMissingSocketIsNoDeletion(t *testing.T) {
	server := postgres.New(t)
	db := database{"pgx", server.SocketURL, sqlsource.PostgreSQL}.open(t)
	db.pool.SetMaxIdleConns(0) // so that the next query looks for the socket
	server.Stop()
	_, err := db.Scope("acme").List(ctx, "")
	wantError(t, err, skills.ErrUnavailable)
	Equal(t, errors.Is(err, fs.ErrNotExist), false)
}

// BenchmarkFleet measures the fleet under load, and through an outage of 10 seconds. Run it with -benchtime=60x.
func BenchmarkFleet(b *testing.B) {
	f := newFleet(b)
	var slowest time.Duration
	took := f.underLoad(func() {
		for b.Loop() {
			slowest = max(slowest, f.write(f.takes*37%fleetTenants))
		}
	})
	slices.Sort(took)
	b.ReportMetric(float64(len(took))/b.Elapsed().Seconds(), "requests/s")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(slowest.Seconds(), "slowest-write-s")
	b.ReportMetric(float64(f.heap)/float64(len(f.replicas))/1e6, "MB/replica")
	b.ReportMetric(f.outage(10*time.Second).Seconds(), "recovery-s")
}
