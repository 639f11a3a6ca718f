package catalog

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"reflect"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Document is one SKILL.md with its sidecar, just read. Discovery, Open and
// search all get theirs from a reader, so they cannot disagree about a file.
type Document struct {
	*Entry // as the file is now, whatever a snapshot says
	// The rest is there only if the whole file was asked for.
	Header  *header.Header
	Sidecar header.Sidecar
	Raw     string // the file's bytes
	Text    string // those, decoded
}

// Body returns what follows the header.
func (d *Document) Body() string { return d.Text[d.Header.Body:] }

// Requires returns what the header and the sidecar say that the skill needs.
func (d *Document) Requires() header.Requirements {
	needs := d.Header.Requirements()
	needs.MCPServers = append(needs.MCPServers, d.Sidecar.MCPServers...)
	return needs
}

// A reader reads the documents of one folder.
type reader struct {
	folder   *Folder
	switches switchboard
	whole    bool // keep the whole file; otherwise only its entry is wanted

	// For discovery:
	now      time.Time
	last     *Entry // the one that is being replaced, or nil
	thorough bool   // checksum the whole file
	revision string // what a source calls this state of it, or ""
}

// maxTimeless is the size up to which discovery checksums a file that has no time. The first reload takes a larger one for edited.
const maxTimeless = 256 << 10

var headerReaders = sync.Pool{New: func() any { return new(header.Reader) }}

// find reads the skill in the folder at via, following links by the rules of discovery.
func (r *reader) find(vol *volume.Volume, via string, reachable []string) (Document, error) {
	w := walk.Walker[Document]{
		Volume: vol, Roots: reachable, Entries: r.folder.config.Entries,
		Load: r.read,
		Fail: r.fail,
	}
	return w.Revisit(r.folder.Folder, via)
}

func (r *reader) fail(at walk.Place, why diag.Note) Document {
	return Document{Entry: skipped(r.folder, at, why)}
}

// read reads the document at a place. It fails only for a file that is missing
// or a link. Any other trouble gives a skipped entry, and an outage is also in vol's log.
func (r *reader) read(vol *volume.Volume, at walk.Place) (Document, error) {
	const rereads = 2
	doc, err := r.readOnce(vol, at)
	for range rereads {
		if err != nil || !r.racedWithSave(vol, doc) {
			break
		}
		doc, err = r.readOnce(vol, at)
	}
	return doc, err
}

// racedWithSave reports whether discovery read a file while it was being saved in place. The
// entry could then have the new text with the old size, and one edit would be reported twice.
func (r *reader) racedWithSave(vol *volume.Volume, doc Document) bool {
	if r.whole || doc.Skipped || r.folder.Storage != Disk {
		return false
	}
	if isFirstLookAtOldFile := r.last == nil && doc.print.settled; isFirstLookAtOldFile {
		return false
	}
	st, err := vol.Apart().Stat(doc.File)
	return err == nil && st.Stamp != doc.print.stamp
}

func (r *reader) readOnce(vol *volume.Volume, at walk.Place) (Document, error) {
	file, st, err := vol.Open(at.File)
	if volume.Missing(err) || errors.Is(err, volume.ErrLink) {
		return Document{}, err
	}
	if err != nil {
		return r.fail(at, diag.Unreadable.At(0, err.Error())), nil
	}
	defer file.Close()
	return r.readFile(vol, at, file, st), nil
}

// readFile is read for a file that is open.
func (r *reader) readFile(vol *volume.Volume, at walk.Place, file io.Reader, st volume.Stat) Document {
	limit := r.folder.config.FileBytes
	var doc Document
	var mark fingerprint
	var err error
	switch {
	case st.Size > limit:
		err = diag.ErrTooLarge
	case r.whole:
		err = doc.parse(file, st.Size, limit)
		mark.stamp = st.Stamp
	default:
		buffer := headerReaders.Get().(*header.Reader)
		defer headerReaders.Put(buffer)
		doc.Header, mark, err = r.skim(buffer, file, st)
	}
	if errors.Is(err, diag.ErrTooLarge) {
		return r.fail(at, diag.LargeFile.At(0, strconv.FormatInt(limit, 10)))
	}
	if err != nil {
		return r.fail(at, diag.Unreadable.At(0, vol.Report(at.File, err).Error()))
	}
	doc.Entry = newEntry(r.folder, at, doc.Header, mark)
	if !doc.Skipped {
		sidecarSettled := doc.readSidecar(vol, r.now)
		doc.print.settled = mark.settled && (sidecarSettled || r.revision != "")
	}
	return r.finish(doc)
}

func (d *Document) parse(file io.Reader, size, limit int64) error {
	data, err := volume.ReadAll(file, size, limit)
	if err != nil {
		return err
	}
	d.Raw = unsafe.String(unsafe.SliceData(data), len(data)) // nothing else has data
	d.Text = text.Borrow(data)
	d.Header = header.Parse(d.Text)
	return nil
}

// skim reads a file as far as its header and its fingerprint need. The header is good while buffer is.
func (r *reader) skim(buffer *header.Reader, file io.Reader, st volume.Stat) (*header.Header, fingerprint, error) {
	reads := checkedReader{Reader: file}
	h, n, err := buffer.Read(&reads, st.Size)
	if err := cmp.Or(reads.failure, err); err != nil {
		return nil, fingerprint{}, err
	}
	if r.revision != "" {
		return h, fingerprintOfRevision(r.revision), nil
	}
	fixed := r.folder.Storage.Traits().Fixed
	start := fingerprint{
		stamp:   st.Stamp,
		size:    uint32(st.Size),
		sum:     crc32.Checksum(buffer.Buf[:n], castagnoli),
		whole:   int64(n) >= st.Size,
		settled: fixed || st.Settled(r.now),
	}
	mark := start
	onlySumTells := !fixed && !st.HasTime() && (r.last != nil || st.Size <= maxTimeless)
	wasWhole := r.last != nil && r.last.print.whole
	if r.thorough || onlySumTells || wasWhole {
		// The header is in the decoder's memory, so Buf is free.
		if err := mark.sumRest(file, n, buffer.Buf[:]); err != nil {
			return nil, fingerprint{}, err
		}
	}
	mark.edition = mark.newEdition()
	if r.last != nil && mark.hasContentOf(r.last.print, start, fixed || st.HasTime()) {
		mark.edition = r.last.print.edition
	}
	return h, mark, nil
}

// A checkedReader remembers a failed read. To the reader of a header, a download that breaks off looks like a short file.
type checkedReader struct {
	io.Reader
	failure error
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !volume.AtEnd(err) {
		r.failure = err
	}
	return n, err
}

// readHead makes a document from what a source has listed. ok is false if that is not enough.
func (r *reader) readHead(at walk.Place, head, sidecar []byte, mark fingerprint) (doc Document, ok bool) {
	if len(head) == 0 {
		return Document{}, false
	}
	if doc.Header, ok = header.ParseStart(text.Borrow(head)); !ok {
		return Document{}, false
	}
	doc.Entry = newEntry(r.folder, at, doc.Header, mark)
	if len(sidecar) > 0 && !doc.Skipped {
		doc.applySidecar(sidecar, nil)
	}
	return r.finish(doc), true
}

// finish returns what the reader's caller may keep of doc. Discovery also hides a skill whose requirements are not met.
func (r *reader) finish(doc Document) Document {
	r.switches.apply(&doc)
	if r.whole {
		return doc
	}
	if unmet := r.folder.config.Unmet; unmet != nil && !doc.Skipped {
		needs := doc.Requires()
		if !reflect.ValueOf(needs).IsZero() {
			doc.print.settled = false // the host can change without the file
		}
		if lack := unmet(needs); lack != "" {
			doc.Skipped = true
			doc.note(diag.Unmet.At(0, lack))
		}
	}
	return Document{Entry: doc.Entry}
}
