package oci

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Compressed returns the folder of a layout with the images of another, in layers as a public registry has them. It leaves out artifacts.
func Compressed(ctx context.Context, dir string) (string, error) {
	return Cached(ctx, "compressed", []any{dir}, func(l *Layout) error {
		descriptors, err := Manifests(dir)
		done := map[v1.Hash]v1.Descriptor{}
		for _, descriptor := range descriptors {
			err = errors.Join(err, l.addCompressed(dir, descriptor, done))
		}
		return err
	})
}

func (l *Layout) addCompressed(dir string, image v1.Descriptor, done map[v1.Hash]v1.Descriptor) error {
	var manifest v1.Manifest
	text, err := os.ReadFile(BlobPath(dir, image.Digest))
	if err := errors.Join(err, json.Unmarshal(text, &manifest)); err != nil || manifest.Config.MediaType != types.OCIConfigJSON {
		return err
	}
	for i, layer := range manifest.Layers {
		if _, found := done[layer.Digest]; !found {
			if done[layer.Digest], err = l.addBlob(types.OCILayer, gzipped(BlobPath(dir, layer.Digest))); err != nil {
				return err
			}
		}
		manifest.Layers[i] = done[layer.Digest]
	}
	config, err := os.ReadFile(BlobPath(dir, manifest.Config.Digest))
	if err != nil {
		return err
	}
	return l.addManifest(image.Annotations[NameAnnotation], manifest, types.OCIConfigJSON, json.RawMessage(config))
}

func gzipped(path string) Content {
	return func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		packer, _ := gzip.NewWriterLevel(w, 2) // The level is valid. The default would take minutes, and save a tenth.
		_, err = io.Copy(packer, file)
		return errors.Join(err, packer.Close(), file.Close())
	}
}
