// Package serve gives Flux the working tree. Each tree becomes a few static files that answer
// exactly the requests of source-controller, so that a plain file server can be the Git and OCI server.
package serve

import (
	"crypto/sha256"
	"fmt"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// The one branch and the one tag of every tree.
const (
	Branch = "main"
	Tag    = "latest"
)

// Service is the name under which the proxy has the trees.
const Service = "working-tree"

// Tree is a tree that is being served.
type Tree struct {
	*repo.Tree
	URL string
	// Digest is the end of the revision that Flux reports for this content.
	Digest string
}

// file is a response. Those of a tree are published in order, with the entry point last.
type file struct {
	path string
	data []byte
}

// Packed are trees that are ready to be published.
type Packed struct {
	Trees []Tree
	files []file
}

// Pack prepares the trees.
func Pack(trees []*repo.Tree) (*Packed, error) {
	packed := &Packed{}
	for _, tree := range trees {
		pack, scheme := packArchive, "http://"
		switch tree.Kind {
		case object.GitRepository:
			pack = packGit
		case object.OCIRepository:
			pack, scheme = packOCI, "oci://"
		}
		location, digest, files, err := pack(tree)
		if err != nil {
			return nil, fmt.Errorf("packing %s: %w", tree.Name, err)
		}
		packed.Trees = append(packed.Trees, Tree{Tree: tree, URL: scheme + Service + proxy.Domain + location, Digest: digest})
		packed.files = append(packed.files, files...)
	}
	return packed, nil
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
