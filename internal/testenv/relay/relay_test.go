package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// The scripts run on this machine, in a folder and on a loopback port of the test's own.
func TestConnectionsArriveWholeAlsoAfterTheStreamBreaks(t *testing.T) {
	if _, err := exec.LookPath("systemd-socket-activate"); err != nil {
		t.Skip("it needs systemd-socket-activate")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	local := strings.NewReplacer("/tmp/bringup-relay", t.TempDir(), Port, port)
	inputs := make(chan io.Closer, 2)
	var running sync.WaitGroup
	relay := Relay{
		Listener: []string{"systemd-socket-activate", "--accept", "--inetd", "--listen", "127.0.0.1:" + Port},
		Exec: func(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) error {
			running.Add(1)
			defer running.Done()
			for i := range command {
				command[i] = local.Replace(command[i])
			}
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Stdout, cmd.Env = stdout, []string{"PATH=" + os.Getenv("PATH")}
			input, err := cmd.StdinPipe()
			if err != nil {
				return err
			}
			if len(command) > 5 {
				inputs <- input
			}
			defer context.AfterFunc(ctx, func() { _ = input.Close() })()
			go func() {
				_, _ = io.Copy(input, stdin)
				_ = input.Close()
			}()
			return cmd.Run()
		},
	}
	// Each script must end once its connection has.
	t.Cleanup(running.Wait)
	if relay.Start(t.Context(), t.Context(), nil) == nil {
		t.Fatal("it takes another program's port for its own")
	}
	<-inputs
	_ = free.Close()

	const size = 1 << 20
	err = relay.Start(t.Context(), t.Context(), func(conn net.Conn) {
		_, _ = io.CopyN(conn, conn, size)
		_ = conn.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	echo := func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		sent := make([]byte, size)
		_, _ = rand.Read(sent)
		go func() { _, _ = conn.Write(sent) }()
		if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("%d of %d bytes came back: %v", len(got), size, err)
		}
		return nil
	}
	var clients sync.WaitGroup
	for range 10 {
		clients.Go(func() {
			if err := echo(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()

	_ = (<-inputs).Close()
	<-inputs
	if err := kube.Eventually(t.Context(), time.Minute, "dialling again", echo); err != nil {
		t.Fatal(err)
	}
}
