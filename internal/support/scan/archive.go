package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// Limits on one file, with all the archives that are nested in it. What it may
// unpack to grows with its size, so that a small bomb costs little.
const (
	maxLayers    = 6 // a .tar.gz is two
	maxMembers   = 100_000
	baseUnpacked = 16 << 20
	maxRatio     = 100
	maxUnpacked  = 256 << 20
	// overflowScanned is how much is still scanned of a stream that goes past the limit.
	overflowScanned = 1 << 20
)

// These say why a part of an archive was not scanned. A library's own error could quote the file.
var (
	errDamaged   = errors.New("it is a damaged archive")
	errEncrypted = errors.New("it is encrypted")
	errMethod    = errors.New("it is compressed by a method that cannot be read")
	errTooDeep   = fmt.Errorf("its archives are nested over %d layers deep", maxLayers)
	errTooMany   = fmt.Errorf("it has over %d members", maxMembers)
	errTooLarge  = errors.New("it unpacks to more than the limit")
)

// An unpacker applies rules to one file and to everything that is packed in it.
// Formats are known by their bytes, since a script can unpack a file of any name.
type unpacker struct {
	rules    func(name string, data []byte) []Finding
	room     int64 // bytes that may still be unpacked
	members  int
	reported map[string]int // findings so far, by code
	findings []Finding
}

// A place is where some bytes are within the file.
type place struct {
	name   string // of the innermost file, which tells text from data
	member string // the path through the archives; "" outside any
	layers int
}

func (p place) child(name string) place {
	// A name is redacted before it is cut, which could leave most of a token.
	member := text.Clip(Redact(text.Line(name)), 200)
	if p.member != "" {
		member = p.member + "/" + member
	}
	return place{name, member, p.layers + 1}
}

// decompressed returns the place of the one stream that gzip or bzip2 holds.
func (p place) decompressed() place {
	return place{strings.TrimSuffix(p.name, path.Ext(p.name)), p.member, p.layers + 1}
}

func unpackAndApply(name string, data []byte, rules func(string, []byte) []Finding) []Finding {
	if formatOf(data) == nil {
		return rules(name, data)
	}
	u := unpacker{rules: rules, reported: map[string]int{}}
	u.room = min(baseUnpacked+maxRatio*int64(len(data)), maxUnpacked)
	u.scan(place{name: name}, data)
	return u.findings
}

// scan applies the rules to what data holds, and then to its own bytes, which may
// have a script, names or comments. Those repeat any member that is not compressed,
// so a finding there is dropped if a member has given the same one.
func (u *unpacker) scan(at place, data []byte) {
	before := len(u.findings)
	if unpack := formatOf(data); unpack != nil {
		if at.layers >= maxLayers {
			u.fail(at, errTooDeep)
		} else if err := unpack(u, at, data); err != nil {
			u.fail(at, err)
		}
	}
	inMembers := u.findings[before:]
	for _, f := range u.rules(at.name, data) {
		repeated := slices.ContainsFunc(inMembers, func(m Finding) bool { return strings.HasPrefix(m.Message, f.Message) })
		if !repeated {
			u.report(at, f)
		}
	}
}

func (u *unpacker) report(at place, f Finding) {
	if u.reported[f.Code] == maxFindings {
		return
	}
	u.reported[f.Code]++
	switch {
	case at.member != "":
		f.Message += fmt.Sprintf(" (in %s:%d)", at.member, f.Line)
		f.Line = 1
	case at.layers > 0:
		f.Message += fmt.Sprintf(" (on line %d once unpacked)", f.Line)
		f.Line = 1
	}
	u.findings = append(u.findings, f)
}

// fail reports only the file's first failure, since later ones mostly follow from it.
func (u *unpacker) fail(at place, why error) {
	if u.reported[NotScanned] > 0 {
		return
	}
	u.reported[NotScanned]++
	message := "the security rules were not applied to all of this: " + why.Error()
	if at.member != "" {
		message += " (" + at.member + ")"
	}
	u.findings = append(u.findings, Finding{NotScanned, 1, message})
}

// read scans as much of r as it can get, even if r then fails.
func (u *unpacker) read(at place, r io.Reader) {
	var unpacked bytes.Buffer
	size, err := unpacked.ReadFrom(io.LimitReader(r, u.room+1))
	data := unpacked.Bytes()
	switch {
	case size > u.room:
		u.fail(at, errTooLarge)
		data = data[:min(size, overflowScanned)]
	case errors.Is(err, gzip.ErrHeader): // padding after the last stream, which gunzip passes too
	case err != nil:
		u.fail(at, errDamaged)
	}
	u.room = max(u.room-size, 0)
	u.scan(at, data)
}

// A format scans what data holds. Its error says why it stopped early.
type format func(u *unpacker, at place, data []byte) error

const (
	zipStart = "PK\x03\x04"
	zipEnd   = "PK\x05\x06"
)

// unreadable has the signatures of the formats that the standard library does not read.
var unreadable = []struct{ signature, name string }{
	{"\xfd7zXZ\x00", "xz"},
	{"\x28\xb5\x2f\xfd", "zstd"},
	{"\x50\x2a\x4d\x18", "zstd"}, // a skippable frame, which pzstd writes first
	{"7z\xbc\xaf\x27\x1c", "7z"},
	{"Rar!\x1a\x07", "rar"},
	{"\x04\x22\x4d\x18", "lz4"},
	{"LZIP\x01", "lzip"},
	{"\x5d\x00\x00\x80\x00", "lzma"},
	{"\x1f\x9d\x90", "compress"},
	{"MSCF\x00\x00\x00\x00", "cab"},
}

// formatOf returns nil for data that is no archive.
func formatOf(data []byte) format {
	s := borrow(data)
	for _, kind := range unreadable {
		if strings.HasPrefix(s, kind.signature) {
			return func(*unpacker, place, []byte) error {
				return fmt.Errorf("the %s format cannot be read", kind.name)
			}
		}
	}
	switch {
	case strings.HasPrefix(s, "\x1f\x8b\x08"):
		return (*unpacker).gzip
	case strings.HasPrefix(s, "BZh") && hasAt(s, 4, "1AY&SY"):
		return (*unpacker).bzip2
	case hasAt(s, 257, "ustar\x00"), hasAt(s, 257, "ustar  \x00"):
		return (*unpacker).tar
	case strings.HasPrefix(s, zipStart), mayEndInZip(s):
		return (*unpacker).zip
	}
	return nil
}

func hasAt(s string, offset int, signature string) bool {
	return len(s) > offset && strings.HasPrefix(s[offset:], signature)
}

// mayEndInZip looks for a zip's last record, since anything may come before a
// zip: a .pyz starts with a #! line.
func mayEndInZip(s string) bool {
	const window = 65 << 10 // the record with its longest comment
	return strings.Contains(s[max(len(s)-window, 0):], zipEnd)
}

func (u *unpacker) gzip(at place, data []byte) error {
	rest := bytes.NewReader(data)
	r, err := gzip.NewReader(rest)
	if err != nil {
		return errDamaged
	}
	u.read(at.decompressed(), r)
	// A zip is read from its end, so one may follow the last stream.
	if rest.Len() > 0 && mayEndInZip(borrow(data)) {
		return u.zip(at, data)
	}
	return nil
}

func (u *unpacker) bzip2(at place, data []byte) error {
	u.read(at.decompressed(), bzip2.NewReader(bytes.NewReader(data)))
	return nil
}

func (u *unpacker) tar(at place, data []byte) error {
	u.room += int64(len(data)) // its members are these same bytes, unless they are sparse
	rest := bytes.NewBuffer(data)
	r := tar.NewReader(rest)
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return errDamaged
		}
		if err := u.countMember(); err != nil {
			return err
		}
		if h.Size > u.room {
			u.fail(at.child(h.Name), errTooLarge)
			continue
		}
		u.read(at.child(h.Name), r)
	}
	// Another archive may follow the padding.
	if appended := bytes.TrimLeft(rest.Bytes(), "\x00"); len(appended) > 0 {
		u.scan(place{at.name, at.member, at.layers + 1}, appended)
	}
	return nil
}

func (u *unpacker) zip(at place, data []byte) error {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		if s := borrow(data); strings.HasPrefix(s, zipStart) || strings.HasPrefix(s, "#!") {
			return errDamaged
		}
		return nil // other data, which has the last record's signature by chance
	}
	const methodBzip2 = 12
	r.RegisterDecompressor(methodBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	unclaimed := uint64(len(data))
	for _, f := range r.File {
		if err := u.countMember(); err != nil {
			return err
		}
		// Members that overlap would have the same bytes read without end.
		if f.CompressedSize64 > unclaimed {
			return errDamaged
		}
		unclaimed -= f.CompressedSize64
		member := at.child(f.Name)
		if err := u.zipMember(member, f); err != nil {
			u.fail(member, err)
		}
	}
	return nil
}

func (u *unpacker) zipMember(at place, f *zip.File) error {
	const encrypted = 0x1
	if f.Flags&encrypted != 0 {
		return errEncrypted
	}
	if f.UncompressedSize64 > uint64(u.room) {
		return errTooLarge
	}
	r, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return errMethod
	}
	if err != nil {
		return errDamaged
	}
	defer r.Close()
	u.read(at, r)
	return nil
}

func (u *unpacker) countMember() error {
	u.members++
	if u.members > maxMembers {
		return errTooMany
	}
	return nil
}
