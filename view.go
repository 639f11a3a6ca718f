package skills

import (
	"context"
	"slices"

	"github.com/skills/skills/internal/core/catalog"
)

// Every Registry is a view: a few levels, each some roots with a filter. Filter,
// Layer, Snapshot and Remote copy that short list and nothing else, which is why
// they cost the same over ten skills as over a hundred thousand. A level points down
// at its roots, and nothing points back up, so a view that is dropped is collected.

// A level is a tier as one registry sees it.
type level struct {
	*tier
	frozen *catalog.Snapshot                      // nil follows reloads
	keep   func(e *catalog.Entry, id string) bool // nil keeps all
}

func (l level) now() catalog.Level {
	if l.frozen != nil {
		return catalog.Level{Snapshot: l.frozen, Keep: l.keep}
	}
	return catalog.Level{Snapshot: l.Snapshot(), Keep: l.keep}
}

// view returns the registry at this moment. A call takes one, and sees no reload after it.
func (r *Registry) view() catalog.View {
	view := make(catalog.View, len(r.levels))
	for i, l := range r.levels {
		view[i] = l.now()
	}
	return view
}

// Filter returns a live view with only the skills that keep accepts. Every
// method of the view covers only those, and filters intersect. keep is asked
// again at each call, so it may consult state that changes; it must be quick and
// safe for concurrent use. Clashes are settled before filtering, so give each
// tenant's own skills a [Registry.Layer].
func (r *Registry) Filter(keep func(Info) bool) *Registry {
	filtered := &Registry{settings: r.settings, levels: slices.Clone(r.levels)}
	if keep == nil {
		return filtered
	}
	for i, l := range r.levels {
		earlier := l.keep
		filtered.levels[i].keep = func(e *catalog.Entry, id string) bool {
			if earlier != nil && !earlier(e, id) {
				return false
			}
			return keep(infoOf(e, id))
		}
	}
	return filtered
}

// Layer returns a registry with roots of its own over r, for a tenant or a
// subagent, or to add a root at run time. It has r's options, and shares r's
// entries, search terms and watches, so it costs only what its own skills do.
//
// Its roots come before all of r's, and a skill that they override is gone, under
// any name. r's filter covers only r's skills. Prerequisites resolve across both.
// It follows r's reloads, and r does not hold on to it. Its own [Registry.Reload] and
// [Registry.Watch] scan only its own roots, and its Watch hears of both. It fails as [New] does.
func (r *Registry) Layer(ctx context.Context, roots ...Root) (*Registry, error) {
	return load(ctx, r.settings, roots, r.levels)
}

// Snapshot returns a view that no reload changes, so that several calls agree
// with each other. Its own Reload and Watch do nothing. Filters are still asked at
// each call, and files are still read when they are asked for: from a source that
// keeps revisions as they were, and from a folder as they are.
func (r *Registry) Snapshot() *Registry {
	snapshot := &Registry{settings: r.settings, levels: slices.Clone(r.levels), live: r}
	for i, l := range r.levels {
		snapshot.levels[i].frozen = l.now().Snapshot
	}
	return snapshot
}

// Remote returns a live view for a model on another machine. Its prompts have no
// path of this one and do not check requirements against it, and its
// [Registry.Read] takes only relative paths. Of a plugin's files outside its
// skills, it serves only those that the skill's body names.
func (r *Registry) Remote() *Registry {
	remote := *r.settings
	remote.remote = true
	return &Registry{settings: &remote, levels: r.levels}
}
