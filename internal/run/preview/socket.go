package preview

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
)

const socketFile = "socket"

// The address of a socket has room for this many bytes on macOS, and four more on Linux.
const socketPathLimit = 103

func listen(dir string) (listener *net.UnixListener, err error) {
	err = bySocketPath(dir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		if err == nil {
			listener.SetUnlinkOnClose(false) // It goes with the folder.
		}
		return err
	})
	return listener, err
}

func dial(ctx context.Context, dir string) (conn net.Conn, err error) {
	err = bySocketPath(dir, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// bySocketPath reaches a folder whose path is too long through a link that lasts for the call.
func bySocketPath(dir string, use func(path string) error) error {
	if path := filepath.Join(dir, socketFile); len(path) <= socketPathLimit {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "bringup-") // TMPDIR may be too long as well.
	if err != nil {
		return err
	}
	link := filepath.Join(short, "entry")
	err = os.Symlink(dir, link)
	if err == nil {
		err = use(filepath.Join(link, socketFile))
	}
	return errors.Join(err, os.RemoveAll(short))
}
