package programs

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// maxProgram is several times the largest.
const maxProgram = 1 << 30

// Program is a file of a published image.
type Program struct{ Image, File string }

var releaseTag = regexp.MustCompile(`^v\d+\.\d+\.\d+(-rc\.\d+)?$`)

// Published returns where its makers publish a program. Only the tag is the caller's, and etcd and the operator have their own.
func Published(program, tag string) (Program, error) {
	file := "usr/local/bin/" + program
	switch {
	case program == "etcd":
		return Program{pins.EtcdImage, file}, nil
	case program == "operator":
		return Program{"ghcr.io/controlplaneio-fluxcd/flux-operator:v" + pins.Operator, "flux-operator"}, nil
	case !releaseTag.MatchString(tag):
		return Program{}, fmt.Errorf("the image of %s has no tag of a release, such as v1.2.3", program)
	case slices.Contains(ControlPlane, program):
		return Program{"registry.k8s.io/" + program + ":" + tag, file}, nil
	}
	return Program{"ghcr.io/fluxcd/" + program + ":" + tag, file}, nil
}

// folder is one for each mirror, since what one serves must not stand for what another does.
func (p Program) folder(via *fetch.Fetcher) (cache.Folder, error) {
	kept, err := cache.Open()
	if err != nil {
		return cache.Folder{}, err
	}
	return kept.Folder(cache.Programs, via.Mirrored(fetch.Helm, "oci://"+p.Image)+" "+runtime.GOARCH)
}

// Cached reports whether Pull would ask no registry.
func (p Program) Cached(via *fetch.Fetcher) bool {
	folder, err := p.folder(via)
	return err == nil && folder.Whole()
}

// Pull returns the program's place in the cache, and takes it out of its image unless it is there.
func (p Program) Pull(ctx context.Context, via *fetch.Fetcher) (string, error) {
	folder, err := p.folder(via)
	if err != nil {
		return "", err
	}
	target := filepath.Join(folder.Path, path.Base(p.File))
	if err := folder.Use(ctx, func() {}, func() error { return p.extract(ctx, via, target) }); err != nil {
		return "", fmt.Errorf("pulling %s: %w", p.Image, err)
	}
	return target, nil
}

// extract reads the layers from the top, and so leaves those of the base image on the server.
func (p Program) extract(ctx context.Context, via *fetch.Fetcher, target string) error {
	ref, err := name.ParseReference(p.Image)
	if err != nil {
		return err
	}
	image, err := remote.Image(ref, remote.WithContext(ctx), remote.WithTransport(via), remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
		remote.WithPlatform(v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}))
	if err != nil {
		return err
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, layer := range slices.Backward(layers) {
		if found, err := p.extractFrom(layer, target); found || err != nil {
			return err
		}
	}
	return fmt.Errorf("it has no file /%s", p.File)
}

func (p Program) extractFrom(layer v1.Layer, target string) (found bool, err error) {
	content, err := layer.Uncompressed()
	if err != nil {
		return false, err
	}
	defer content.Close()
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The layer is compared with its digest at its very end.
			_, err = io.Copy(io.Discard, content)
			return found, err
		case err != nil:
			return false, err
		case path.Clean("/"+header.Name) != "/"+p.File:
			continue
		case header.Typeflag != tar.TypeReg || header.Size > maxProgram:
			return false, fmt.Errorf("/%s is a link, or too large for a program", p.File)
		}
		if err := writeProgram(target, archive); err != nil {
			return false, err
		}
		found = true
	}
}

func writeProgram(target string, content io.Reader) error {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
