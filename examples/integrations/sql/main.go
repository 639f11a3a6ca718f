// Sql puts a skill's folder or zip into a SQLite file, and prints the index of what is there.
//
//	go run ./sql skills.db ../harness/skills/brew-tea
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"log"
	"os"

	_ "modernc.org/sqlite"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/source/sqlsource"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: sql DATABASE FOLDER|ZIP")
	}
	index, err := putAndIndex(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index)
}

func putAndIndex(ctx context.Context, database, skill string) (string, error) {
	pool, err := sql.Open("sqlite", database)
	if err != nil {
		return "", err
	}
	defer func() { _ = pool.Close() }()
	db, err := sqlsource.Open(ctx, pool, sqlsource.SQLite)
	if err != nil {
		return "", err
	}
	scope := db.Scope("acme")

	folder, err := folderOrZip(skill)
	if err != nil {
		return "", err
	}
	saved, err := scope.Put(ctx, "", folder)
	if err != nil {
		return "", err
	}
	for _, omission := range saved.Omitted {
		log.Printf("left out %q: %s", omission.Path, omission.Reason)
	}

	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.From(scope)}})
	if err != nil {
		return "", err
	}
	return registry.IndexPrompt(), nil
}

func folderOrZip(path string) (fs.FS, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return os.DirFS(path), nil
	}
	archive, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return bundle.Read(archive)
}
