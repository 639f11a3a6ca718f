// Package seaweed runs SeaweedFS on loopback, as a real S3 server for tests.
package seaweed

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// What a client needs, besides the endpoint.
const (
	AccessKey = "a"
	SecretKey = "b"
	Region    = "us-east-1"
	Bucket    = "skills"
)

// ownPorts are the defaults of the master, the volume server, the filer and the table catalog.
var ownPorts = []int{9333, 19333, 8080, 18080, 8888, 18888, 8181}

// grpcOffset is how far above its HTTP port a part of SeaweedFS listens for gRPC.
const grpcOffset = 10_000

// A Server is a running SeaweedFS that has an empty [Bucket].
type Server struct{ Endpoint string }

// Start runs a server until the test ends. It skips the test if weed is not on PATH.
// Only one can run on a machine at a time.
func Start(t testing.TB) Server {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil {
		t.Skip("SeaweedFS is not installed: weed is not on PATH")
	}
	for _, port := range ownPorts { // otherwise its parts would talk to whoever has the port
		if !isFree(port) {
			t.Fatalf("SeaweedFS needs port %d, which is in use", port)
		}
	}
	port := s3Port(t)
	var output bytes.Buffer
	weed := exec.Command("weed", "server", "-dir="+t.TempDir(), "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-s3", "-s3.port="+strconv.Itoa(port), "-master.telemetry=false", "-master.volumeSizeLimitMB=64")
	weed.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey)
	weed.Stdout = &output
	weed.Stderr = &output
	if err := weed.Start(); err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = weed.Process.Kill() // its data is thrown away, and a clean stop takes seconds
		_ = weed.Wait()
	}
	t.Cleanup(stop)

	server := Server{Endpoint: "http://" + address(port)}
	if err := server.createBucket(t.Context()); err != nil {
		stop()
		t.Fatalf("SeaweedFS did not come up: %v\n%s", err, &output)
	}
	return server
}

// Client returns a client that reads no configuration, and so looks for no credentials elsewhere.
func (s Server) Client(options ...func(*s3.Options)) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: aws.String(s.Endpoint),
		Region:       Region,
		Credentials:  credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		UsePathStyle: true,
	}, options...)
}

// createBucket tries until the server answers.
func (s Server) createBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	client := s.Client(func(o *s3.Options) { o.Retryer = aws.NopRetryer{} })
	for {
		_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func s3Port(t testing.TB) int {
	for port := 8333; port < 8433; port++ {
		if isFree(port) && isFree(port+grpcOffset) {
			return port
		}
	}
	t.Fatal("no port is free for S3")
	return 0
}

func address(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func isFree(port int) bool {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return false
	}
	return listener.Close() == nil
}
