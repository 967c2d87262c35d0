// Package oci packs images and artifacts into OCI image layouts, under their public names.
package oci

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/bringup-dev/bringup/scripts/internal/cache"
)

// NameAnnotation holds a manifest's full public name in a layout's index. containerd imports it under that name.
const NameAnnotation = "io.containerd.image.name"

//go:embed compress.go files.go layout.go
var source embed.FS

// Content writes a blob: for a layer, a tar archive.
type Content func(io.Writer) error

// Layout is an OCI image layout that is being written.
type Layout struct {
	dir       string
	manifests []v1.Descriptor
}

// Cached returns the folder of the layout that pack filled for these inputs. See cache.Dir.
func Cached(ctx context.Context, name string, inputs []any, pack func(*Layout) error) (string, error) {
	return cache.Dir(ctx, name, append([]any{source}, inputs...), func(dir string) error {
		layout := &Layout{dir: dir}
		if err := os.MkdirAll(filepath.Join(dir, "blobs", "sha256"), 0o755); err != nil {
			return err
		}
		if err := pack(layout); err != nil {
			return err
		}
		index, err := json.Marshal(v1.IndexManifest{SchemaVersion: 2, Manifests: layout.manifests})
		return errors.Join(err,
			os.WriteFile(filepath.Join(dir, "index.json"), index, 0o644),
			os.WriteFile(filepath.Join(dir, "oci-layout"), []byte(`{"imageLayoutVersion":"1.0.0"}`), 0o644))
	})
}

// BlobPath is where the layout in dir keeps a blob.
func BlobPath(dir string, digest v1.Hash) string {
	return filepath.Join(dir, "blobs", digest.Algorithm, digest.Hex)
}

// Manifests lists what the layout in dir holds.
func Manifests(dir string) ([]v1.Descriptor, error) {
	text, err := os.ReadFile(filepath.Join(dir, "index.json"))
	if err != nil {
		return nil, err
	}
	var index v1.IndexManifest
	err = json.Unmarshal(text, &index)
	return index.Manifests, err
}

// AddImage adds a Linux image with the usual PATH. Its layers stay uncompressed: they never cross a real network.
func (l *Layout) AddImage(name string, config v1.Config, layers ...Content) error {
	config.Env = append([]string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, config.Env...)
	file := v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}}
	var manifest v1.Manifest
	for _, content := range layers {
		layer, err := l.addBlob(types.OCIUncompressedLayer, content)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		manifest.Layers = append(manifest.Layers, layer)
		file.RootFS.DiffIDs = append(file.RootFS.DiffIDs, layer.Digest)
	}
	return l.addManifest(name, manifest, types.OCIConfigJSON, file)
}

// Artifact is something other than an image, with one layer: a chart, or manifests for Flux.
type Artifact struct {
	ConfigType, LayerType types.MediaType
	Config                any
	Annotations           map[string]string
	Files                 Files
}

// AddArtifact adds an artifact whose layer is a tar.gz of its files.
func (l *Layout) AddArtifact(name string, artifact Artifact) error {
	layer, err := l.addBlob(artifact.LayerType, artifact.Files.TarGzip)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	manifest := v1.Manifest{Layers: []v1.Descriptor{layer}, Annotations: artifact.Annotations}
	return l.addManifest(name, manifest, artifact.ConfigType, artifact.Config)
}

func (l *Layout) addManifest(name string, manifest v1.Manifest, configType types.MediaType, config any) (err error) {
	manifest.SchemaVersion, manifest.MediaType = 2, types.OCIManifestSchema1
	if manifest.Config, err = l.addBlob(configType, asJSON(config)); err != nil {
		return err
	}
	descriptor, err := l.addBlob(manifest.MediaType, asJSON(manifest))
	descriptor.Annotations = map[string]string{NameAnnotation: name}
	l.manifests = append(l.manifests, descriptor)
	return err
}

func (l *Layout) addBlob(mediaType types.MediaType, content Content) (v1.Descriptor, error) {
	file, err := os.Create(filepath.Join(l.dir, "incoming"))
	if err != nil {
		return v1.Descriptor{}, err
	}
	sum := sha256.New()
	writeErr := content(io.MultiWriter(file, sum))
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(writeErr, seekErr, file.Close()); err != nil {
		return v1.Descriptor{}, err
	}
	digest := v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sum.Sum(nil))}
	return v1.Descriptor{MediaType: mediaType, Digest: digest, Size: size}, os.Rename(file.Name(), BlobPath(l.dir, digest))
}

func asJSON(value any) Content {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }
}
