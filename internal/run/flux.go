package run

import (
	"context"
	"sync"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
)

// fluxOf describes the Flux that a revision pins.
func fluxOf(in *Input, record *Record) *cluster.Flux {
	var once sync.Once
	var manifests string
	var images []string
	var failure error
	return &cluster.Flux{
		Newest: in.Repository.Flux.Release == flux.Newest, Via: fetch.New(in.Dir, in.Overrides.OwnMirrors),
		Published: func(ctx context.Context) (string, []string, error) {
			once.Do(func() {
				if manifests, failure = bootstrap.FetchManifests(ctx, in.store.Via, in.store.Cache); failure == nil {
					images, failure = bootstrap.Images(in.Repository, manifests)
				}
			})
			return manifests, images, failure
		},
		Replace: func() error {
			note, err := bootstrap.OnlyNewest(in.Repository, in.Settings.Provider)
			if note != "" {
				record.Note("%s", note)
			}
			return err
		},
	}
}

// excuseOtherFlux takes the blame off the repository for what the Flux that it pins may accept.
func (r *Rollout) excuseOtherFlux(causes []diagnose.Cause) {
	for i := range causes {
		if why := r.plan.Excuse(causes[i].Message); why != "" {
			causes[i].Outside = true
			causes[i].Fix = why
		}
	}
}
