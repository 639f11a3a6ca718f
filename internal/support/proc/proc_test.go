package proc_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills/internal/support/proc"
	. "github.com/skills/skills/internal/testkit"
)

// The test binary is also the command, so that these tests need no shell script.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "echo":
		fmt.Printf("%q", os.Args[1:len(os.Args)-1])
	case "parent": // starts a child, and ends with its own input
		if err := exec.Command(Must(os.Executable()), os.Args[1], "child").Start(); err != nil {
			panic(err)
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "child": // holds a connection for as long as it lives
		conn := Must(net.Dial("tcp", os.Args[1]))
		_, _ = io.Copy(io.Discard, conn)
	default:
		m.Run()
	}
}

func TestShellKeepsQuotes(t *testing.T) {
	argv := proc.Shell(`"` + Must(os.Executable()) + `" "two words" "a&b" echo`)
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	var out strings.Builder
	cmd.Stdout = &out
	OK(t, proc.Run(cmd))
	Equal(t, out.String(), `["two words" "a&b"]`)
}

func TestChildrenEndToo(t *testing.T) {
	for _, ending := range []string{"the command", "the context"} {
		t.Run(ending, func(t *testing.T) {
			listener := Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
			defer func() { _ = listener.Close() }()
			deadline := time.Now().Add(30 * time.Second)
			OK(t, listener.SetDeadline(deadline))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			input, feed := io.Pipe()
			defer func() { _ = feed.Close() }()
			cmd := exec.CommandContext(ctx, Must(os.Executable()), listener.Addr().String(), "parent")
			cmd.Stdin = input
			ended := make(chan error, 1)
			go func() { ended <- proc.Run(cmd) }()

			child := Must(listener.Accept())
			defer func() { _ = child.Close() }()
			if ending == "the context" {
				cancel()
			} else {
				OK(t, feed.Close())
			}
			Equal(t, <-ended != nil, ending == "the context")
			OK(t, child.SetDeadline(deadline))
			if _, err := bufio.NewReader(child).ReadByte(); os.IsTimeout(err) {
				t.Error("the child still runs")
			}
		})
	}
}
