// Command s3 prints the index of the skills in a bucket, or the prompt of one of them.
//
//	go run ./s3 's3://my-bucket?region=eu-west-1&prefix=skills/' [skill]
//
// For GCS or Azure, import gocloud.dev/blob/gcsblob or azureblob as well.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob"

	"github.com/skills/skills"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) < 1 || len(args) > 2 {
		return errors.New("usage: s3 BUCKET-URL [SKILL]")
	}
	bucket, err := blob.OpenBucket(ctx, args[0])
	if err != nil {
		return err
	}
	defer func() { _ = bucket.Close() }() // nothing was written

	registry, err := load(ctx, bucket)
	if err != nil {
		return err
	}
	for _, problem := range registry.Diagnostics() {
		log.Print(problem)
	}
	if len(args) == 1 {
		_, err := fmt.Fprintln(out, registry.IndexPrompt())
		return err
	}
	skill, err := registry.OpenContext(ctx, args[1])
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, skill.Prompt())
	return err
}

func load(ctx context.Context, bucket *blob.Bucket) (*skills.Registry, error) {
	return skills.New(ctx, skills.Options{Roots: []skills.Root{skills.From(bucketSource(bucket))}})
}
