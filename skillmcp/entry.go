package skillmcp

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/publish"
)

// What the extension says that every host can handle.
const (
	maxFiles = 512
	maxBytes = 16 << 20
)

// An entry is a skill as skills/list and skills/get give it, ready to send.
type entry struct {
	json        json.RawMessage
	description string
	forms       []form // of each blob
}

func uriOf(name, file string) string {
	var b strings.Builder
	b.WriteString(scheme + name)
	for segment := range strings.SplitSeq(file, "/") {
		b.WriteString("/" + url.PathEscape(segment))
	}
	return b.String()
}

// derive makes a skill's entry, and a blob of each of its files.
func derive(b *bundle.Bundle) (entry, []publish.Blob, error) {
	var total int64
	for _, f := range b.Files {
		total += f.Size
	}
	if total > maxBytes || len(b.Files) > maxFiles {
		return entry{}, nil, fmt.Errorf("%w: over MCP a skill may have %d files and 16 MiB", skills.ErrTooLarge, maxFiles)
	}

	var blobs []publish.Blob
	for _, f := range b.Files {
		data, err := b.ReadFile(f.Path)
		if err != nil {
			return entry{}, nil, err
		}
		blobs = append(blobs, publish.NewBlob(f.Path, data))
	}
	e, err := describe(b.Name, blobs)
	return e, blobs, err
}

// describe returns the entry of the skill that has these blobs.
func describe(name string, blobs []publish.Blob) (entry, error) {
	source := text.Borrow(blobs[indexOf(blobs, walk.FileName)].Data)
	frontmatter, err := header.Parse(source).Frontmatter(source)
	if err != nil {
		return entry{}, err
	}
	type resource struct {
		URI    string `json:"uri"`
		Digest string `json:"digest"`
		Size   int    `json:"size"`
	}
	wire := struct {
		URI         string         `json:"uri"`
		Frontmatter map[string]any `json:"frontmatter"`
		Resources   []resource     `json:"resources"`
	}{URI: uriOf(name, walk.FileName), Frontmatter: frontmatter}

	description, _ := frontmatter["description"].(string)
	e := entry{description: strings.Clone(description)} // so that it does not keep the file alive
	for _, blob := range blobs {
		kind, _ := media.Type(blob.Path, blob.Data)
		e.forms = append(e.forms, formOf(kind, blob.Data))
		wire.Resources = append(wire.Resources, resource{uriOf(name, blob.Path), blob.Digest, blob.Size})
	}
	e.json, err = json.Marshal(wire)
	return e, err
}

// indexOf returns the position of a file's blob, or -1.
func indexOf(blobs []publish.Blob, file string) int {
	return slices.IndexFunc(blobs, func(b publish.Blob) bool { return b.Path == file })
}

// resourceOf returns blob i of a skill as a list shows it.
func resourceOf(name string, e *publish.Edition[entry], i int) *mcp.Resource {
	blob := e.Blobs[i]
	r := &mcp.Resource{URI: uriOf(name, blob.Path), Name: path.Base(blob.Path), MIMEType: e.Value.forms[i].mediaType, Size: int64(blob.Size)}
	if blob.Path == walk.FileName {
		r.Name = name
		r.Description = e.Value.description
	}
	return r
}
