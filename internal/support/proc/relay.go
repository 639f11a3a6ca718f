package proc

import (
	"bytes"
	"io"
	"os"
	"sync"
	"time"
)

// What is still taken from a pipe once its command has ended: a child may hold it open.
const (
	lingerTime  = 500 * time.Millisecond
	lingerBytes = 4 << 20 // more than a pipe holds
)

// A relay carries a command's outputs to their writers. Package exec would drop
// what is left in a pipe when a writer is slow, as a pager is.
type relay struct {
	ended   chan struct{}
	ends    []*os.File // the command's ends of the pipes
	running sync.WaitGroup

	mu  sync.Mutex // both outputs may have one writer
	err error
}

// carry returns what the command should write to in place of w.
func (r *relay) carry(w io.Writer) (io.Writer, error) {
	if _, isFile := w.(*os.File); isFile || w == nil {
		return w, nil
	}
	from, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.ends = append(r.ends, end)
	r.running.Go(func() { r.forward(from, w) })
	return end, nil
}

// forward copies from a pipe to w, until the pipe closes, w fails or the command has ended.
func (r *relay) forward(from *os.File, w io.Writer) {
	chunks := make(chan []byte)
	done := make(chan struct{})
	defer from.Close()
	defer close(done)
	go readChunks(from, chunks, done)
	for {
		select {
		case chunk, ok := <-chunks:
			if !ok || !r.write(w, chunk) {
				return
			}
		case <-r.ended:
			r.write(w, remainder(chunks))
			return
		}
	}
}

// readChunks sends what it reads until done is closed. It runs by itself, since not every system can interrupt a read of a pipe.
func readChunks(from io.Reader, chunks chan<- []byte, done <-chan struct{}) {
	defer close(chunks)
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		select {
		case chunks <- bytes.Clone(buffer[:n]):
		case <-done:
			return
		}
	}
}

// remainder gathers the last of an output before any is written, so that a slow writer uses none of the time.
func remainder(chunks <-chan []byte) (rest []byte) {
	late := time.After(lingerTime)
	for len(rest) < lingerBytes {
		select {
		case chunk, ok := <-chunks:
			if !ok {
				return rest
			}
			rest = append(rest, chunk...)
		case <-late:
			return rest
		}
	}
	return rest
}

func (r *relay) write(w io.Writer, p []byte) (ok bool) {
	if len(p) == 0 {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := w.Write(p)
	if r.err == nil {
		r.err = err
	}
	return err == nil
}

// finish waits until all has been written, and returns the first error of a writer.
func (r *relay) finish() error {
	for _, end := range r.ends {
		end.Close()
	}
	close(r.ended)
	r.running.Wait()
	return r.err
}
