package wellknown_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/wellknown"
)

func ExampleNewHandler() {
	ctx := context.Background()
	files := fstest.MapFS{"tea/SKILL.md": {Data: []byte("---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n")}}
	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.FS(files)}})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle(wellknown.Prefix, wellknown.NewHandler(registry, wellknown.Options{}))
	server := httptest.NewServer(mux)

	index, err := wellknown.Discover(ctx, nil, server.URL)
	if err != nil {
		log.Fatal(err)
	}
	server.Close()
	for _, entry := range index.Skills {
		fmt.Println(entry.Name, entry.Type, entry.Description)
	}
	// Output: tea skill-md Brews tea.
}
