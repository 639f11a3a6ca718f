package objectsource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/skills/skills/source"
)

// The limits of one listing. Pages are counted too, since a store may send empty ones.
const (
	maxKeys  = 1_000_000
	maxPages = 10_000
)

// listAll returns every key, or an outage. A part of a listing would pass for the deletion of the rest.
func listAll(ctx context.Context, list ListFunc) ([]Object, error) {
	var objects []Object
	token := ""
	seen := map[string]bool{}
	for number := 1; number <= maxPages; number++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		page, next, err := list(ctx, token)
		if err != nil {
			return nil, fmt.Errorf("list objects, page %d: %w", number, asOutage(err))
		}
		if len(objects)+len(page) > maxKeys {
			return nil, fmt.Errorf("list objects: there are over %d keys; give the skills a prefix of their own", maxKeys)
		}
		objects = append(objects, page...)
		if next == "" {
			return objects, nil
		}
		if seen[next] {
			return nil, fmt.Errorf("list objects: page %d leads back to an earlier one", number)
		}
		seen[next] = true
		token = next
	}
	return nil, fmt.Errorf("list objects: there are over %d pages", maxPages)
}

// asOutage keeps only the text of an error that a registry would take for an answer.
// A store also says "not found" or "denied" when a page token or a credential has expired.
func asOutage(err error) error {
	for _, answer := range []error{fs.ErrNotExist, fs.ErrPermission, source.ErrUnchanged} {
		if errors.Is(err, answer) {
			return errors.New(err.Error())
		}
	}
	return err
}
