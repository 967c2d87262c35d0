// Package preview keeps a cluster running between commands. Each preview has a host: a detached bringup
// process that holds the cluster and its ledger entry, and takes requests on a socket in the entry's folder.
package preview

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
)

// Version is the format of a stored State, and of the talk with its host.
const Version = 1

// DefaultTTL is how long a preview stays after its last use.
const DefaultTTL = 8 * time.Hour

const (
	stateFile = "preview.json"
	crashFile = "crash.log"
)

// State is what is stored about a preview, beside its cluster's record.
type State struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// PID is the host's. It is only ever shown: in another namespace, or later, it may be another process's.
	PID int `json:"pid"`
	// Source is the repository's folder, and StartedIn the folder in which the preview was asked for.
	Source    string `json:"source"`
	StartedIn string `json:"startedIn"`
	// Revision is the one that the cluster has been given.
	Revision string `json:"revision,omitempty"`
	// Gateway is a loopback address, on a provider that runs containers.
	Gateway string `json:"gateway,omitempty"`
}

// Preview is one that is running, or whose host has died.
type Preview struct {
	State
	Cluster ledger.Stored
}

// Kubeconfig is the path of the preview's own kubeconfig.
func (p Preview) Kubeconfig() string { return (&ledger.Entry{Dir: p.Cluster.Dir}).Kubeconfig() }

// List returns the previews by name. One that cannot be read has its cluster's name, and Cluster.Err.
func List(book ledger.Ledger) ([]Preview, error) {
	entries, err := book.List()
	return among(entries), err
}

func among(entries []ledger.Stored) []Preview {
	var previews []Preview
	for _, stored := range entries {
		p := Preview{Cluster: stored}
		err := ledger.ReadState(filepath.Join(stored.Dir, stateFile), Version, &p.State)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			p.State = State{Name: stored.Name}
			p.Cluster.Err = errors.Join(stored.Err, err)
		}
		previews = append(previews, p)
	}
	slices.SortStableFunc(previews, func(a, b Preview) int { return strings.Compare(a.Name, b.Name) })
	return previews
}

// Choose returns the previews of a name: lost ones may share it with one that lives. With no name, it takes
// the only one that belongs to the folder, so that no command reaches another project's preview by chance.
func Choose(previews []Preview, name, folder string) ([]Preview, error) {
	chosen := slices.DeleteFunc(slices.Clone(previews), func(p Preview) bool {
		return name != "" && p.Name != name || name == "" && !p.belongsTo(folder)
	})
	if names := Names(chosen); len(names) > 1 {
		return nil, config.Usagef("this folder has several previews; choose one with --name: %s", strings.Join(names, ", "))
	}
	return chosen, nil
}

// Names lists each name once.
func Names(previews []Preview) []string {
	var names []string
	for _, p := range previews {
		names = append(names, p.Name)
	}
	return slices.Compact(names)
}

func (s State) belongsTo(folder string) bool {
	if sameFolder(s.StartedIn, folder) {
		return true
	}
	for ; !sameFolder(s.Source, folder); folder = filepath.Dir(folder) {
		if folder == filepath.Dir(folder) {
			return false
		}
	}
	return true
}

func sameFolder(a, b string) bool {
	infoA, _ := os.Stat(a) // One that is gone can still be known by its path.
	infoB, _ := os.Stat(b)
	return a == b || os.SameFile(infoA, infoB)
}
