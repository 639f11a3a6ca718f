// Package media tells a skill's text files from its binary ones.
package media

import (
	"bytes"
	"cmp"
	"mime"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// Markdown is the type of a Markdown file.
const Markdown = "text/markdown"

// textTypes is fixed, since the host's own table differs from machine to machine
// and takes TypeScript for video.
var textTypes = map[string]string{
	".md": Markdown, ".markdown": Markdown, ".mdx": Markdown,
	".json": "application/json", ".yaml": "application/yaml", ".yml": "application/yaml", ".xml": "application/xml",
	".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".csv": "text/csv", ".svg": "image/svg+xml",
	".txt": "text/plain", ".py": "text/x-python", ".sh": "text/x-shellscript",
}

// Type returns the media type of a file, without parameters, and whether it is binary.
func Type(name string, data []byte) (mediaType string, binary bool) {
	ext := strings.ToLower(path.Ext(name))
	const sample = 8 << 10
	head := text.Borrow(data[:min(len(data), sample)])
	if len(data) > sample { // the cut may be within a character
		head = strings.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError })
	}
	known := textTypes[ext]
	isBinary := ext == ".pdf" || strings.Contains(head, "\x00") // a PDF may start with pages of ASCII
	if !isBinary && (known != "" || utf8.ValidString(head)) {
		return cmp.Or(known, "text/plain"), false
	}
	if known == "" {
		mediaType, _, _ = strings.Cut(mime.TypeByExtension(ext), ";")
	}
	return cmp.Or(mediaType, "application/octet-stream"), true
}

// MayBeText reports whether a file that Type calls binary could be text that is not UTF-8.
func MayBeText(mediaType string, data []byte) bool {
	typeAllows := mediaType == "application/octet-stream" || strings.HasPrefix(mediaType, "text/")
	return typeAllows && bytes.IndexByte(data, 0) < 0
}
