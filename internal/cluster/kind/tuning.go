package kind

import (
	"context"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// tuningFor takes settings that Preflight has accepted.
func tuningFor(settings config.Settings) tuning.Set {
	node, _ := chooseNode(settings)
	return tuning.Choose(tuning.Kind, tuning.Facts{Untuned: settings.Untuned, Minor: node.minor})
}

// withTuning takes the head start out of a spec, unless the run is to have one.
func withTuning(spec cluster.Spec, tuned tuning.Set) cluster.Spec {
	if !tuned.Has(tuning.HeadStart) {
		spec.Images = func() (first, later []string) { return nil, nil }
		spec.HeadStart = func(context.Context, *kube.Client) {}
	}
	return spec
}

func tuneNode(ctx context.Context, node string, spec cluster.Spec) {
	if tuningFor(spec.Settings).Has(tuning.EarlyDials) {
		dropEarlyDials(ctx, node, spec.Services().Addr().Next().String())
	}
}
