package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/atomicfile"
)

// format is the version of every record in .store.
const format = 1

// readRecord decodes a record into v, whose Format it checks. A missing one leaves v as it is.
func readRecord(path string, v any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err // it names the file
	}
	if err := decodeRecord(data, v); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}

func decodeRecord(data []byte, v any) error {
	var head struct{ Format int }
	if err := jsonfile.Decode(data, &head); err != nil {
		return err
	}
	if head.Format != format {
		return fmt.Errorf("it has format %d, and this release reads %d", head.Format, format)
	}
	return jsonfile.Decode(data, v)
}

// writeRecord replaces a record, and never what a link in its place leads to.
func writeRecord(path string, v any) error {
	if err := refuseLink(path); err != nil {
		return err
	}
	return atomicfile.WriteJSON(path, v)
}

// removeRecord removes a file, unless it is gone already.
func removeRecord(path string) error {
	if err := atomicfile.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// stemsIn returns the names of the visible files in dir that have the ending, without it. dir need not exist.
func stemsIn(dir, ending string) ([]string, error) {
	if err := refuseLink(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var stems []string
	for _, e := range entries {
		stem, isRecord := strings.CutSuffix(e.Name(), ending)
		if isRecord && !strings.HasPrefix(e.Name(), ".") {
			stems = append(stems, stem)
		}
	}
	return stems, nil
}

// namesIn returns the skills that have a record with that ending in dir.
func namesIn(dir, ending string) ([]string, error) {
	stems, err := stemsIn(dir, ending)
	var names []string
	for _, stem := range stems {
		if name := nameOf(stem); checkName(name) == nil {
			names = append(names, name)
		}
	}
	return names, err
}
