package bootstrap

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fluxcd/pkg/tar"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/renameio/v2"

	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// FetchManifests unpacks the published manifests of Flux and its operator into a folder.
// They are pulled once for each user and mirror.
func FetchManifests(ctx context.Context, fetcher *fetch.Fetcher, dir string) (fs.FS, error) {
	location := fetcher.Mirrored(fetch.Helm, "oci://"+pins.Manifests)
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cached := filepath.Join(cache, "bringup", "manifests", fmt.Sprintf("%x.tar.gz", sha256.Sum256([]byte(location))))
	archive, err := os.ReadFile(cached)
	if err != nil {
		if archive, err = pullManifests(ctx, fetcher); err != nil {
			return nil, fmt.Errorf("pulling Flux's manifests from %s (behind a mirror, set --mirror): %w", location, err)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(cached), 0o755), renameio.WriteFile(cached, archive, 0o644)); err != nil {
			return nil, err
		}
	}
	return os.DirFS(dir), tar.Untar(bytes.NewReader(archive), dir, tar.WithMaxUntarSize(1<<30))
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
