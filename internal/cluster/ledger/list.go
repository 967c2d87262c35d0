package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stored is an entry as others see it.
type Stored struct {
	// Record has only a Name if the run died before it recorded a cluster, or after it had deleted it.
	Record
	Dir string
	// Live is set while a process holds the entry.
	Live bool
	// Err says why the entry cannot be read.
	Err error
}

// List returns the entries by name. Folders that bringup did not make are no entries.
func (l Ledger) List() (entries []Stored, err error) {
	if _, err := os.Stat(l.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err = l.Inspect(func(found []Stored) error {
		entries = found
		return nil
	})
	return entries, err
}

// Inspect shows the entries to a short step, during which none is begun, taken or removed.
func (l Ledger) Inspect(step func([]Stored) error) error {
	return l.alone(func() error {
		folders, err := os.ReadDir(l.Dir)
		if err != nil {
			return err
		}
		var entries []Stored
		for _, folder := range folders {
			if !folder.IsDir() {
				continue
			}
			stored := Stored{Dir: filepath.Join(l.Dir, folder.Name())}
			if stored.Record, stored.Err = read(stored.Dir); errors.Is(stored.Err, fs.ErrNotExist) {
				continue
			}
			stored.Name = folder.Name()
			stored.Live, err = held(stored.Dir, runLock)
			stored.Err = errors.Join(stored.Err, err)
			entries = append(entries, stored)
		}
		return step(entries)
	})
}

// read fails with fs.ErrNotExist for a folder that is no entry.
func read(dir string) (Record, error) {
	name := filepath.Base(dir)
	if !namePattern.MatchString(name) {
		return Record{}, fs.ErrNotExist
	}
	var record Record
	err := ReadState(filepath.Join(dir, recordFile), Version, &record)
	if errors.Is(err, fs.ErrNotExist) && bare(dir) {
		return Record{Name: name}, nil
	}
	if err == nil && record.Name != name {
		return Record{}, fs.ErrNotExist // A copy, whose lock says nothing about the cluster that it names.
	}
	return record, err
}

// bare reports whether a folder has no more than what Begin makes first and Remove deletes last.
func bare(dir string) bool {
	files, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		halfWritten := strings.HasPrefix(file.Name(), "."+recordFile)
		return !halfWritten && file.Name() != runLock && file.Name() != familyLock
	})
}
