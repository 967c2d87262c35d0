package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/helm"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// The rules that this file finds.
var (
	ChartNotFound = rule.Define("chart-not-found", "A chart, or its version, is not in its repository.")
	SourceFailed  = rule.Define("source-failed", "A source cannot be fetched.")
)

// Fetcher gets what lies outside the working tree. It is called from several goroutines.
type Fetcher interface {
	Chart(ctx context.Context, source ChartSource) (*helm.Chart, error)
	Files(ctx context.Context, remote Remote) (*snapshot.Snapshot, error)
}

// What a Fetcher's error may wrap. A UsageError means a bad address or content, and any other that the server was not reached.
var (
	// ErrNotFound means that a server answered, and lacks what was asked for.
	ErrNotFound = errors.New("not found")
	// ErrNotFetched means that no server was asked.
	ErrNotFetched = errors.New("not fetched")
)

// Remote is a Git repository, an OCI artifact or a single file.
type Remote struct {
	URL string
	// File is set for a single file.
	File bool
	// Ref names a branch, tag, commit or digest. Range and Filter choose a tag in its place. With none, Git's HEAD is meant.
	Ref, Range, Filter string
	// Layer is the media type of an artifact's layer, or empty for the first.
	Layer string
	Access
}

// Access is what a source declares about reaching its server.
type Access struct {
	// Secret holds the keys of its secretRef and certSecretRef whose values are known.
	Secret   map[string]string
	Insecure bool
}

// maxFetches is how many downloads run at once.
const maxFetches = 16

// noFetcher stands for a missing Options.Fetcher.
type noFetcher struct{}

func (noFetcher) Chart(context.Context, ChartSource) (*helm.Chart, error) {
	return nil, fmt.Errorf("its chart is not local, and was %w", ErrNotFetched)
}

func (noFetcher) Files(_ context.Context, remote Remote) (*snapshot.Snapshot, error) {
	return nil, fmt.Errorf("%s is not local, and was %w", address(remote.URL), ErrNotFetched)
}

func (r *reader) accessOf(source *Object) Access {
	access := Access{Secret: map[string]string{}, Insecure: object.Bool(source.Object, "spec", "insecure")}
	for _, field := range []string{"secretRef", "certSecretRef"} {
		data, _ := r.data(object.New(object.Secret, source.ID.Namespace, object.String(source.Object, "spec", field, "name")), nil)
		for key, value := range data {
			if !Unresolved(value) {
				access.Secret[key] = value
			}
		}
	}
	return access
}

// unaskable says why only a cluster can fetch from a URL, or returns nil.
func (r *reader) unaskable(address string) error {
	parsed, err := url.Parse(address)
	if Unresolved(address) {
		return fmt.Errorf("its source depends on a variable with no known value, and was %w", ErrNotFetched)
	}
	if err != nil {
		return nil //nolint:nilerr // The fetch says what is wrong with it.
	}
	// A Service also goes by its name, alone or with its namespace.
	name, namespace, _ := strings.Cut(parsed.Hostname(), ".")
	if fetch.InCluster(parsed.Hostname()) || r.objects[object.New(object.Service, cmp.Or(namespace, r.Bootstrap.Namespace), name)] != nil {
		return fmt.Errorf("%s is a Service of the cluster, so its content was %w", parsed.Hostname(), ErrNotFetched)
	}
	return nil
}

// unfetched tells what it means for a unit that its content could not be had. Lacking makes the finding for what is not there.
func (r *reader) unfetched(u *Unit, out *outcome, err error, lacking func(message string)) {
	_, malformed := errors.AsType[config.UsageError](err)
	switch {
	case r.ctx.Err() != nil:
	case errors.Is(err, ErrNotFound), malformed:
		out.known = false
		lacking(err.Error())
	case errors.Is(err, ErrNotFetched):
		out.skip(u, "%v", err)
	default:
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		out.skip(u, "%v", err)
		u.Unreachable = err.Error()
	}
}
