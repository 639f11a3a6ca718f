// Package postgres runs a PostgreSQL server on loopback, for tests.
package postgres

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

// A Server has its own folder and port, and ends with its test.
type Server struct {
	// URL reaches it over TCP, and SocketURL over a Unix socket. Both are for the "pgx" driver.
	URL, SocketURL string

	t     testing.TB
	dir   string
	port  int
	owner *syscall.SysProcAttr
}

// New starts an empty server, or skips the test if PostgreSQL is not installed.
func New(t testing.TB) *Server {
	t.Helper()
	if _, err := exec.LookPath("initdb"); err != nil {
		t.Skip("PostgreSQL's initdb is not on PATH; on Debian it is in /usr/lib/postgresql/*/bin")
	}
	if runtime.GOOS == "windows" {
		t.Skip("the test server needs Unix")
	}
	s := &Server{t: t}
	// Another user cannot enter t.TempDir, and its path may be too long for a socket.
	dir, err := os.MkdirTemp("/tmp", "postgres")
	s.must(err)
	t.Cleanup(func() { s.must(os.RemoveAll(dir)) })
	s.dir = dir
	s.chooseOwner()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.must(listener.Close())
	s.URL = fmt.Sprintf("postgres://test@127.0.0.1:%d/postgres?sslmode=disable", s.port)
	s.SocketURL = fmt.Sprintf("postgres://test@/postgres?host=%s&port=%d", dir, s.port)

	s.must(s.run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"))
	t.Cleanup(func() { _ = s.run("pg_ctl", "stop", "--mode=immediate") }) // the test may have stopped it
	s.Start()
	return s
}

// Start starts a stopped server, and waits until it answers.
func (s *Server) Start() {
	s.t.Helper()
	options := fmt.Sprintf("-h 127.0.0.1 -p %d -k %s", s.port, s.dir)
	s.must(s.run("pg_ctl", "start", "--wait", "--log", filepath.Join(s.dir, "log"), "-o", options))
}

// Stop ends every connection, and waits until the server is gone.
func (s *Server) Stop() {
	s.t.Helper()
	s.must(s.run("pg_ctl", "stop", "--wait", "--mode=fast"))
}

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "PGDATA="+filepath.Join(s.dir, "data"))
	cmd.SysProcAttr = s.owner
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
