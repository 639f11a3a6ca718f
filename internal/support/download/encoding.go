package download

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"

	"github.com/skills/skills/internal/core/volume"
)

// decode returns the file that a body with a Content-Encoding stands for, which is what a digest covers.
//
// Some servers compress although they were asked not to. Others give the header
// to a tar.gz that they send as it is stored, and that body is the file already.
func decode(body []byte, encoding string, limit int64) ([]byte, error) {
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip":
	case "br", "zstd", "deflate", "compress":
		return nil, fmt.Errorf("it came with Content-Encoding: %s, and only gzip can be read", encoding)
	default:
		return body, nil
	}
	gz, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("it came with Content-Encoding: gzip: %w", err)
	}
	content := bufio.NewReader(gz)
	if isTar(content) {
		return body, nil
	}
	return volume.ReadAll(content, 0, limit)
}

func isTar(content *bufio.Reader) bool {
	const magicAt, posix, gnu = 257, "ustar\x00", "ustar  \x00"
	start, err := content.Peek(magicAt + len(gnu))
	if err != nil {
		return false
	}
	magic := string(start[magicAt:])
	return strings.HasPrefix(magic, posix) || magic == gnu
}
