package conversation

import (
	"runtime"
	"sync"
	"weak"

	"github.com/skills/skills"
)

// Writing a Catalog takes a pass over all skills, and a service starts many
// conversations between two reloads. So each registry's latest Catalog is kept,
// and serves for as long as the registry's stamp stays the same. Conversations
// share it and never change it: an announcement makes a new one, and State copies.
//
// The key is a weak pointer, and a Catalog does not point to its registry. A tenant
// that is dropped is therefore collected, and a cleanup then removes its entry.

// catalogs maps a weak.Pointer[skills.Registry] to its *cachedCatalog.
var catalogs sync.Map

type cachedCatalog struct {
	mu      sync.Mutex // held while writing, so that conversations that start together write once
	valid   bool
	stamp   uint64
	catalog Catalog
}

// catalogOf returns the registry as a new index tells it.
func catalogOf(r *skills.Registry) Catalog {
	cached := cacheFor(r)
	if cat, ok := cached.at(r.Stamp()); ok {
		return cat
	}
	return cached.renew(r)
}

func cacheFor(r *skills.Registry) *cachedCatalog {
	key := weak.Make(r)
	cached, existed := catalogs.LoadOrStore(key, new(cachedCatalog))
	if !existed {
		runtime.AddCleanup(r, func(key weak.Pointer[skills.Registry]) { catalogs.Delete(key) }, key)
	}
	return cached.(*cachedCatalog)
}

// at returns the catalog if it is the one for stamp.
func (c *cachedCatalog) at(stamp uint64) (Catalog, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.catalog, c.valid && c.stamp == stamp
}

// renew writes the catalog, unless another conversation has just done so.
func (c *cachedCatalog) renew(r *skills.Registry) Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	snapshot := r.Snapshot()
	stamp := snapshot.Stamp()
	if c.valid && c.stamp == stamp {
		return c.catalog
	}
	c.catalog = writeCatalog(snapshot)
	c.stamp = stamp
	c.valid = snapshot.Stamp() == stamp // even a snapshot's filter may change its answers meanwhile
	return c.catalog
}
