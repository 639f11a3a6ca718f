package skillmcp_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/skillmcp"
)

func ExampleAttach() {
	ctx := context.Background()
	files := fstest.MapFS{"tea/SKILL.md": {Data: []byte("---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n")}}
	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.FS(files)}})
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "my-server"}, nil)
	// For skills that change, pass the first result to registry.Watch.
	if _, err := skillmcp.Attach(server, registry, skillmcp.Options{}); err != nil {
		log.Fatal(err)
	}

	clientSide, serverSide := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverSide, nil); err != nil {
		log.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "my-client"}, nil).Connect(ctx, clientSide, nil)
	if err != nil {
		log.Fatal(err)
	}
	list, err := session.ListResources(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	for _, resource := range list.Resources {
		fmt.Println(resource.URI, resource.Description)
	}
	// Output: skill://tea/SKILL.md Brews tea.
}
