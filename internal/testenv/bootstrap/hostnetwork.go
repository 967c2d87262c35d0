package bootstrap

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/kustomize"
)

// Overlays names the kustomize components for the parts of Flux that a repository leaves to its bootstrap.
// What it declares never gets them: its real cluster would not, and would not come up.
func Overlays(settings config.Settings) []string {
	switch {
	case !settings.OwnCNI():
		return nil
	case settings.WorkerCount() > 1:
		return []string{kustomize.HostNetwork, kustomize.HighAvailability}
	}
	return []string{kustomize.HostNetwork}
}

func overlaid(what string, overlays []string) report.StandIn {
	return report.StandIn{
		What: what + " is installed with kustomize/" + strings.Join(overlays, " and kustomize/"),
		Why:  "the cluster has no CNI, and the repository leaves this to the bootstrap; a real cluster's must do the same",
	}
}

// overlay patches the operator, or a generated Flux.
func (p *Plan) overlay(r *repo.Repository, overlays []string) error {
	what := "the Flux Operator"
	if r.Bootstrap.Instance == nil {
		what = "Flux"
	}
	if len(overlays) == 0 || r.Bootstrap.Instance == nil && len(r.Bootstrap.Components) > 0 {
		return nil
	}
	for i, u := range p.objects {
		if !object.Of(u).Is(object.Deployment) {
			continue
		}
		patched, err := kustomize.Apply(u, overlays...)
		if err != nil {
			return fmt.Errorf("moving %s to the host network: %w", u.GetName(), err)
		}
		p.objects[i] = patched
	}
	p.StandIns = append(p.StandIns, overlaid(what, overlays))
	return nil
}

// OverlayInstance patches a FluxInstance that bringup supplied.
func OverlayInstance(r *repo.Repository, overlays []string) error {
	instance := r.Bootstrap.Instance
	if len(overlays) == 0 || instance == nil || instance.File != "" {
		return nil
	}
	if err := unstructured.SetNestedSlice(instance.Object, []any{}, "spec", "kustomize", "patches"); err != nil {
		return err
	}
	patched, err := kustomize.Apply(instance.Unstructured, overlays...)
	if err != nil {
		return fmt.Errorf("moving Flux to the host network: %w", err)
	}
	instance.Unstructured, r.StandIns = patched, append(r.StandIns, overlaid("Flux", overlays))
	return nil
}
