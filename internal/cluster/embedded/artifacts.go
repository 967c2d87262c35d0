package embedded

import (
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// The folders of source-controller's storage.
var artifactKinds = []string{"gitrepository", "ocirepository", "helmrepository", "helmchart", "bucket"}

// storageFlags give a source-controller a folder whose files only Flux can fetch, through the proxy.
//
// That program serves its folder to anyone on the machine, and cannot be told not to. But it resolves links as if the folder
// were the root, and its file server does not. So each kind is a link to /SECRET/KIND: the controller stores below a name
// that cannot be guessed, and its server finds nothing under the usual ones.
func (f *fluxRunner) storageFlags(name string) ([]string, error) {
	// Artifacts keep their address and their files when the process is replaced.
	if flags := f.storage[name]; flags != nil {
		return flags, nil
	}
	root, secret := filepath.Join(f.dir, name, "artifacts"), rand.Text()
	// The page takes the place of a listing.
	err := errors.Join(os.MkdirAll(filepath.Join(root, secret), 0o700), os.WriteFile(filepath.Join(root, "index.html"), nil, 0o600))
	for _, kind := range artifactKinds {
		err = errors.Join(err, os.Symlink("/"+secret+"/"+kind, filepath.Join(root, kind)))
	}
	service := "artifacts-" + strconv.Itoa(len(f.storage))
	f.proxy.Handle(service, http.FileServer(http.Dir(filepath.Join(root, secret))))
	f.storage[name] = []string{"--storage-path=" + root, "--storage-addr=127.0.0.1:0", "--storage-adv-addr=" + service + proxy.Domain}
	return f.storage[name], err
}
