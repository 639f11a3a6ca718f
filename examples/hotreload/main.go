// Hotreload adds, edits and removes a skill in a scratch folder, while a registry follows.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/skills/skills"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "skills")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.Dir(dir)}})
	if err != nil {
		return err
	}

	tea := filepath.Join(dir, "tea")
	write := func(description string) error {
		file := "---\nname: tea\ndescription: " + description + "\n---\nSteep it.\n"
		return errors.Join(os.MkdirAll(tea, 0o755), os.WriteFile(filepath.Join(tea, "SKILL.md"), []byte(file), 0o644))
	}
	// The first step comes before Watch, which loses nothing. Each change sets off the next.
	if err := write("Brews tea."); err != nil {
		return err
	}
	var failure error
	err = registry.Watch(ctx, func(c skills.Change) {
		switch {
		case len(c.Added) > 0:
			fmt.Println("added:", c.Added[0].Description)
			failure = write("Brews green and black tea.")
		case len(c.Updated) > 0:
			fmt.Println("updated:", c.Updated[0].Description)
			failure = os.RemoveAll(tea)
		default:
			fmt.Println("removed:", c.Removed[0].Name)
		}
		if failure != nil || len(c.Removed) > 0 {
			cancel()
		}
	})
	return errors.Join(err, failure)
}
