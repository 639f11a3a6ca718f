package skillmcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/header"
	"github.com/skills/skills/internal/media"
	"github.com/skills/skills/internal/publish"
	"github.com/skills/skills/internal/text"
	"github.com/skills/skills/internal/walk"
)

const (
	scheme   = "skill://"
	pageSize = 100
	// What the extension says that every host can handle.
	maxFiles, maxBytes = 512, 16 << 20
	// ttl is how long a listing holds: for that long, a read gives the bytes that it described.
	ttl = time.Second
)

type extension struct{ catalog *publish.Catalog[entry] }

// An entry is a skill as skills/list and skills/get give it, ready to send.
type entry struct {
	json        json.RawMessage
	description string
	types       []string // of each blob
}

func uriOf(name, file string) string {
	var b strings.Builder
	b.WriteString(scheme + name)
	for segment := range strings.SplitSeq(file, "/") {
		b.WriteString("/" + url.PathEscape(segment))
	}
	return b.String()
}

func derive(b *bundle.Bundle) (e entry, blobs []publish.Blob, err error) {
	type resource struct {
		URI    string `json:"uri"`
		Digest string `json:"digest"`
		Size   int    `json:"size"`
	}
	wire := struct {
		URI         string         `json:"uri"`
		Frontmatter map[string]any `json:"frontmatter"`
		Resources   []resource     `json:"resources"`
	}{URI: uriOf(b.Name, walk.FileName)}
	var total int64
	for _, f := range b.Files {
		if total += f.Size; total > maxBytes || len(b.Files) > maxFiles {
			return e, nil, fmt.Errorf("%w: over MCP a skill may have %d files and 16 MiB", skills.ErrTooLarge, maxFiles)
		}
		data, err := b.ReadFile(f.Path)
		if err == nil && f.Path == walk.FileName {
			source := text.Borrow(data)
			wire.Frontmatter, err = header.Parse(source).Frontmatter(source)
		}
		if err != nil {
			return e, nil, err
		}
		blob := publish.NewBlob(f.Path, data)
		kind, _ := media.Type(f.Path, data)
		blobs, e.types = append(blobs, blob), append(e.types, kind)
		wire.Resources = append(wire.Resources, resource{uriOf(b.Name, f.Path), blob.Digest, blob.Size})
	}
	e.description, _ = wire.Frontmatter["description"].(string)
	e.description = strings.Clone(e.description)
	e.json, err = json.Marshal(wire)
	return e, blobs, err
}

type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// A result is that of any of the three methods. The SDK adds no resultType or cache fields to a custom one.
type result struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string            `json:"resultType"`
	Skill      json.RawMessage   `json:"skill,omitempty"`
	Skills     []json.RawMessage `json:"skills,omitzero"`
	Resources  []*mcp.Resource   `json:"resources,omitzero"`
	NextCursor string            `json:"nextCursor,omitempty"`
}

// A view may be one user's, so no shared cache may keep a result.
var cacheable = mcp.Cacheable{TTLMs: int(ttl.Milliseconds()), CacheScope: "private"}

func newResult() *result { return &result{Cacheable: cacheable, ResultType: "complete"} }

func invalid(what string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: what}
}

// A cursor is the last name that was listed, so any replica can carry on from it.
const cursorPrefix = "skills-after:"

// page calls each for up to a page of skills, and returns the next cursor.
func (x extension) page(cursor string, each func(name string, e *publish.Edition[entry])) (next string, err error) {
	after, ok := strings.CutPrefix(cursor, cursorPrefix)
	if !ok && cursor != "" {
		return "", invalid("unknown cursor")
	}
	n := 0
	for _, slot := range x.catalog.List().After(after) {
		if n == pageSize {
			return cursorPrefix + after, nil
		}
		if e := x.catalog.Current(slot); e != nil {
			each(slot.Name, e)
			n++
		}
		after = slot.Name
	}
	return "", nil
}

func (x extension) list(_ context.Context, _ *mcp.ServerSession, p *params) (r *result, err error) {
	if p == nil {
		p = &params{}
	}
	r = newResult()
	r.Skills = []json.RawMessage{}
	r.NextCursor, err = x.page(p.Cursor, func(_ string, e *publish.Edition[entry]) { r.Skills = append(r.Skills, e.Value.json) })
	return r, err
}

func (x extension) resources(ctx context.Context, next mcp.MethodHandler, method string, req *mcp.ListResourcesRequest) (mcp.Result, error) {
	cursor := ""
	if req.Params != nil && strings.HasPrefix(req.Params.Cursor, cursorPrefix) {
		cursor, req.Params.Cursor = req.Params.Cursor, ""
	}
	own, err := next(ctx, method, req)
	list, ok := own.(*mcp.ListResourcesResult)
	if err != nil || !ok || cursor == "" && list.NextCursor != "" {
		return own, err
	}
	if cursor != "" {
		list.Resources = []*mcp.Resource{}
	}
	list.NextCursor, err = x.page(cursor, func(name string, e *publish.Edition[entry]) {
		list.Resources = append(list.Resources, resourceOf(name, e, slices.IndexFunc(e.Blobs, func(b publish.Blob) bool { return b.Path == walk.FileName })))
	})
	return list, err
}

func resourceOf(name string, e *publish.Edition[entry], i int) *mcp.Resource {
	blob := e.Blobs[i]
	r := &mcp.Resource{URI: uriOf(name, blob.Path), Name: blob.Path[strings.LastIndexByte(blob.Path, '/')+1:], MIMEType: e.Value.types[i], Size: int64(blob.Size)}
	if blob.Path == walk.FileName {
		r.Name, r.Description = name, e.Value.description
	}
	return r
}

// find returns the skill that a URI is in, and the path within it.
func (x extension) find(uri string) (slot publish.Slot[entry], file string, ok bool) {
	rest, ok := strings.CutPrefix(uri, scheme)
	name, file, _ := strings.Cut(rest, "/")
	file, err := url.PathUnescape(file)
	if !ok || err != nil || strings.HasSuffix(uri, "/") {
		return slot, "", false
	}
	slot, ok = x.catalog.Find(name)
	return slot, file, ok
}

func (x extension) get(_ context.Context, _ *mcp.ServerSession, p *params) (*result, error) {
	if p != nil {
		if slot, file, ok := x.find(p.URI); ok && file == walk.FileName {
			if e := x.catalog.Current(slot); e != nil {
				r := newResult()
				r.Skill = e.Value.json
				return r, nil
			}
		}
	}
	return nil, invalid("unknown skill")
}

func (x extension) directory(_ context.Context, _ *mcp.ServerSession, p *params) (*result, error) {
	if p == nil || p.Cursor != "" { // a skill's files fit one page
		return nil, invalid("unknown directory or cursor")
	}
	var e *publish.Edition[entry]
	slot, dir, ok := x.find(p.URI)
	if ok {
		e = x.catalog.Current(slot)
	}
	if dir != "" {
		dir += "/"
	}
	r := newResult()
	for i := 0; e != nil && i < len(e.Blobs); i++ {
		rest, below := strings.CutPrefix(e.Blobs[i].Path, dir)
		child, _, isDir := strings.Cut(rest, "/")
		switch uri := uriOf(slot.Name, dir+child); {
		case !below:
		case !isDir:
			r.Resources = append(r.Resources, resourceOf(slot.Name, e, i))
		case len(r.Resources) == 0 || r.Resources[len(r.Resources)-1].URI != uri: // the paths are sorted
			r.Resources = append(r.Resources, &mcp.Resource{URI: uri, Name: child, MIMEType: "inode/directory"})
		}
	}
	if r.Resources == nil {
		return nil, invalid("unknown directory")
	}
	return r, nil
}

func (x extension) read(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	slot, file, ok := x.find(req.Params.URI)
	if !ok {
		return nil, invalid("unknown resource")
	}
	var e *publish.Edition[entry]
	if editions, checked := slot.Editions(); len(editions) > 0 && time.Since(checked) < ttl && editions[0].Blobs[0].Data != nil {
		e = editions[0]
	} else {
		e = x.catalog.Whole(slot)
	}
	for i := 0; e != nil && i < len(e.Blobs); i++ {
		if data := e.Blobs[i].Data; e.Blobs[i].Path == file {
			content := &mcp.ResourceContents{URI: req.Params.URI, MIMEType: e.Value.types[i], Blob: data}
			// Text that is empty, or would not come through JSON unchanged, fails a client's check of the digest.
			if len(data) > 0 && utf8.Valid(data) && !slices.Contains(data, 0) {
				content.Text, content.Blob = string(data), nil
			}
			return &mcp.ReadResourceResult{Cacheable: cacheable, Contents: []*mcp.ResourceContents{content}}, nil
		}
	}
	return nil, invalid("unknown resource")
}
