package clustertest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/procgroup"
)

// Needs ends the test unless a program is installed.
func Needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this test needs %s (see docs/eks.md): %v", program, err)
	}
}

// Files writes files into a new folder, and returns it.
func Files(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// Moto starts that emulator of AWS on loopback, and returns its URL.
func Moto(t *testing.T) string {
	t.Helper()
	Needs(t, "moto_server")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	address := free.Addr().String()
	Must(t, free.Close())
	host, port, _ := net.SplitHostPort(address)
	group, err := procgroup.New()
	Must(t, err)
	server := group.Adopt(exec.Command("moto_server", "--host", host, "--port", port))
	server.Env = append(os.Environ(), "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "AWS_EC2_METADATA_DISABLED=true")
	t.Cleanup(func() {
		group.Kill()
		_ = server.Wait()
	})
	Must(t, server.Start())
	Await(t, "moto", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return "http://" + address
}
