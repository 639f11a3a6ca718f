package objectsource_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/source/objectsource"
)

func ExampleNew() {
	// These two stand in for the calls of a store's client.
	const tea = "---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n"
	list := func(context.Context, string) ([]objectsource.Object, string, error) {
		return []objectsource.Object{{Key: "drinks/tea/SKILL.md", ETag: "1", Size: int64(len(tea))}}, "", nil
	}
	open := func(context.Context, string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(tea)), nil
	}

	root := skills.From(objectsource.New(list, open))
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{root}})
	if err != nil {
		log.Fatal(err)
	}
	for _, info := range registry.List() {
		fmt.Println(info.Name, "-", info.Description)
	}
	// Output: tea - Brews tea.
}
