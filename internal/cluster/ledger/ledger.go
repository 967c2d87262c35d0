package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// NamePrefix starts the name of every cluster.
const NamePrefix = "bringup-"

var namePattern = regexp.MustCompile("^" + NamePrefix + "[a-z2-7]{10}$")

// Ledger is the folder of entries.
type Ledger struct{ Dir string }

// Default is the user's ledger: in BRINGUP_STATE_DIR, or else in the XDG state folder.
func Default() (Ledger, error) {
	if dir := os.Getenv("BRINGUP_STATE_DIR"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Ledger{dir}, err
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return Ledger{filepath.Join(dir, "bringup")}, nil
	}
	home, err := os.UserHomeDir()
	return Ledger{filepath.Join(home, ".local", "state", "bringup")}, err
}

// Begin records a cluster that is about to be made, and holds its entry.
func (l Ledger) Begin(provider, env string, lifetime time.Duration) (*Entry, error) {
	now := time.Now().UTC().Truncate(time.Second)
	record := Record{
		Version: Version, Name: NamePrefix + strings.ToLower(rand.Text()[:10]), Provider: provider,
		Owner: Owner(), Env: env, CreatedAt: now, ExpiresAt: now.Add(lifetime),
	}
	entry := &Entry{Record: record, Dir: filepath.Join(l.Dir, record.Name)}
	err := os.MkdirAll(l.Dir, 0o700)
	if err == nil {
		err = l.alone(func() (err error) {
			if err = os.Mkdir(entry.Dir, 0o700); err == nil {
				entry.lock, err = hold(entry.Dir, runLock)
			}
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("recording the cluster (set BRINGUP_STATE_DIR to use another folder): %w", err)
	}
	if entry.family, err = holdWithChildren(entry.Dir); err == nil {
		err = entry.Save()
	}
	if err != nil {
		return nil, errors.Join(err, entry.Remove())
	}
	return entry, nil
}

// Take holds a stored entry. It fails with ErrHeld while the entry's run lives, and with fs.ErrNotExist once it is gone.
func (l Ledger) Take(name string) (*Entry, error) {
	entry := &Entry{Dir: filepath.Join(l.Dir, name)}
	err := l.alone(func() (err error) {
		if _, err = read(entry.Dir); err != nil {
			return err
		}
		if entry.lock, err = hold(entry.Dir, runLock); err != nil {
			return err
		}
		// The run may have stored one more fact before it died.
		if entry.Record, err = read(entry.Dir); err != nil {
			return errors.Join(err, entry.Release())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entry, nil
}

// Owner names who makes clusters here: BRINGUP_OWNER, or else user@host.
func Owner() string {
	if owner := os.Getenv("BRINGUP_OWNER"); owner != "" {
		return owner
	}
	name := fmt.Sprint(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}
