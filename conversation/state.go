package conversation

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/skills/skills"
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
	// Nested is the subfolders whose skills FilesUsed has found, relative to the project, oldest first.
	Nested  []string `json:"nested,omitempty"`
	Catalog Catalog  `json:"catalog"`
	// Turn is the rules that [Conversation.Permission] applies until the user's next message.
	Turn []TurnRules `json:"turn,omitempty"`
	// Untrusted is what [Conversation.Untrusted] returns.
	Untrusted string `json:"untrusted,omitempty"`
}

// Loaded is a skill that is in the model's context.
type Loaded struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Tokens int    `json:"tokens"` // estimated; of its latest load
	ByUser bool   `json:"byUser,omitempty"`
	// Args is a checksum of its arguments, and 0 for none.
	Args uint32 `json:"args,omitempty"`
	// ArgsEarlier means that it had arguments before [Conversation.Restore] left them out.
	ArgsEarlier bool `json:"argsEarlier,omitempty"`
	// Stale means that the model has been told that the skill was edited.
	Stale bool `json:"stale,omitempty"`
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
	s.Loaded = slices.Clone(s.Loaded)
	s.Turn = cloneTurn(s.Turn)
	s.Suggested = slices.Clone(s.Suggested)
	s.Nested = slices.Clone(s.Nested)
	s.Catalog.Named = maps.Clone(s.Catalog.Named)
	s.Catalog.Unnamed = slices.Clone(s.Catalog.Unnamed)
	return s
}

// told returns what the model knows of the catalog. Its map and slice are shared, and only to be read.
func (c *Conversation) told() Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.Catalog
}

// allLoaded returns a copy of [State.Loaded].
func (c *Conversation) allLoaded() []Loaded {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.state.Loaded)
}

// loaded returns the record of a skill, if it is loaded.
func (c *Conversation) loaded(id string) (Loaded, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return findLoaded(c.state.Loaded, id)
}

// isLoaded reports whether this very content of s is loaded.
func (c *Conversation) isLoaded(s *skills.Skill) bool {
	record, _ := c.loaded(s.ID)
	return record.Digest == s.Digest
}

// covers reports whether l would add nothing to the text that is loaded.
func (record Loaded) covers(l Load) bool {
	if record.Digest != l.Skill.Digest {
		return false
	}
	return l.isBare() || record.Args == checksum(l.Args)
}

func findLoaded(loaded []Loaded, id string) (Loaded, bool) {
	for _, record := range loaded {
		if record.ID == id {
			return record, true
		}
	}
	return Loaded{}, false
}

func without(loaded []Loaded, id string) []Loaded {
	return slices.DeleteFunc(loaded, func(l Loaded) bool { return l.ID == id })
}

// withNewest puts record last, in place of any other of its skill.
func withNewest(loaded []Loaded, record Loaded) []Loaded {
	return append(without(loaded, record.ID), record)
}

func sumTokens(loaded []Loaded) int {
	sum := 0
	for _, record := range loaded {
		sum += record.Tokens
	}
	return sum
}

func checksum(s string) uint32 { return crc32.ChecksumIEEE([]byte(s)) }
