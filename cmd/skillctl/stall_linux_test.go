package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

// serveProcess runs skillctl serve as a process, on loopback, until the test ends.
func serveProcess(t *testing.T, root string) (address string, pid int) {
	cmd := exec.Command("skillctl", "serve", "--http", "127.0.0.1:0", "--root", root) // TestMain puts it on the path
	cmd.Env = append(os.Environ(), tokenVariable+"=")
	log := Must(cmd.StderrPipe())
	OK(t, cmd.Start())
	t.Cleanup(func() {
		OK(t, cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	})
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return address, cmd.Process.Pid
}

func peakMiB(pid int) int {
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	kib := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]
	return Must(strconv.Atoi(string(kib))) >> 10
}

func TestStalledClients(t *testing.T) {
	const clients, size = 200, 8 << 20
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies a process's memory")
	}
	noise := make([]byte, size)
	Must(rand.NewChaCha8([32]byte{}).Read(noise))
	fill := func(line string) string { return strings.Repeat(line, size/len(line)) }
	call := func(id int, method, params string) string {
		return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`, id, method, params)
	}
	read := func(id int) string { return call(id, "resources/read", `{"uri": "skill://big/data.md"}`) }
	prose := fill("The wind is from the north.\n")

	view := call(1, "tools/call", `{"name": "skill_view", "arguments": {"name": "big", "path": "data.md"}}`)

	for _, c := range []struct {
		name, file string
		body       string // of an MCP request; "" asks for the well-known archive
		skills     int    // with such a file, over which the clients are spread
	}{
		{"read of text", prose, read(1), 1},
		{"read of binary", string(noise), read(1), 1},
		{"read of escapes", fill("<\x01>\n"), read(1), 1},
		{"read of many files", prose, read(1), 40},
		{"batch", prose, "[" + read(1) + "," + read(2) + "," + read(3) + "," + read(4) + "]", 1},
		{"tool", prose, view, 1},
		{"tool on headings", fill("# Wind\n"), view, 1},
		{"well-known", string(noise), "", 1},
		{"well-known with many files", string(noise), "", 40},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			files := Files{"kite/SKILL.md": Skill("kite")}
			for i := range c.skills {
				name := fmt.Sprint("big", i)
				files[name+"/SKILL.md"] = Skill(name)
				files[name+"/data.md"] = c.file
			}
			address, pid := serveProcess(t, Tree(t, files))
			url := "http://" + address
			index := Must(entries(url))
			request := func(e wellknown.Entry) *http.Request {
				if c.body == "" {
					return Must(http.NewRequest(http.MethodGet, url+wellknown.Prefix+e.URL, nil))
				}
				r := Must(http.NewRequest(http.MethodPost, url+"/mcp", strings.NewReader(strings.ReplaceAll(c.body, "big", e.Name))))
				r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
				return r
			}

			// Each client takes the first byte of its answer, and no more.
			var conns []net.Conn
			var wg sync.WaitGroup
			for i := range clients {
				conn := Must(net.Dial("tcp", address))
				t.Cleanup(func() { _ = conn.Close() })
				conns = append(conns, conn)
				OK(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
				OK(t, request(index[i%c.skills]).Write(conn))
				wg.Go(func() {
					if _, err := conn.Read(make([]byte, 1)); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			OK(t, fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://kite/SKILL.md"}`))
			OK(t, fetch(io.Discard, url+"/mcp", "tools/call", `{"name": "skill_view", "arguments": {"name": "kite"}}`))
			Must(entries(url))

			// Their room comes back when they go.
			for _, conn := range conns {
				OK(t, conn.Close())
			}
			Eventually(t, func() string {
				if err := fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://big0/data.md"}`); err != nil {
					return err.Error()
				}
				return ""
			})
			peak := peakMiB(pid)
			t.Logf("peak resident memory: %d MiB", peak)
			if peak >= 512 {
				t.Error("that is not under 512 MiB")
			}
		})
	}
}
