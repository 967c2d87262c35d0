package serve

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// packOCI answers a pull of the artifact that `flux push artifact` would make.
func packOCI(tree *repo.Tree) (location, digest string, files []file, err error) {
	layer, err := archive(tree.Snapshot)
	if err != nil {
		return "", "", nil, err
	}
	config := []byte("{}")
	describe := func(mediaType string, data []byte) map[string]any {
		return map[string]any{"mediaType": mediaType, "digest": digestOf(data), "size": len(data)}
	}
	manifest, err := json.Marshal(map[string]any{
		"schemaVersion": 2,
		"mediaType":     manifestType,
		"config":        describe("application/vnd.cncf.flux.config.v1+json", config),
		"layers":        []any{describe("application/vnd.cncf.flux.content.v1.tar+gzip", layer)},
	})
	location = "/oci/" + tree.Name
	base := "/v2" + location
	return location, digestOf(manifest), []file{
		{base + "/blobs/" + digestOf(config), config},
		{base + "/blobs/" + digestOf(layer), layer},
		{base + "/manifests/" + digestOf(manifest), manifest},
		{base + "/manifests/" + Tag, manifest},
	}, err
}

// packArchive makes the file of an ExternalArtifact.
func packArchive(tree *repo.Tree) (location, digest string, files []file, err error) {
	data, err := archive(tree.Snapshot)
	digest = digestOf(data)
	location = "/archives/" + tree.Name + "/" + strings.TrimPrefix(digest, "sha256:") + ".tar.gz"
	return location, digest, []file{{location, data}}, err
}

func archive(files *snapshot.Snapshot) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	writer := tar.NewWriter(zipped)
	for _, f := range files.Files {
		header := &tar.Header{Name: f.Path, Size: int64(len(f.Content())), Mode: 0o644}
		if f.Executable {
			header.Mode = 0o755
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.Content()); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), zipped.Close())
	return out.Bytes(), err
}
