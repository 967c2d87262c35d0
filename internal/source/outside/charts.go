package outside

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/repo/helm"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// Chart gets a chart from a registry or a Helm repository.
func (s *Store) Chart(ctx context.Context, source repo.ChartSource) (*helm.Chart, error) {
	ctx, source.URL = withAccess(ctx, source.URL, source.Access)
	artifact := repo.Remote{URL: source.URL, Ref: source.Pin, Range: source.Version, Filter: source.TagFilter, Access: source.Access}
	w := s.artifact(artifact)
	if !strings.HasPrefix(source.URL, "oci://") {
		w = wanted{
			what: fmt.Sprintf("%s %s of %s", source.Chart, cmp.Or(source.Version, "*"), source.URL), life: lifeOf(source.Version),
			key:     fmt.Sprintf("chart %q %q %q", s.Via.Mirrored(fetch.Helm, source.URL), source.Chart, source.Version),
			resolve: func(ctx context.Context) (string, func() ([]byte, error), error) { return s.inIndex(ctx, source) },
		}
	}
	return once(s, "chart "+w.key, func() (*helm.Chart, error) {
		archive, err := s.get(ctx, w)
		if err != nil {
			return nil, err
		}
		return helm.Packed(archive), nil
	})
}

func (s *Store) inIndex(ctx context.Context, source repo.ChartSource) (exact string, download func() ([]byte, error), err error) {
	versions, err := s.versions(ctx, source)
	if err != nil {
		return "", nil, err
	}
	index := helmrepo.IndexFile{Entries: map[string]helmrepo.ChartVersions{source.Chart: versions}}
	version, err := index.Get(source.Chart, source.Version)
	if err != nil && len(versions) > 0 {
		return "", nil, fmt.Errorf("%s %s is %w in %s, whose newest is %s", source.Chart, source.Version, repo.ErrNotFound, source.URL, versions[0].Version)
	} else if err != nil {
		return "", nil, fmt.Errorf("the chart %s is %w in %s", source.Chart, repo.ErrNotFound, source.URL)
	}
	// Some indexes only point into a registry.
	if location := version.URLs[0]; strings.HasPrefix(location, "oci://") {
		return s.artifact(repo.Remote{URL: strings.TrimSuffix(location, ":"+version.Version), Range: version.Version}).resolve(ctx)
	}
	address, err := helmrepo.ResolveReferenceURL(source.URL, version.URLs[0])
	if err != nil {
		return "", nil, config.UsageError{Err: err}
	}
	if version.Digest != "" {
		exact = s.Via.Mirrored(fetch.Helm, address) + " " + version.Digest
	}
	return exact, func() ([]byte, error) { return s.download(ctx, address) }, nil
}

// versions lists those of a chart in a Helm repository, the newest first.
func (s *Store) versions(ctx context.Context, source repo.ChartSource) (helmrepo.ChartVersions, error) {
	text, err := once(s, "index "+source.URL, func() ([]byte, error) {
		address, err := helmrepo.ResolveReferenceURL(source.URL, "index.yaml")
		if err != nil {
			return nil, config.UsageError{Err: err}
		}
		return s.download(ctx, address)
	})
	if err != nil {
		return nil, err
	}
	return once(s, "versions "+source.URL+" "+source.Chart, func() (helmrepo.ChartVersions, error) {
		var index helmrepo.IndexFile
		if yaml.Unmarshal(entriesOf(text, source.Chart), &index) != nil && yaml.Unmarshal(text, &index) != nil || index.APIVersion == "" {
			return nil, fmt.Errorf("%s does not answer with the index of a Helm repository", source.URL)
		}
		usable := slices.DeleteFunc(index.Entries[source.Chart], func(v *helmrepo.ChartVersion) bool { return v == nil || v.Metadata == nil || len(v.URLs) == 0 })
		index.Entries = map[string]helmrepo.ChartVersions{source.Chart: usable}
		index.SortEntries()
		return usable, nil
	})
}

// nextEntry matches the line at which an index, as Helm writes it, goes on to another chart or ends its entries.
var nextEntry = regexp.MustCompile(`\n(  )?[^\s#-]`)

// entriesOf cuts an index down to one chart, since a large one takes seconds to parse.
func entriesOf(index []byte, chart string) []byte {
	heading := "\n  " + chart + ":\n"
	_, rest, found := bytes.Cut(index, []byte(heading))
	if !found {
		return index
	}
	if end := nextEntry.FindIndex(rest); end != nil {
		rest = rest[:end[0]+1]
	}
	return append([]byte("apiVersion: v1\nentries:"+heading), rest...)
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.TrimPrefix(version, "refs/tags/"), "v"))
	return err == nil
}

// newest returns the highest of the tags that are versions in a range. A registry's tag has "_" where its version has "+".
func newest(tags []string, remote repo.Remote) (string, error) {
	wanted, err := semver.NewConstraint(cmp.Or(remote.Range, "*"))
	if err != nil {
		return "", config.Usagef("%q is no version or range", remote.Range)
	}
	filter, err := regexp.Compile(remote.Filter)
	if err != nil {
		return "", config.UsageError{Err: err}
	}
	var best *semver.Version
	var found string
	for _, tag := range tags {
		if version, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil && wanted.Check(version) && filter.MatchString(tag) && (best == nil || version.GreaterThan(best)) {
			best, found = version, tag
		}
	}
	if best == nil {
		return "", fmt.Errorf("%s %s is %w", remote.URL, remote.Range, repo.ErrNotFound)
	}
	return found, nil
}
