package embedded

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const (
	sharedMemory = "/dev/shm"
	buildsFact   = "builds"
	// unforeseenRoom is for Kustomizations that only appear in the cluster.
	unforeseenRoom = 1 << 30
)

// makeBuildFolder gives kustomize-controller a folder in memory. It unpacks the whole source for each Kustomization,
// which on a disk is half of its work. The result is "" where memory is not surely enough.
func makeBuildFolder(entry *ledger.Entry, memory string, room uint64) (string, error) {
	if !fits(memory, room) {
		return "", nil
	}
	// All users write here, so the name must be one that nobody can take first.
	dir := filepath.Join(memory, entry.Name+"-"+rand.Text())
	if err := entry.Remember(buildsFact, dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}

func fits(memory string, room uint64) bool {
	return room > 0 && room+unforeseenRoom <= freeBytes(memory)/2
}

func removeBuildFolder(entry *ledger.Entry) error {
	if dir := entry.Facts[buildsFact]; strings.HasPrefix(filepath.Base(dir), entry.Name+"-") {
		return os.RemoveAll(dir)
	}
	return nil
}

// freeBytes is 0 for a folder that is not there or cannot be written to.
func freeBytes(dir string) uint64 {
	var stat unix.Statfs_t
	if unix.Access(dir, unix.W_OK) != nil || unix.Statfs(dir, &stat) != nil {
		return 0
	}
	return stat.Bavail * uint64(stat.Bsize)
}
