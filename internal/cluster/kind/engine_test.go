package kind

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// fakeDocker has one node while the returned file exists. In info, $$ is new at each call.
func fakeDocker(t *testing.T, info string, hasNode bool) (node string) {
	t.Helper()
	dir := t.TempDir()
	node = filepath.Join(dir, "node")
	script := fmt.Sprintf("#!/bin/sh\ncase $1 in\ninfo) echo \"%s\" ;;\nps) [ ! -e '%s' ] || echo node ;;\nrm) rm '%[2]s' ;;\nesac\n", info, node)
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if hasNode {
		if err := os.WriteFile(node, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return node
}

func TestAClusterIsDeletedOnItsOwnEngineAlone(t *testing.T) {
	const docker, podman = "one|laptop /var/lib/docker", "$$|laptop /var/lib/containers/storage"
	for name, c := range map[string]struct {
		made, now        string
		hasNode, refused bool
	}{
		"Docker":                            {docker, docker, true, false},
		"Podman":                            {podman, podman, true, false},
		"Podman, before a node was made":    {podman, podman, false, false},
		"another Docker with the same name": {docker, "two|laptop /var/lib/docker", false, true},
		"another Podman":                    {podman, "$$|server /var/lib/containers/storage", false, true},
		"Podman in place of Docker":         {docker, podman, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("BRINGUP_STATE_DIR", t.TempDir())
			book, err := ledger.Default()
			if err != nil {
				t.Fatal(err)
			}
			entry, err := book.Begin("kind", "test", time.Hour)
			if err != nil {
				t.Fatal(err)
			}
			fakeDocker(t, c.made, false)
			made, err := locateDaemon(t.Context())
			if err != nil || made.remember(entry) != nil {
				t.Fatal("the engine was not recorded:", err)
			}
			node := fakeDocker(t, c.now, c.hasNode)
			err = Provider{}.Delete(t.Context(), entry)
			if refused := err != nil && strings.Contains(err.Error(), "another Docker engine"); refused != c.refused || !refused && err != nil {
				t.Errorf("got %v", err)
			}
			if _, err := os.Stat(node); err == nil {
				t.Error("the node is still there")
			}
		})
	}
}
