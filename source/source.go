// Package source is the seam between a registry and wherever skills are kept: a
// database, an object store, another host, or a program's own memory.
//
// A [Source] says which skills it has and hands out their files. The registry does
// the rest, by the same rules as for a folder: it repairs headers, settles
// names, confines reads and keeps manual-only skills from the model. Pass a source
// to skills.From, and check one of your own with package sourcetest.
package source

import (
	"context"
	"errors"
	"io/fs"
)

// A Source is a set of skills, each a folder with a SKILL.md. It must be safe for concurrent use.
//
// Its errors decide what becomes of a skill. One that is [fs.ErrNotExist] or
// [fs.ErrPermission] takes the skill away, or from List all of them. Any other is
// an outage: the registry keeps what it had, and tries again.
type Source interface {
	// List returns the skills that it has now. since is the Version of its last listing, or "".
	// If that still stands, it may return ErrUnchanged.
	List(ctx context.Context, since string) (Listing, error)
	// Files returns one skill's folder, at that revision if the source keeps them. Reads from it use ctx.
	Files(ctx context.Context, key, revision string) (fs.FS, error)
}

// A Listing is the skills that a source has at one moment.
type Listing struct {
	// Version changes whenever the items or problems do. "" means that the source cannot tell.
	Version string
	// Items may be in any order. The registry does not change them.
	Items []Item
	// Problems are what the source has left out. Each becomes a diagnostic, and costs the items nothing.
	Problems []Problem
}

// A Problem is something in a source that cannot be used.
type Problem struct {
	// Key says where it is, such as "pdf" or "pdf/SKILL.md.txt". "" stands for the source as a whole.
	Key string
	// Message says what is wrong. It is shown to people, so it must hold no secret.
	Message string
}

// An Item is one skill of a listing.
type Item struct {
	// Key is the skill's folder, such as "pdf" or "office/pdf". A registry skips one that
	// [ValidPath] refuses.
	Key string
	// Revision changes when the skill's SKILL.md or sidecar does. With "", the skill is read at every reload.
	Revision string
	// Head is optional, and saves reading SKILL.md. It is the start of that file, or any other text that
	// gives the same name and description. For a [Remote], the same name is enough. A
	// field that it leaves out shows only when the skill is opened. It is not kept.
	Head []byte
	// HeadComplete says that the rest of SKILL.md cannot change what Head tells: Head is the
	// whole file, or its first 64 KiB. Without it, the
	// registry reads a skill whose head looks cut short, such as one with no header.
	HeadComplete bool
	// Sidecar goes with Head: the skill's [SidecarFile], if it has one. Without it, a
	// skill that only its sidecar makes manual-only is listed, though Open still refuses it.
	Sidecar []byte
}

// The files of a skill that a listing tells of.
const (
	SkillFile   = "SKILL.md"
	SidecarFile = "agents/openai.yaml" // where Codex keeps a skill's policy
)

// A Waiter is a [Source] that can tell when it changes. Without it, Watch polls.
type Waiter interface {
	// Wait returns nil once the source may differ from that version, and the context's error if that ends first.
	Wait(ctx context.Context, since string) error
}

// A Remote is a [Source] whose skills another host has written. Such a skill says
// in its prompt where it is from. It pre-approves no tool and runs no script
// until its root is marked with Root.Trusted, and a search does not download its body
// unless the root is marked with Root.SearchBodies.
type Remote interface {
	// Host names the host, such as "example.com". It is shown to the model, so it must hold no secret.
	Host() string
}

// ErrUnchanged is what [Source.List] may return when the caller's listing still stands.
var ErrUnchanged = errors.New("the source has not changed")
