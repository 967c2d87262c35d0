package sealtest

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// Namespace is a network namespace that ends with its test.
type Namespace struct {
	// Path names it to "ip link set … netns".
	Path string

	t     *testing.T
	tasks chan func()
	mu    sync.Mutex
	heard []string
}

// New makes one that has only loopback.
func New(t *testing.T) *Namespace {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("making a network namespace needs root")
	}
	n := &Namespace{t: t, tasks: make(chan func())}
	go func() {
		runtime.LockOSThread() // The thread ends with this goroutine.
		for task := range n.tasks {
			task()
		}
	}()
	t.Cleanup(func() { close(n.tasks) })
	n.Must(func() error {
		n.Path = fmt.Sprintf("/proc/%d/task/%d/ns/net", os.Getpid(), unix.Gettid())
		return unix.Unshare(unix.CLONE_NEWNET)
	})
	n.Shell("ip link set lo up")
	return n
}

// Do calls a function whose sockets and processes are in the namespace.
func (n *Namespace) Do(task func() error) error {
	done := make(chan error)
	n.tasks <- func() { done <- task() }
	return <-done
}

// Must is Do, and ends the test on an error.
func (n *Namespace) Must(task func() error) {
	n.t.Helper()
	if err := n.Do(task); err != nil {
		n.t.Fatal(err)
	}
}

// Run runs a program. Its error holds what the program said.
func (n *Namespace) Run(stdin string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	var output []byte
	err := n.Do(func() (err error) {
		output, err = cmd.CombinedOutput()
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command[0], err, output)
	}
	return string(output), nil
}

// Shell runs command lines, and ends the test at the first that fails.
func (n *Namespace) Shell(lines ...string) {
	n.t.Helper()
	if _, err := n.Run("", "sh", "-exc", strings.Join(lines, "\n")); err != nil {
		n.t.Fatal(err)
	}
}

// ServeHTTP answers on a port of every address, and hears the path of each request.
func (n *Namespace) ServeHTTP(port int) {
	n.t.Helper()
	server := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { n.hear(r.URL.Path) })}
	n.t.Cleanup(func() { _ = server.Close() })
	for _, network := range []string{"tcp4", "tcp6"} {
		n.Must(func() error {
			listener, err := net.Listen(network, fmt.Sprint(":", port))
			if err == nil {
				go server.Serve(listener) //nolint:errcheck // It ends with the test.
			}
			return err
		})
	}
}

// ServeUDP hears each datagram for an address, and sends it back.
func (n *Namespace) ServeUDP(address string) {
	n.t.Helper()
	var conn net.PacketConn
	n.Must(func() (err error) {
		conn, err = net.ListenPacket("udp", address)
		return err
	})
	n.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for buffer := make([]byte, 1500); ; {
			size, sender, err := conn.ReadFrom(buffer)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			n.hear(string(buffer[:size]))
			_, _ = conn.WriteTo(buffer[:size], sender) // Its sender may be gone.
		}
	}()
}

func (n *Namespace) hear(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.heard = append(n.heard, text)
}

// Heard lists what has reached the listeners, in order of text and each once.
func (n *Namespace) Heard() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(n.heard)))
}
