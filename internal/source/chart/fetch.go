// Package chart fetches and installs the charts that a cluster gets before Flux, with Helm's own library.
package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
)

// maxDownload is far above the largest public index.
const maxDownload = 256 << 20

// ErrNotFound means that a source answered, and lacks the chart or its version.
var ErrNotFound = errors.New("not found")

// Package is a fetched chart.
type Package struct {
	files  []*archive.BufferedFile
	source repo.ChartSource
}

// Fetch gets a chart. The transport knows the mirrors and logins.
func Fetch(ctx context.Context, via http.RoundTripper, source repo.ChartSource) (Package, error) {
	silenceHelm()
	files, err := read(ctx, via, source)
	return Package{files, source}, err
}

// load makes a new copy of the chart, since rendering drops the subcharts that the values switch off.
func (p Package) load() (*helmchart.Chart, error) {
	chart, err := loader.LoadFiles(p.files)
	if err == nil {
		err = replaceValues(chart, p.source)
	}
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	return chart, nil
}

func read(ctx context.Context, via http.RoundTripper, source repo.ChartSource) (files []*archive.BufferedFile, err error) {
	var packed []byte
	switch {
	case source.Files != nil && source.Files.IsDir(source.Chart):
		for _, file := range source.Files.Under(source.Chart) {
			files = append(files, &archive.BufferedFile{Name: strings.TrimPrefix(file.Path, source.Chart+"/"), Data: file.Data})
		}
		return files, nil
	case source.Files != nil:
		file, _ := source.Files.Get(source.Chart) // check reports one that is missing.
		packed = file.Data
	case strings.HasPrefix(source.URL, "oci://"):
		packed, err = pull(ctx, via, source)
		if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
			err = fmt.Errorf("%s %s is %w", source.URL, cmp.Or(source.Pin, source.Version), ErrNotFound)
		}
	default:
		packed, err = download(ctx, via, source)
	}
	if err != nil {
		return nil, err
	}
	if files, err = archive.LoadArchiveFiles(bytes.NewReader(packed)); err != nil {
		return nil, config.Usagef("it is not a Helm chart: %w", err)
	}
	return files, nil
}

func pull(ctx context.Context, via http.RoundTripper, source repo.ChartSource) ([]byte, error) {
	repository, err := name.NewRepository(strings.TrimPrefix(source.URL, "oci://"))
	if err != nil {
		return nil, config.Usagef("%s is not oci://HOST/PATH; a version goes in a key of its own", source.URL)
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(via)}
	pin := source.Pin
	if pin == "" {
		if pin, err = newestTag(repository, source, options); err != nil {
			return nil, err
		}
	}
	var reference name.Reference = repository.Tag(pin)
	if strings.Contains(pin, ":") {
		reference = repository.Digest(pin)
	}
	artifact, err := remote.Image(reference, options...)
	if err != nil {
		return nil, err
	}
	layers, err := artifact.Layers()
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		if kind, _ := layer.MediaType(); kind != registry.ProvLayerMediaType {
			content, err := layer.Compressed()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return readAll(content)
		}
	}
	return nil, config.Usagef("%s holds no chart", reference)
}

// newestTag resolves a version. A tag has "_" where its version has "+".
func newestTag(repository name.Repository, source repo.ChartSource, options []remote.Option) (string, error) {
	if _, err := semver.StrictNewVersion(source.Version); err == nil && !strings.Contains(source.Version, "+") {
		if _, err := remote.Head(repository.Tag(source.Version), options...); err == nil {
			return source.Version, nil
		}
	}
	wanted, rangeErr := semver.NewConstraint(cmp.Or(source.Version, "*"))
	filter, filterErr := regexp.Compile(source.TagFilter)
	if err := errors.Join(rangeErr, filterErr); err != nil {
		return "", config.UsageError{Err: err}
	}
	tags, err := remote.List(repository, options...)
	if err != nil {
		return "", err
	}
	var matching []*semver.Version
	for _, tag := range tags {
		if version, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil && wanted.Check(version) && filter.MatchString(tag) {
			matching = append(matching, version)
		}
	}
	if len(matching) == 0 {
		return "", fmt.Errorf("%s %s is %w", source.URL, source.Version, ErrNotFound)
	}
	return strings.ReplaceAll(slices.MaxFunc(matching, (*semver.Version).Compare).Original(), "+", "_"), nil
}

func download(ctx context.Context, via http.RoundTripper, source repo.ChartSource) ([]byte, error) {
	text, err := get(ctx, via, source.URL, "index.yaml")
	if err != nil {
		return nil, err
	}
	var index helmrepo.IndexFile
	if yaml.Unmarshal(text, &index) != nil || index.APIVersion == "" {
		return nil, fmt.Errorf("%s does not answer with the index of a Helm repository", source.URL)
	}
	usable := slices.DeleteFunc(index.Entries[source.Chart], func(v *helmrepo.ChartVersion) bool { return v == nil || v.Metadata == nil || len(v.URLs) == 0 })
	index.Entries = map[string]helmrepo.ChartVersions{source.Chart: usable}
	index.SortEntries()
	version, err := index.Get(source.Chart, source.Version)
	if err != nil {
		return nil, fmt.Errorf("%s %s is %w in %s", source.Chart, source.Version, ErrNotFound, source.URL)
	}
	// Some indexes only point into a registry.
	if strings.HasPrefix(version.URLs[0], "oci://") {
		return pull(ctx, via, repo.ChartSource{URL: strings.TrimSuffix(version.URLs[0], ":"+version.Version), Version: version.Version})
	}
	return get(ctx, via, source.URL, version.URLs[0])
}

func get(ctx context.Context, via http.RoundTripper, base, reference string) ([]byte, error) {
	address, err := helmrepo.ResolveReferenceURL(base, reference)
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	response, err := (&http.Client{Transport: via}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := readAll(response.Body)
	switch response.StatusCode {
	case http.StatusOK:
		return body, err
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s is %w", address, ErrNotFound)
	}
	return nil, fmt.Errorf("%s answered %s", address, response.Status)
}

func readAll(body io.ReadCloser) ([]byte, error) {
	return io.ReadAll(http.MaxBytesReader(nil, body, maxDownload))
}
