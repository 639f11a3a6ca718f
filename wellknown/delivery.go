package wellknown

import (
	"fmt"
	"net/http"
)

// A delivery is a response that knows how much of its body was written.
type delivery struct {
	http.ResponseWriter
	status  int
	written int
}

func (d *delivery) WriteHeader(status int) {
	d.status = status
	d.ResponseWriter.WriteHeader(status)
}

func (d *delivery) Write(p []byte) (int, error) {
	n, err := d.ResponseWriter.Write(p)
	d.written += n
	return n, err
}

// reachedEnd reports whether the last byte of a file was sent. Of the parts of a
// download that was resumed, or made in ranges, that holds for only one.
func (d *delivery) reachedEnd(size int) bool {
	if d.status == http.StatusPartialContent {
		theEnd := fmt.Sprintf("bytes %d-%d/%d", size-d.written, size-1, size)
		return d.Header().Get("Content-Range") == theEnd
	}
	return d.status == http.StatusOK && d.written == size
}
