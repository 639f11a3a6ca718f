package flight

import (
	"net/http"
	"slices"
	"time"
)

// A client must take each piece of a response within the stall time.
const (
	piece = 64 << 10
	stall = 30 * time.Second
)

// Retry answers that the server is busy.
func Retry(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, ErrBusy.Error(), http.StatusServiceUnavailable)
}

// DropStalled returns a writer that fails once its client has stopped reading. It
// only ever brings the write deadline forward, so a server's own WriteTimeout holds.
func DropStalled(w http.ResponseWriter) http.ResponseWriter { return watched{w} }

type watched struct{ http.ResponseWriter }

func (w watched) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, piece) {
		n, err := w.writePiece(part)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w watched) writePiece(p []byte) (int, error) {
	expired := make(chan struct{})
	timer := time.AfterFunc(stall, func() {
		defer close(expired)
		// A writer that has no deadlines is left to its server's timeouts.
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now())
	})
	n, err := w.ResponseWriter.Write(p)
	if !timer.Stop() {
		<-expired // the writer must not be touched after its handler returns
	}
	return n, err
}

// Unwrap lets an [http.ResponseController] flush.
func (w watched) Unwrap() http.ResponseWriter { return w.ResponseWriter }
