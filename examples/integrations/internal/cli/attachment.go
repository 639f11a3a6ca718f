package cli

import (
	"encoding/base64"
	"net/http"
	"path"

	"github.com/skills/skills/conversation"
)

// maxImage is the most base64 that Anthropic, the stricter vendor, takes for one image.
const maxImage = 5 << 20

// An Attachment is an image or a PDF that the vendors' models can read.
type Attachment struct {
	Name, MediaType string
	Data            []byte
}

// AttachmentOf returns the file that a call read, if a model can take it. The type
// comes from its bytes, since an API refuses the whole request over a wrong one.
func AttachmentOf(result conversation.Result) (Attachment, bool) {
	res := result.Resource
	if res == nil || !res.Binary {
		return Attachment{}, false
	}
	file := Attachment{Name: path.Base(res.Path), MediaType: http.DetectContentType(res.Data), Data: res.Data}
	switch file.MediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return file, base64.StdEncoding.EncodedLen(len(file.Data)) <= maxImage
	}
	return file, file.IsPDF()
}

// IsPDF reports whether a is a PDF, and so no image.
func (a Attachment) IsPDF() bool { return a.MediaType == "application/pdf" }

// Base64 returns the file's bytes in base64.
func (a Attachment) Base64() string { return base64.StdEncoding.EncodeToString(a.Data) }

// URL returns the file as a data URL.
func (a Attachment) URL() string { return "data:" + a.MediaType + ";base64," + a.Base64() }
