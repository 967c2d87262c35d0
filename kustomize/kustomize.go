// Package kustomize holds the kustomize components that users copy into their repositories. bringup applies
// these same files to whatever part of Flux it installs itself.
package kustomize

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// The components, by the name of their folder.
const (
	HostNetwork      = "host-network"
	HighAvailability = "high-availability"
)

// APIConfigMap is where HostNetwork has Flux look for the API server's address.
const APIConfigMap = "kubernetes-api"

//go:embed host-network high-availability
var components embed.FS

// Apply returns an object as the components leave it.
func Apply(u *unstructured.Unstructured, names ...string) (*unstructured.Unstructured, error) {
	resource, resourceErr := u.MarshalJSON()
	listing, listingErr := json.Marshal(map[string][]string{"resources": {"object.yaml"}, "components": names})
	files := []snapshot.File{{Path: "object.yaml", Data: resource}, {Path: "kustomization.yaml", Data: listing}}
	walkErr := fs.WalkDir(components, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := components.ReadFile(path)
		files = append(files, snapshot.File{Path: path, Data: data})
		return err
	})
	if err := errors.Join(resourceErr, listingErr, walkErr); err != nil {
		return nil, err
	}
	result := build.NewSource(snapshot.Of(files)).Plain(".")
	if result.Err != nil {
		return nil, result.Err
	}
	if len(result.Problems) > 0 {
		return nil, errors.New(result.Problems[0].Message)
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(result.Objects[0].JSON)
}
