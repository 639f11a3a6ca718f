package skillmcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/flight"
	"github.com/skills/skills/internal/support/publish"
)

const (
	scheme   = "skill://"
	pageSize = 100
	// ttl is how long a listing holds: for that long, a read gives the bytes that it described.
	ttl = time.Second
)

type extension struct {
	catalog *publish.Catalog[entry]
	answers *flight.Budget
	loads   *loads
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

// page calls each for up to a page of skills, and returns the next cursor. It fails rather
// than leave a skill out because of an outage.
func (x extension) page(ctx context.Context, cursor string, each func(name string, e *publish.Edition[entry])) (next string, err error) {
	if len(cursor) > maxCursor {
		return "", invalid(fmt.Sprintf("a cursor may have %d bytes", maxCursor))
	}
	after, ok := strings.CutPrefix(cursor, cursorPrefix)
	if !ok && cursor != "" {
		return "", invalid("unknown cursor")
	}
	n := 0
	for _, slot := range x.catalog.List().After(after) {
		if n == pageSize {
			return cursorPrefix + after, nil
		}
		e, err := x.catalog.Current(ctx, slot)
		if publish.IsUnavailable(err) {
			return "", errUnavailable
		}
		if err == nil { // the catalog logs the others
			each(slot.Name, e)
			n++
		}
		after = slot.Name
	}
	return "", nil
}

func (x extension) list(ctx context.Context, session *mcp.ServerSession, p *params) (*result, error) {
	if p == nil {
		p = &params{}
	}
	r := newResult()
	r.Skills = []json.RawMessage{}
	size := 0
	next, err := x.page(ctx, p.Cursor, func(_ string, e *publish.Edition[entry]) {
		r.Skills = append(r.Skills, e.Value.json)
		size += len(e.Value.json)
	})
	if err != nil {
		return nil, err
	}
	r.NextCursor = next
	return x.answer(ctx, session, r, size)
}

// answer returns r once there is room for its size.
func (x extension) answer(ctx context.Context, session *mcp.ServerSession, r *result, size int) (*result, error) {
	if err := reserve(ctx, x.answers, session, size); err != nil {
		return nil, err
	}
	return r, nil
}

// resources answers resources/list with the server's own resources, and then each SKILL.md.
func (x extension) resources(ctx context.Context, next mcp.MethodHandler, method string, req *mcp.ListResourcesRequest) (mcp.Result, error) {
	cursor := ""
	if req.Params != nil && strings.HasPrefix(req.Params.Cursor, cursorPrefix) {
		cursor = req.Params.Cursor
		req.Params.Cursor = ""
	}
	own, err := next(ctx, method, req)
	list, ok := own.(*mcp.ListResourcesResult)
	if err != nil || !ok {
		return own, err
	}
	if hasMoreOwn := cursor == "" && list.NextCursor != ""; hasMoreOwn {
		return own, nil
	}
	if cursor != "" {
		list.Resources = []*mcp.Resource{}
	}
	list.NextCursor, err = x.page(ctx, cursor, func(name string, e *publish.Edition[entry]) {
		list.Resources = append(list.Resources, resourceOf(name, e, indexOf(e.Blobs, walk.FileName)))
	})
	if err != nil {
		return nil, err
	}
	if err := reserve(ctx, x.answers, req.Session, listSize(list.Resources)); err != nil {
		return nil, err
	}
	return list, nil
}

// find returns the skill that a URI is in, and the path within it. what is the kind of thing that was asked for.
func (x extension) find(uri, what string) (slot publish.Slot[entry], file string, err error) {
	if err := checkURI(uri); err != nil {
		return slot, "", err
	}
	rest, ok := strings.CutPrefix(uri, scheme)
	name, file, _ := strings.Cut(rest, "/")
	file, err = url.PathUnescape(file)
	if !ok || err != nil || strings.HasSuffix(uri, "/") {
		return slot, "", refusal(what, nil)
	}
	slot, err = x.catalog.Find(name)
	if err != nil {
		return slot, "", refusal(what, err)
	}
	return slot, file, nil
}

// refusal is the error for what cannot be served. A client is told of an outage or of
// a scan's result, but any other cause might show a path of this machine.
func refusal(what string, cause error) error {
	if publish.IsUnavailable(cause) {
		return errUnavailable
	}
	if publish.IsBarred(cause) {
		return invalid("the skill is refused: " + cause.Error())
	}
	return invalid("unknown " + what)
}

func (x extension) get(ctx context.Context, session *mcp.ServerSession, p *params) (*result, error) {
	if p == nil {
		p = &params{}
	}
	slot, file, err := x.find(p.URI, "skill")
	if err != nil {
		return nil, err
	}
	e, err := x.catalog.Current(ctx, slot)
	if err != nil || file != walk.FileName {
		return nil, refusal("skill", err)
	}
	r := newResult()
	r.Skill = e.Value.json
	return x.answer(ctx, session, r, len(r.Skill))
}

func (x extension) directory(ctx context.Context, session *mcp.ServerSession, p *params) (*result, error) {
	if p == nil || p.Cursor != "" { // a skill's files fit one page
		return nil, invalid("unknown directory or cursor")
	}
	slot, dir, err := x.find(p.URI, "directory")
	if err != nil {
		return nil, err
	}
	e, err := x.catalog.Current(ctx, slot)
	if err != nil {
		return nil, refusal("directory", err)
	}
	if dir != "" {
		dir += "/"
	}
	r := newResult()
	lastFolder := ""
	for i, blob := range e.Blobs {
		rest, below := strings.CutPrefix(blob.Path, dir)
		if !below {
			continue
		}
		child, _, isDir := strings.Cut(rest, "/")
		switch {
		case !isDir:
			r.Resources = append(r.Resources, resourceOf(slot.Name, e, i))
		case child != lastFolder: // the paths are sorted
			lastFolder = child
			r.Resources = append(r.Resources, &mcp.Resource{URI: uriOf(slot.Name, dir+child), Name: child, MIMEType: "inode/directory"})
		}
	}
	if r.Resources == nil {
		return nil, refusal("directory", nil)
	}
	return x.answer(ctx, session, r, listSize(r.Resources))
}

func (x extension) read(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	slot, file, err := x.find(req.Params.URI, "resource")
	if err != nil {
		return nil, err
	}
	// The room is taken first, so that a request that waits holds none of the file.
	e, err := x.listed(ctx, slot)
	if err != nil {
		return nil, refusal("resource", err)
	}
	i, err := blobIndex(e, file)
	if err != nil {
		return nil, err
	}
	if err := reserve(ctx, x.answers, req.Session, e.Value.forms[i].size); err != nil {
		return nil, err
	}
	if !e.HasData() {
		e, err = x.catalog.Whole(ctx, slot)
		if err != nil {
			return nil, refusal("resource", err)
		}
	}
	i, err = blobIndex(e, file) // Whole may have found an edit
	if err != nil {
		return nil, err
	}
	form := e.Value.forms[i]
	content := &mcp.ResourceContents{URI: req.Params.URI, MIMEType: form.mediaType}
	if form.isText {
		content.Text = string(e.Blobs[i].Data)
	} else {
		content.Blob = e.Blobs[i].Data
	}
	if file == walk.FileName {
		x.loads.add(ctx, req.Session, *slot.Info)
	}
	return &mcp.ReadResourceResult{Cacheable: cacheable, Contents: []*mcp.ResourceContents{content}}, nil
}

// listed returns the edition that was listed within the ttl, or else the current one.
func (x extension) listed(ctx context.Context, slot publish.Slot[entry]) (*publish.Edition[entry], error) {
	editions, checked := slot.Editions()
	if len(editions) > 0 && time.Since(checked) < ttl {
		return editions[0], nil
	}
	return x.catalog.Current(ctx, slot)
}

func blobIndex(e *publish.Edition[entry], file string) (int, error) {
	i := indexOf(e.Blobs, file)
	if i < 0 {
		return 0, refusal("resource", nil)
	}
	return i, nil
}
