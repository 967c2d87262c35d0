// Package ledger records each cluster before it is made, so that it can be found and removed after a crash.
package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Version is the format of a stored Record.
const Version = 1

const recordFile = "record.json"

// Record is what is stored about a cluster.
type Record struct {
	Version int `json:"version"`
	// Name is unique, starts with "bringup-", and is safe for every provider.
	Name      string    `json:"name"`
	Provider  string    `json:"provider"`
	Owner     string    `json:"owner"`
	Env       string    `json:"env"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Facts are what the provider needs to find the cluster again. They hold no secret.
	Facts map[string]string `json:"facts,omitempty"`
}

// Expired reports whether the cluster's time is up.
func (r Record) Expired() bool { return !r.ExpiresAt.IsZero() && time.Now().After(r.ExpiresAt) }

// Entry is a record and its private folder, held by one process at a time.
type Entry struct {
	Record
	// Dir holds every file of the run; only its owner can read it.
	Dir    string
	lock   *flock.Flock
	family *os.File
}

// Kubeconfig is where the cluster's own kubeconfig goes.
func (e *Entry) Kubeconfig() string { return filepath.Join(e.Dir, "kubeconfig") }

// Remember stores a fact; call it before making what the fact describes.
func (e *Entry) Remember(key, value string) error {
	if e.Facts == nil {
		e.Facts = map[string]string{}
	}
	e.Facts[key] = value
	return e.Save()
}

// Save replaces the stored record.
func (e *Entry) Save() error { return WriteState(filepath.Join(e.Dir, recordFile), e.Record) }

// HasOrphans reports whether a program still runs that the lost run of a taken entry started.
func (e *Entry) HasOrphans() (bool, error) { return held(e.Dir, familyLock) }

// Release lets go of the entry and leaves it stored.
func (e *Entry) Release() error {
	if e.family != nil {
		// Programs that run for another cluster of this process have the file open too.
		_ = syscall.Flock(int(e.family.Fd()), syscall.LOCK_UN)
		_ = e.family.Close() // Nothing was written.
		e.family = nil
	}
	return e.lock.Close()
}

// Remove forgets the cluster and deletes its folder. Wherever it is cut short, an entry remains for sweep.
func (e *Entry) Remove() error {
	files, err := os.ReadDir(e.Dir)
	for _, file := range files {
		if name := file.Name(); name != recordFile && name != runLock && name != familyLock {
			err = errors.Join(err, os.RemoveAll(filepath.Join(e.Dir, name)))
		}
	}
	if err == nil {
		err = Ledger{filepath.Dir(e.Dir)}.alone(func() error { return os.RemoveAll(e.Dir) })
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, e.Release())
}
