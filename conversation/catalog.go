package conversation

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/skills/skills"
)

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

// writeCatalog returns what a new index tells of a snapshot.
func writeCatalog(snapshot *skills.Registry) Catalog {
	cat := Catalog{Version: snapshot.Version(), Named: map[string]uint32{}}

	opts := snapshot.IndexOptions()
	opts.OpenTool = ViewTool
	opts.SearchTool = ListTool
	index := snapshot.Index(opts)
	cat.Index = index.Text
	cat.OverBudget = len(index.Shortened) > 0 || len(index.Omitted) > 0

	for _, info := range forModel(snapshot) {
		_, isOmitted := slices.BinarySearch(index.Omitted, info.Name)
		cat.add(info, !isOmitted)
	}
	return cat
}

// forModel returns the skills that the model may be told of, sorted by name.
func forModel(r *skills.Registry) []skills.Info {
	return slices.DeleteFunc(r.List(), func(info skills.Info) bool { return info.ManualOnly })
}

// add records a skill in a catalog that is still being made.
func (cat *Catalog) add(info skills.Info, isNamed bool) {
	if isNamed {
		cat.Named[info.Name] = describe(info)
		return
	}
	cat.Unnamed = binary.BigEndian.AppendUint32(cat.Unnamed, checksum(info.Name))
}

// unnamedSet returns the checksums in Unnamed.
func (cat *Catalog) unnamedSet() map[uint32]bool {
	set := make(map[uint32]bool, len(cat.Unnamed)/crc32.Size)
	for rest := cat.Unnamed; len(rest) >= crc32.Size; rest = rest[crc32.Size:] {
		set[binary.BigEndian.Uint32(rest)] = true
	}
	return set
}

// describe returns a checksum of what the index says of a skill.
func describe(info skills.Info) uint32 {
	if info.NameOnly {
		return checksum("")
	}
	return checksum(info.Description + "\n" + info.WhenToUse)
}
