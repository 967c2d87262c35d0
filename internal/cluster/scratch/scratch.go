// Package scratch makes temporary folders that can be told from anyone else's, and from those still in use.
package scratch

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/gofrs/flock"
)

const prefix = "bringup-scratch-"

var namePattern = regexp.MustCompile("^" + prefix + "[A-Z2-7]{26,}$")

// New makes an empty private folder, which this process holds until it calls remove or dies.
func New() (dir string, remove func(), err error) {
	for {
		dir = filepath.Join(os.TempDir(), prefix+rand.Text())
		if err := os.Mkdir(dir, 0o700); err != nil {
			return "", nil, err
		}
		lock := lockOf(dir)
		if err = lock.Lock(); err == nil {
			_, err = os.Stat(dir)
		}
		remove = func() { _, _ = os.RemoveAll(dir), lock.Close() } // What stays is lost, and so gets swept.
		if err == nil {
			return dir, remove, nil
		}
		// A sweep may have come between the folder and its lock.
		if remove(); !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
	}
}

// EachLost calls a function on each of this user's folders whose process has died.
func EachLost(visit func(dir string) error) error {
	entries, _ := os.ReadDir(os.TempDir()) // What cannot be listed cannot be found.
	var errs []error
	for _, entry := range entries {
		if !entry.IsDir() || !namePattern.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		lock := lockOf(dir)
		if free, _ := lock.TryLock(); free {
			errs = append(errs, visit(dir), lock.Close())
		}
	}
	return errors.Join(errs...)
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
