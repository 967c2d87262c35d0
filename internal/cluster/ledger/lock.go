package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// The kernel drops a lock when the last process that has it open dies.
const (
	// runLock is open in bringup alone, so a free one means a lost run.
	runLock = "lock"
	// familyLock is also open in every program that bringup starts, even by way of a library.
	familyLock = "family.lock"
)

// ErrHeld means that a live process holds the entry.
var ErrHeld = errors.New("a running bringup holds it")

func hold(dir, name string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, name))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrHeld
	}
	return lock, err
}

func held(dir, name string) (bool, error) {
	lock, err := hold(dir, name)
	if errors.Is(err, ErrHeld) {
		return true, nil
	}
	return false, errors.Join(err, lock.Close())
}

// holdWithChildren leaves out O_CLOEXEC, which os.Open always sets.
func holdWithChildren(dir string) (*os.File, error) {
	path := filepath.Join(dir, familyLock)
	fd, err := syscall.Open(path, syscall.O_CREAT|syscall.O_RDWR, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB)
}

// alone runs a short step while no other process begins, takes, lists or removes an entry.
func (l Ledger) alone(step func() error) error {
	guard := flock.New(l.Dir, flock.SetFlag(os.O_RDONLY))
	if err := guard.Lock(); err != nil {
		return err
	}
	return errors.Join(step(), guard.Close())
}
