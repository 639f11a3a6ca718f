package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
	"golang.org/x/sync/errgroup"

	"github.com/skills/skills"
	"github.com/skills/skills/examples/integrations/internal/seaweed"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
)

// A wire lies between the SDK and its own HTTP client. It counts requests, and can delay or fail them.
type wire struct {
	client   s3.HTTPClient
	requests atomic.Int64
	delay    time.Duration
	fails    func(*http.Request) bool
}

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	w.requests.Add(1)
	if w.fails != nil && w.fails(request) {
		return nil, errors.New("the wire is cut")
	}
	response, err := w.client.Do(request)
	time.Sleep(w.delay) // with the connection still in use, as it is on a real network
	return response, err
}

// count returns the number of requests since it was last called.
func (w *wire) count() int64 { return w.requests.Swap(0) }

// connect returns the part of the server's bucket that is below prefix.
func connect(t testing.TB, server seaweed.Server, prefix string) (*blob.Bucket, *wire) {
	w := &wire{client: server.Client().Options().HTTPClient}
	client := server.Client(func(o *s3.Options) {
		o.HTTPClient = w
		o.Retryer = aws.NopRetryer{}
	})
	bucket := blob.PrefixedBucket(Must(s3blob.OpenBucket(t.Context(), client, seaweed.Bucket, nil)), prefix)
	t.Cleanup(func() { OK(t, bucket.Close()) })
	return bucket, w
}

// write tries again after a failure: a new SeaweedFS answers a write with a 500 now
// and then, and the client's own retries are off so that requests can be counted.
func write(ctx context.Context, bucket *blob.Bucket, key string, data []byte) (err error) {
	for attempt := range 6 {
		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
		if err = bucket.WriteAll(ctx, key, data, nil); err == nil {
			return nil
		}
	}
	return err
}

func upload(t testing.TB, bucket *blob.Bucket, files Files) {
	var group errgroup.Group
	group.SetLimit(8)
	for key, data := range files {
		group.Go(func() error { return write(t.Context(), bucket, key, []byte(data)) })
	}
	OK(t, group.Wait())
}

// generate returns n skills, each a SKILL.md of about 8.7 KB.
func generate(t testing.TB, n int) Files {
	dir := Generate(t, n, 8300)
	files := Files{}
	for _, entry := range Must(os.ReadDir(dir)) {
		key := entry.Name() + "/SKILL.md"
		files[key] = string(Must(os.ReadFile(dir + "/" + key)))
	}
	return files
}

func TestSeaweedFS(t *testing.T) {
	server := seaweed.Start(t)
	t.Run("contract", func(t *testing.T) { testContract(t, server) })
	t.Run("1000 skills", func(t *testing.T) { testThousand(t, server) })
	t.Run("keys and edits", func(t *testing.T) { testKeysAndEdits(t, server) })
	t.Run("program", func(t *testing.T) { testProgram(t, server) })
}

func testContract(t *testing.T, server seaweed.Server) {
	bucket, _ := connect(t, server, "contract/")
	remove := func(ctx context.Context, key string) error {
		objects, _, err := bucket.ListPage(ctx, blob.FirstPageToken, 1000, &blob.ListOptions{Prefix: key + "/"})
		for _, object := range objects {
			err = errors.Join(err, bucket.Delete(ctx, object.Key))
		}
		return err
	}
	put := func(ctx context.Context, key string, files map[string]source.File) error {
		err := remove(ctx, key)
		for name, file := range files {
			err = errors.Join(err, write(ctx, bucket, key+"/"+name, file.Data))
		}
		return err
	}
	OK(t, sourcetest.TestSource(t.Context(), bucketSource(bucket), sourcetest.Options{Put: put, Delete: remove}))
}

func testThousand(t *testing.T, server seaweed.Server) {
	const pages = 2
	bucket, w := connect(t, server, "thousand/")
	files := generate(t, 999)
	files["tea/SKILL.md"] = Skill("tea") + "See references/water.md."
	files["tea/references/water.md"] = "Soft."
	upload(t, bucket, files)
	w.count()

	requests := map[string]int64{}
	registry := Must(load(t.Context(), bucket))
	requests["load"] = w.count()
	Must(registry.Reload(t.Context()))
	requests["idle reload"] = w.count()
	Contains(t, Must(registry.Open("tea")).Prompt(), "references/water.md")
	requests["open"] = w.count()
	Must(registry.Read("tea", "references/water.md"))
	requests["read"] = w.count()
	Equal(t, requests, map[string]int64{"load": 1000 + pages, "idle reload": pages, "open": 1, "read": 1})

	w.fails = func(r *http.Request) bool { return r.URL.Query().Has("continuation-token") }
	if _, err := registry.Reload(t.Context()); !errors.Is(err, skills.ErrUnavailable) {
		t.Errorf("a reload without its second page gave %v", err)
	}
	Equal(t, len(registry.List()), 1000)
	w.fails = func(*http.Request) bool { return true }
	if _, err := registry.Open("tea"); !errors.Is(err, skills.ErrUnavailable) {
		t.Errorf("an open in an outage gave %v", err)
	}
	w.fails = nil
	Equal(t, Must(registry.Reload(t.Context())).Empty(), true)
}

func testKeysAndEdits(t *testing.T, server seaweed.Server) {
	const odd = `it's "100%" a_b %2F+?#`
	bucket, _ := connect(t, server, "keys/")
	upload(t, bucket, Files{"drinks/": ""})
	upload(t, bucket, Files{
		"drinks/" + odd + "/skill.md": Skill("tea"),
		"drinks/" + odd + "/a b.md":   "One.",
		"x/../up/SKILL.md":            Skill("up"),
	})
	registry := Must(load(t.Context(), bucket))
	Equal(t, Names(registry.List()), []string{"tea"})
	Contains(t, fmt.Sprint(registry.Diagnostics()), "x/../up")
	Equal(t, string(Must(registry.Read("tea", "a b.md")).Data), "One.")

	upload(t, bucket, Files{"drinks/" + odd + "/a b.md": "Two.", "drinks/" + odd + "/new.md": "New."})
	Must(registry.Reload(t.Context()))
	Equal(t, string(Must(registry.Read("tea", "a b.md")).Data), "Two.")
	Equal(t, string(Must(registry.Read("tea", "new.md")).Data), "New.")

	OK(t, bucket.Delete(t.Context(), "drinks/"+odd+"/skill.md"))
	if _, err := registry.Open("tea"); !errors.Is(err, skills.ErrNotFound) {
		t.Errorf("opening a deleted skill gave %v", err)
	}
}

func testProgram(t *testing.T, server seaweed.Server) {
	bucket, _ := connect(t, server, "program/")
	upload(t, bucket, Files{"tea/SKILL.md": "---\nname: tea\ndescription: Brews tea.\n---\nBoil water."})
	nowhere := t.TempDir() + "/none"
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": seaweed.AccessKey, "AWS_SECRET_ACCESS_KEY": seaweed.SecretKey, "AWS_SESSION_TOKEN": "",
		"AWS_PROFILE": "", "AWS_CONFIG_FILE": nowhere, "AWS_SHARED_CREDENTIALS_FILE": nowhere, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	query := url.Values{"endpoint": {server.Endpoint}, "region": {seaweed.Region}, "use_path_style": {"true"}, "prefix": {"program/"}}
	address := "s3://" + seaweed.Bucket + "?" + query.Encode()

	var index, prompt strings.Builder
	OK(t, run(t.Context(), []string{address}, &index))
	Contains(t, index.String(), "Brews tea.", "!Boil water.")
	OK(t, run(t.Context(), []string{address, "tea"}, &prompt))
	Contains(t, prompt.String(), "Boil water.")
}
