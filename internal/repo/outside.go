package repo

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// fetched is the content of a Git or OCI source that no folder stands for, or the reason why there is none.
type fetched struct {
	*source
	err error
}

// fetchSources gets the outside sources that pending units read from, side by side.
func (r *reader) fetchSources() {
	var downloads errgroup.Group
	downloads.SetLimit(maxFetches)
	for _, u := range r.pending {
		id := r.chartHolder(u.Object)
		o := r.objects[id]
		// A release reads an OCIRepository as a chart.
		wanted := id.Is(object.GitRepository) || id.Is(object.OCIRepository) && u.ID.Is(object.Kustomization)
		if !wanted || o == nil || r.outside[id] != nil || u.Suspended || u.Spec().Remote() || r.source(id) != nil {
			continue
		}
		if _, settled := r.sources[id]; !settled {
			continue
		}
		got, remote := &fetched{}, remoteOf(o)
		r.outside[id], remote.Access = got, r.accessOf(o)
		spec := object.Map(o.Object, "spec")
		got.err = r.unaskable(remote.URL + "?" + remote.Ref + remote.Range)
		if spec["include"] != nil || object.Bool(spec, "recurseSubmodules") || o.Spec().Suspended() {
			got.err = fmt.Errorf("its source %s is suspended, or has submodules or spec.include, and was %w", id, ErrNotFetched)
		}
		if got.err != nil {
			continue
		}
		downloads.Go(func() error {
			files, err := r.opts.Fetcher.Files(r.ctx, remote)
			if got.err = err; err == nil {
				got.source = &source{Source: build.NewSource(newFolder("", files).view(spec).Snapshot), outside: true, locate: func(string) string { return "" }}
			}
			return nil
		})
	}
	_ = downloads.Wait()
}

// remoteOf reads a source's ref, with Flux's precedence.
func remoteOf(source *Object) Remote {
	ref := object.Map(source.Object, "spec", "ref")
	text := func(key string) string { return object.String(ref, key) }
	remote := Remote{URL: source.Spec().URL(), Ref: cmp.Or(text("digest"), text("commit"), text("name")),
		Layer: object.String(source.Object, "spec", "layerSelector", "mediaType")}
	switch {
	case remote.Ref != "":
	case text("semver") != "":
		remote.Range, remote.Filter = text("semver"), text("semverFilter")
	case source.ID.Is(object.OCIRepository):
		remote.Ref = cmp.Or(text("tag"), "latest")
	case text("tag") != "":
		remote.Ref = "refs/tags/" + text("tag")
	default:
		remote.Ref = "refs/heads/" + cmp.Or(text("branch"), "master")
	}
	return remote
}

// content returns what a source holds, be it local or fetched, or nil.
func (r *reader) content(id object.ID) *source {
	if local := r.source(id); local != nil || r.outside[id] == nil {
		return local
	}
	return r.outside[id].source
}

// withoutSource tells why a unit has none of the content of a source.
func (r *reader) withoutSource(u *Unit, id object.ID, out *outcome) {
	if r.outside[id] == nil {
		out.skip(u, "the content of its source %s is not known", id)
		return
	}
	err := r.outside[id].err
	if errors.Is(err, ErrNotFetched) {
		err = fmt.Errorf("%w; list its folder under sources in bringup.yaml to have it read", err)
	}
	r.unfetched(u, out, err, func(message string) {
		out.findings = append(out.findings, r.objects[id].Finding(SourceFailed, message, "Correct spec.url or spec.ref.", "spec", "ref"))
	})
}
