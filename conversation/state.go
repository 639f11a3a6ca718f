package conversation

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

const stateVersion = 1

// State is all that a conversation remembers. Store it as JSON, and pass it as
// [Options.State] to carry on in any process that has the same skills. It holds
// no skill's body and no arguments. Every later release can read it.
type State struct {
	Version int `json:"version"` // of this format
	// Loaded is the skills that are in the model's context, oldest first.
	Loaded []Loaded `json:"loaded,omitempty"`
	// Suggested is the skills that [Conversation.FilesUsed] has named.
	Suggested []string `json:"suggested,omitempty"`
	Catalog   Catalog  `json:"catalog"`
}

// Loaded is a skill that is in the model's context.
type Loaded struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Tokens int    `json:"tokens"` // estimated; of its latest load
	ByUser bool   `json:"byUser,omitempty"`
	// Args is a checksum of its arguments, and 0 for none.
	Args uint32 `json:"args,omitempty"`
	// Stale means that the model has been told that the skill was edited.
	Stale bool `json:"stale,omitempty"`
}

// A Catalog is what the model has been told about the skills that exist.
type Catalog struct {
	Index      string `json:"index"`
	OverBudget bool   `json:"overBudget,omitempty"`
	// Version is the registry's, as of the last announcement.
	Version string `json:"version"`
	// Named has a checksum of each description, for the skills that the model knows by name.
	Named map[string]uint32 `json:"named,omitempty"`
	// Unnamed has four bytes of checksum for the name of each other skill.
	Unnamed []byte `json:"unnamed,omitempty"`
}

// UnmarshalJSON refuses a state that a later release wrote.
func (s *State) UnmarshalJSON(data []byte) error {
	type plain State
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	if s.Version > stateVersion {
		return fmt.Errorf("conversation: the state has version %d, and this release reads up to %d", s.Version, stateVersion)
	}
	return nil
}

// State returns a copy of what the conversation remembers.
func (c *Conversation) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.clone()
}

func (s State) clone() State {
	s.Loaded, s.Suggested = slices.Clone(s.Loaded), slices.Clone(s.Suggested)
	s.Catalog.Named, s.Catalog.Unnamed = maps.Clone(s.Catalog.Named), slices.Clone(s.Catalog.Unnamed)
	return s
}

func checksum(s string) uint32 { return crc32.ChecksumIEEE([]byte(s)) }

func describe(info skills.Info) uint32 { return checksum(info.Description + "\n" + info.WhenToUse) }

// catalog returns the registry as a new index tells it.
func (c *Conversation) catalog() Catalog {
	opts := c.registry.IndexOptions()
	opts.OpenTool, opts.SearchTool = ViewTool, ListTool
	for tries := 1; ; tries++ {
		version, index, infos := c.registry.Version(), c.registry.Index(opts), c.registry.List()
		if version != c.registry.Version() && tries < 5 {
			continue // a reload came between them
		}
		cat := Catalog{Index: index.Text, OverBudget: len(index.Shortened)+len(index.Omitted) > 0, Version: version}
		omitted := index.Omitted
		cat.record(infos, func(name string) bool {
			skip := len(omitted) > 0 && omitted[0] == name
			if skip {
				omitted = omitted[1:]
			}
			return !skip
		})
		return cat
	}
}

// record replaces what cat knows with infos. named is asked about each, in order.
func (cat *Catalog) record(infos []skills.Info, named func(name string) bool) {
	cat.Named, cat.Unnamed = map[string]uint32{}, nil
	for _, info := range infos {
		switch {
		case info.ManualOnly:
		case named(info.Name):
			cat.Named[info.Name] = describe(info)
		default:
			cat.Unnamed = binary.BigEndian.AppendUint32(cat.Unnamed, checksum(info.Name))
		}
	}
}

// announce tells what has changed in the catalog since the model was last told.
func (c *Conversation) announce() Result {
	const most = 20
	version := c.registry.Version()
	c.mu.Lock()
	old := c.state.Catalog
	c.mu.Unlock()
	if version == old.Version {
		return Result{}
	}
	infos := c.registry.List()
	unnamed := make(map[uint32]bool, len(old.Unnamed)/4)
	for sum := range slices.Chunk(old.Unnamed[:len(old.Unnamed)&^3], 4) {
		unnamed[binary.BigEndian.Uint32(sum)] = true
	}
	gone, told := maps.Clone(old.Named), map[string]bool{}
	var list string
	changed := 0
	for _, info := range infos {
		if info.ManualOnly {
			continue
		}
		sum, named := old.Named[info.Name]
		delete(gone, info.Name)
		told[info.Name] = named
		if named && sum != describe(info) || !named && !unnamed[checksum(info.Name)] {
			if changed++; changed <= most {
				list, told[info.Name] = list+entry(info), true
			}
		}
	}
	next := Catalog{Index: old.Index, OverBudget: old.OverBudget || changed > most, Version: version}
	next.record(infos, func(name string) bool { return told[name] })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Catalog.Version != old.Version {
		return Result{} // a parallel call has told it
	}
	c.state.Catalog = next

	var r Result
	if changed > most {
		list += fmt.Sprintf("\nand %d more, which %s finds.", changed-most, ListTool)
	}
	if changed > 0 {
		r.add(notice("These skills are new or have changed. Load one with " + ViewTool + " when a task matches it:" + list + "\n"))
	}
	if len(gone) > 0 {
		r.add(notice("These skills are no longer available: " + text.Some(slices.Sorted(maps.Keys(gone)), 5*most) + "."))
	}
	return r
}
