package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bringup-dev/bringup/internal/source/cache"

	"github.com/fluxcd/pkg/tar"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// FetchManifests returns a folder of the cache with the published manifests of Flux and its operator.
func FetchManifests(ctx context.Context, fetcher *fetch.Fetcher, kept *cache.Cache) (dir string, err error) {
	location := fetcher.Mirrored(fetch.Helm, "oci://"+pins.Manifests)
	folder, err := kept.Folder(cache.Manifests, location)
	if err != nil {
		return "", err
	}
	return folder.Path, folder.Use(ctx, func() {}, func() error {
		archive, err := pullManifests(ctx, fetcher)
		if err != nil {
			return fmt.Errorf("pulling Flux's manifests from %s (behind a mirror, set --mirror): %w", location, err)
		}
		return tar.Untar(bytes.NewReader(archive), folder.Path, tar.WithMaxUntarSize(1<<30))
	})
}

func pullManifests(ctx context.Context, fetcher *fetch.Fetcher) ([]byte, error) {
	artifact, err := remote.Image(name.MustParseReference(pins.Manifests), remote.WithContext(ctx), remote.WithTransport(fetcher))
	if err != nil {
		return nil, err
	}
	layers, err := artifact.Layers()
	if err != nil {
		return nil, err
	}
	if len(layers) == 0 {
		return nil, errors.New("the artifact is empty")
	}
	content, err := layers[0].Compressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
