package outside

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// askTime bounds the question about one image, since a run goes on without the answer.
const askTime = 4 * time.Second

// ImageMissing reports whether a registry has an image's repository, and says that the tag is not in it. It pulls nothing.
// Where there is no clear answer, the image is not missing.
func (s *Store) ImageMissing(ctx context.Context, image string) bool {
	missing, _ := once(s, "image "+image, func() (bool, error) {
		ref, err := name.ParseReference(image)
		if err != nil || repo.Unresolved(image) || fetch.InCluster(ref.Context().RegistryStr()) {
			return false, nil // It is for the cluster to judge.
		}
		ctx, cancel := context.WithTimeout(ctx, askTime)
		defer cancel()
		options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(s.Via), remote.WithRetryBackoff(remote.Backoff{Steps: 1})}
		// Docker Hub counts a GET as a pull, but only its answer says what is missing.
		_, err = remote.Head(ref, options...)
		if refusal, ok := errors.AsType[*transport.Error](err); !ok || refusal.StatusCode != http.StatusNotFound {
			return false, nil
		}
		_, err = remote.Get(ref, options...)
		refusal, ok := errors.AsType[*transport.Error](err)
		return ok && slices.ContainsFunc(refusal.Errors, func(d transport.Diagnostic) bool { return d.Code == transport.ManifestUnknownErrorCode }), nil
	})
	return missing
}
