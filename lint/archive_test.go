package lint_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

type zipMember struct {
	zip.FileHeader
	content string
}

// deflated pads content, since a short text would be stored as it is.
func deflated(name, content string) zipMember {
	return zipMember{zip.FileHeader{Name: name, Method: zip.Deflate}, content + strings.Repeat("\n", 500)}
}

func zipped(t *testing.T, members ...zipMember) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for _, m := range members {
		Must(io.WriteString(Must(w.CreateHeader(&m.FileHeader)), m.content))
	}
	OK(t, w.Close())
	return out.String()
}

func gzipped(t *testing.T, content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	Must(io.WriteString(w, content))
	OK(t, w.Close())
	return out.String()
}

func tarred(t *testing.T, name, content string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	OK(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	Must(io.WriteString(w, content))
	OK(t, w.Close())
	return out.String()
}

func TestArchivesAreScanned(t *testing.T) {
	secret := "\nT=" + token + strings.Repeat("\n", 500)
	leaky := zipped(t, deflated("app/.env", secret))
	locked := zipMember{zip.FileHeader{Name: "locked", Flags: 1}, "noise"}
	bomb := strings.Repeat("\x00", 24<<20)
	layers := func(n int) string {
		s := secret
		for range n {
			s = gzipped(t, s)
		}
		return s
	}
	bzipped := Must(base64.StdEncoding.DecodeString("QlpoOTFBWSZTWVZTBsYAABLfgAAQQAOAEAAECAAr5l5EIAAxQaNGgyA0MaMmmT9U0/SmPSKxo7TQBX0B6Lk0mOErovF+2knaMtC7kinChIKymDYw"))
	for name, c := range map[string]struct{ content, want, message string }{
		"zip":                  {leaky, "1 secret", "app/.env:2"},
		"zip after a #! line":  {"#!/usr/bin/env python3\n" + leaky, "1 secret", "app/.env:2"},
		"zip after gzip":       {gzipped(t, "x") + leaky, "1 secret", "app/.env:2"},
		"zip after tar":        {tarred(t, "a", "x") + leaky, "1 secret", "app/.env:2"},
		"a stored member":      {zipped(t, zipMember{zip.FileHeader{Name: "a"}, secret}), "1 secret", "in a:2"},
		"hidden text":          {zipped(t, deflated("word/document.xml", "a\U000E0041")), "1 hidden-unicode", "word/document.xml:1"},
		"gzip":                 {layers(1), "1 secret", "line 2"},
		"bzip2":                {string(bzipped), "1 download-and-run", "line 2"},
		"zip in tar.gz":        {gzipped(t, tarred(t, "a.whl", leaky)), "1 secret", "a.whl/app/.env:2"},
		"a token as a name":    {gzipped(t, tarred(t, token, download)), "1 download-and-run; 1 secret", "ghp_…"},
		"at the depth limit":   {layers(6), "1 secret", "line 2"},
		"too deep":             {gzipped(t, gzipped(t, gzipped(t, gzipped(t, gzipped(t, gzipped(t, string(bzipped))))))), "1 not-scanned", "6 layers"},
		"a gzip bomb":          {gzipped(t, bomb), "1 not-scanned", "limit"},
		"a bomb and a secret":  {zipped(t, deflated("b", bomb), deflated("a", secret)), "1 not-scanned; 1 secret", "limit"},
		"encrypted":            {zipped(t, locked), "1 not-scanned", "encrypted (locked)"},
		"cut short":            {zipped(t, deflated("a", "x"))[:40], "1 not-scanned", "damaged"},
		"xz":                   {"\xfd7zXZ\x00\x00", "1 not-scanned", "xz format"},
		"7z in a zip":          {zipped(t, deflated("a", "7z\xbc\xaf\x27\x1c")), "1 not-scanned", "7z format"},
		"an ordinary document": {zipped(t, deflated("word/document.xml", "\ufeff<w:t>Tea</w:t>")), "", ""},
		"a padded tar.gz":      {gzipped(t, tarred(t, "a.txt", "Tea")) + strings.Repeat("\x00", 512), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, risksOf(t, "assets/data", c.content), c.want)
			r, dir := Registry(t, Files{"a/SKILL.md": good("a", ""), "a/assets/data": c.content})
			if c.message != "" {
				Contains(t, fmt.Sprint(Must(lint.Check(t.Context(), dir, lint.Options{})).Findings), c.message)
			}
			s := Must(r.Open("a"))
			_, err := bundle.New(s, bundle.Options{})
			for _, err := range []error{err, bundle.CheckSecrets(s)} {
				switch {
				case strings.Contains(c.want, "secret"):
					Equal(t, errors.Is(err, bundle.ErrSecret), true)
				case strings.Contains(c.want, "not-scanned"):
					Equal(t, errors.Is(err, bundle.ErrNotScanned), true)
					Contains(t, fmt.Sprint(err), "assets/data", c.message)
				default:
					OK(t, err)
				}
			}
		})
	}
}
