// Package sandbox gives the lab a network namespace with no route out, and a Docker engine inside it.
package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"

	"github.com/bringup-dev/bringup/scripts/internal/command"
)

// The namespace's own address, which containers reach through their default gateway, and the mirror's place on it.
const (
	Address    = "10.200.0.1"
	MirrorPort = "5000"
	// SlowMirrorPort is that of the part slow-mirror.
	SlowMirrorPort = "5001"
	Mirror         = Address + ":" + MirrorPort
)

// Enter moves the calling goroutine into a new network namespace for good, and returns the namespace's path.
// Only the sockets and processes that this goroutine makes are inside.
func Enter(ctx context.Context) (string, error) {
	runtime.LockOSThread()
	if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
		return "", fmt.Errorf("making a network namespace: %w", err)
	}
	if err := command.Run(ctx, "ip", "link", "set", "lo", "up"); err != nil {
		return "", err
	}
	if err := command.Run(ctx, "ip", "address", "add", Address+"/32", "dev", "lo"); err != nil {
		return "", err
	}
	resolver, err := net.ListenPacket("udp4", Address+":53")
	if err != nil {
		return "", err
	}
	go answerNames(resolver)
	return fmt.Sprintf("/proc/%d/task/%d/ns/net", os.Getpid(), syscall.Gettid()), nil
}
