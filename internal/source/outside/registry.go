package outside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// artifact is one layer of an OCI artifact.
func (s *Store) artifact(from repo.Remote) wanted {
	version := cmp.Or(from.Ref, from.Range, "*")
	location := s.Via.Mirrored(fetch.Helm, from.URL)
	notFound := func(err error) error {
		if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
			return fmt.Errorf("%s %s is %w", from.URL, version, repo.ErrNotFound)
		}
		return err
	}
	return wanted{
		what: from.URL + " " + version, life: lifeOf(version),
		key: fmt.Sprintf("artifact %q %q %q %q %q", location, from.Ref, from.Range, from.Filter, from.Layer),
		resolve: func(ctx context.Context) (string, func() ([]byte, error), error) {
			layer, err := s.layer(ctx, from)
			if err != nil {
				return "", nil, notFound(err)
			}
			digest, err := layer.Digest()
			return digest.String(), func() ([]byte, error) {
				content, err := layer.Compressed()
				if err != nil {
					return nil, err
				}
				defer content.Close()
				return readAll(content)
			}, err
		},
	}
}

func (s *Store) layer(ctx context.Context, from repo.Remote) (v1.Layer, error) {
	var naming []name.Option
	if from.Insecure {
		naming = append(naming, name.Insecure)
	}
	repository, err := name.NewRepository(strings.TrimPrefix(from.URL, "oci://"), naming...)
	if err != nil {
		return nil, config.Usagef("%s is not oci://HOST/PATH; a version goes in a key of its own", from.URL)
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(s.Via)}
	var artifact v1.Image
	switch {
	case strings.Contains(from.Ref, ":"):
		artifact, err = remote.Image(repository.Digest(from.Ref[strings.LastIndex(from.Ref, "@")+1:]), options...)
	case from.Ref != "":
		artifact, err = remote.Image(repository.Tag(from.Ref), options...)
	default:
		artifact, err = inRange(repository, from, options)
	}
	if err != nil {
		return nil, err
	}
	layers, err := artifact.Layers()
	for _, layer := range layers {
		if kind, _ := layer.MediaType(); string(kind) == from.Layer || from.Layer == "" && kind != registry.ProvLayerMediaType {
			return layer, nil
		}
	}
	return nil, cmp.Or(err, config.Usagef("%s has no layer %s", from.URL, from.Layer))
}

func inRange(repository name.Repository, from repo.Remote, options []remote.Option) (v1.Image, error) {
	// A list of tags takes many requests, and most versions are a tag as they stand.
	if isExact(from.Range) {
		artifact, err := remote.Image(repository.Tag(strings.ReplaceAll(from.Range, "+", "_")), options...)
		if refusal, ok := errors.AsType[*transport.Error](err); !ok || refusal.StatusCode != http.StatusNotFound {
			return artifact, err
		}
	}
	tags, err := remote.List(repository, options...)
	if err != nil {
		return nil, err
	}
	tag, err := newest(tags, from)
	if err != nil {
		return nil, err
	}
	return remote.Image(repository.Tag(tag), options...)
}
