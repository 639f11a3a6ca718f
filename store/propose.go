package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/spec"
	skillsource "github.com/skills/skills/source"
)

const (
	maxProposals = 100
	maxEdit      = 1 << 20
	maxPath      = 512 // bytes, which leaves room for the folders above on every system
	maxFileName  = 255
)

// An Action is a kind of edit.
type Action string

// The actions.
const (
	Create    Action = "create"     // a skill, from Description and Content
	Patch     Action = "patch"      // Old, which must occur once in Path, becomes New
	WriteFile Action = "write_file" // Path, which is not SKILL.md, becomes Content
	Archive   Action = "archive"    // the skill leaves the folder, and stays in its history
)

// An Edit is a change that an agent wants.
type Edit struct {
	Action Action
	Name   string // the skill's folder
	Reason string
	Author string // the agent's name
	// Amends is a pending proposal for the skill. The edit is added to it, under a new ID.
	Amends string

	Description string
	Content     string // for Create, the body
	Path        string // "" is SKILL.md
	Old, New    string
}

// A Proposal is an edit that waits for a person. No registry sees it.
type Proposal struct {
	ID     string    `json:"id"` // never stands for other content
	Name   string    `json:"name"`
	Time   time.Time `json:"time"`
	Author string    `json:"author"`
	Reason string    `json:"reason"`
	Base   string    `json:"base,omitempty"`   // the digest that it started from; "" for a new skill
	Digest string    `json:"digest,omitempty"` // that it leads to; "" for an archive
	// Caution says why it needs a person even where an agent's edits apply by themselves.
	Caution string `json:"caution,omitempty"`
}

type proposalRecord struct {
	Format int `json:"format"`
	Proposal
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Propose checks an edit and keeps it for review. It fails with [ErrRefused] for
// an installed skill, for a hidden or withheld file, and if the result would not load.
func (s *Store) Propose(ctx context.Context, e Edit) (Proposal, error) {
	p, _, err := s.propose(ctx, e, false)
	return p, err
}

// propose also applies the edit, if auto is set and it needs no person.
func (s *Store) propose(ctx context.Context, e Edit, auto bool) (p Proposal, applied bool, err error) {
	if err := s.checkFolder(e.Name); err != nil {
		return p, false, err
	}
	err = s.writing(ctx, func() error {
		now, err := s.look(e.Name)
		if err != nil {
			return err
		}
		if last := now.history.last(); now.lock != nil || last.Origin == OriginSource && now.files != nil {
			return refuse("it is installed from a source, and an agent may not change it. Create a skill of another name")
		}
		p = Proposal{ID: strings.ToLower(rand.Text()[:8]), Name: e.Name, Time: time.Now().UTC(), Author: e.Author, Reason: e.Reason, Base: now.digest}
		files := now.files
		if e.Amends != "" {
			earlier, err := s.proposal(e.Amends)
			if err != nil || earlier.Name != e.Name || earlier.Base != now.digest {
				return refuse("there is no pending proposal %q for the skill as it is now", e.Amends)
			}
			if files, err = s.recall(earlier.Digest); err != nil {
				return err
			}
			p.Reason, auto = earlier.Reason+" "+e.Reason, false
		}
		if files, err = e.applyTo(files); err != nil {
			return err
		}
		if p.Digest = files.digest(true); p.Digest == p.Base {
			return refuse("it changes nothing")
		}
		if p.Caution, err = caution(ctx, now, files); err != nil {
			return err
		}
		if applied = auto && p.Caution == ""; applied {
			_, err = s.commit(now, folder{files: files}, Version{Origin: OriginAgent, Author: p.Author, Reason: p.Reason}, "")
			return err
		}
		if pending, _ := os.ReadDir(s.path("proposals")); len(pending) >= maxProposals {
			return refuse("%d proposals are waiting already. Ask the user to review them", len(pending))
		}
		return steps(
			func() error { return s.keep(files) },
			func() error { return atomicfile.WriteJSON(s.proposalPath(p.ID), proposalRecord{format, p}) },
			func() error { return s.dropProposal(e.Amends) })
	})
	return p, applied, wrap(string(e.Action), e.Name, err)
}

func skillFile(files content) string {
	for name := range files {
		if walk.IsSkillFile(name) {
			return name
		}
	}
	return ""
}

// applyTo returns files as the edit leaves them.
func (e Edit) applyTo(files content) (content, error) {
	name := confine.Clean(cmp.Or(e.Path, walk.FileName))
	if walk.IsSkillFile(name) {
		name = skillFile(files)
	}
	old, exists := files[name]
	switch {
	case strings.TrimSpace(e.Reason) == "":
		return nil, refuse("give a reason, for the person who reviews it")
	case len(e.Content)+len(e.Old)+len(e.New)+len(e.Reason)+len(e.Description) > maxEdit:
		return nil, refuse("an edit may have up to 1 MiB")
	case e.Action == Create:
		return e.create(files)
	case skillFile(files) == "":
		return nil, refuse("there is no such skill to edit. To add to one that is still a proposal, name that proposal")
	case e.Action == Archive:
		return nil, nil
	}
	if err := checkPath(name); err != nil {
		return nil, err
	}
	if !old.mode.IsRegular() {
		return nil, refuse("%q is not a visible file within the skill", name)
	}
	files = maps.Clone(files)
	switch e.Action {
	case WriteFile:
		if walk.IsSkillFile(path.Base(name)) {
			return nil, refuse("a SKILL.md is changed by patch, which keeps the rest of it")
		}
		for other, f := range files {
			if f.mode.IsDir() && strings.HasPrefix(name, other+"/") {
				delete(files, other) // no longer empty
			} else if a, b := volume.Key(other+"/"), volume.Key(name+"/"); other != name && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
				return nil, refuse("%s clashes with %s", name, other)
			}
		}
		files[name] = file{data: []byte(e.Content), mode: cmp.Or(old.mode, 0o644)}
	case Patch:
		if bytes.Contains(old.data, []byte("\r\n")) { // a model writes \n whatever it was shown
			crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
			e.Old, e.New = crlf.Replace(e.Old), crlf.Replace(e.New)
		}
		if at := bytes.Index(old.data, []byte(e.Old)); !exists || e.Old == "" || at < 0 || at != bytes.LastIndex(old.data, []byte(e.Old)) {
			return nil, refuse("the old text must occur exactly once in %s. Read the file, and quote more of it", name)
		}
		files[name] = file{data: bytes.Replace(old.data, []byte(e.Old), []byte(e.New), 1), mode: old.mode}
	default:
		return nil, refuse("the action must be create, patch, write_file or archive")
	}
	return files, nil
}

// checkPath refuses a file that an agent may not write. It goes by the name
// alone, since a patch that fails or succeeds would tell what a withheld file says.
func checkPath(name string) error {
	parts := strings.Split(name, "/")
	hasLongPart := slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxFileName })
	if hasLongPart || len(name) > maxPath || len(parts) > maxDepth {
		return refuse("a path may have %d bytes and %d parts, and each part %d bytes", maxPath, maxDepth, maxFileName)
	}
	within := fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsAny(name, ":\x00")
	switch {
	case !within || strings.Contains("/"+name, "/."):
		return refuse("%q is not a visible file within the skill", name)
	case withhold.InSkill(name):
		return refuse("%q is withheld, as a file that usually holds credentials", name)
	case slices.ContainsFunc(parts, isCache):
		return refuse("%q is in a cache, which is not kept", name)
	}
	return nil
}

func (e Edit) create(files content) (content, error) {
	if files != nil {
		return nil, refuse("the skill exists. Patch it, or choose another name")
	} else if problem := spec.NameProblem(e.Name); problem != "" {
		return nil, refuse("%s", problem)
	}
	source := e.Content
	if !strings.HasPrefix(source, "---") { // otherwise the agent has written a header of its own
		if strings.TrimSpace(e.Description) == "" || strings.TrimSpace(source) == "" {
			return nil, refuse("a new skill needs a description and content")
		}
		source = "---\n" + header.Set("name", e.Name).Source + header.Set("description", e.Description).Source + "---\n" + source
	}
	return content{walk.FileName: plainFile([]byte(source))}, nil
}

// harmless are the fields that grant a skill nothing.
var harmless = []string{"name", "description", "when_to_use", "argument-hint", "arguments", "license", "compatibility", "version", "tags"}

// caution checks that files load, and says why a person must look at them, if one must.
func caution(ctx context.Context, now state, files content) (string, error) {
	var reasons []string
	if now.files != nil && !now.byAgent() {
		reasons = append(reasons, "a person wrote or edited the skill")
	}
	if files == nil {
		return strings.Join(reasons, "; "), nil
	}
	before := &skills.Skill{Info: skills.Info{Name: now.name}}
	if now.files != nil {
		if skill, _, err := check(ctx, now.name, now.files); err == nil { // otherwise it is being repaired
			before = skill
		}
	}
	after, findings, err := check(ctx, now.name, files)
	if err != nil {
		return "", err
	}
	damaged := func(s *skills.Skill) bool { return len(s.Diagnostics()) > 0 }
	if after.Name != before.Name {
		return "", refuse("the name in the header must be %s", before.Name)
	} else if damaged(after) && !damaged(before) {
		return "", refuse("it would damage the header: %s", after.Diagnostics()[0].Message)
	}
	if slices.ContainsFunc(after.AllowedTools, func(r skills.ToolRule) bool { return !slices.Contains(before.AllowedTools, r) }) {
		reasons = append(reasons, "it widens allowed-tools")
	} else if len(after.AllowedTools) > 0 && !maps.EqualFunc(without(now.files, skillFile(now.files)), without(files, skillFile(files)), sameFile) {
		reasons = append(reasons, "it changes a file that allowed-tools may let run")
	}
	if !reflect.DeepEqual(without(before.Header, append(harmless, "allowed-tools")...), without(after.Header, append(harmless, "allowed-tools")...)) ||
		!maps.EqualFunc(sidecars(now.files), sidecars(files), sameFile) {
		reasons = append(reasons, "it changes fields that a harness acts on")
	}
	if err := (Change{Findings: findings}).risk(); err != nil {
		reasons = append(reasons, err.Error())
	}
	return strings.Join(reasons, "; "), nil
}

// sidecars returns Codex's file, in every spelling that some system would open.
func sidecars(files content) content {
	found := maps.Clone(files)
	maps.DeleteFunc(found, func(name string, _ file) bool { return !volume.Same(name, skillsource.SidecarFile) })
	return found
}

func sameFile(a, b file) bool { return bytes.Equal(a.data, b.data) }

func without[V any](m map[string]V, keys ...string) map[string]V {
	rest := map[string]V{}
	for key, v := range m {
		if !slices.Contains(keys, key) {
			rest[key] = v
		}
	}
	return rest
}
