package tofu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// The charts that install Flux, or point it at a repository.
var fluxCharts = []string{"flux-operator", "flux-instance", "flux2", "flux2-sync"}

// plan is what `tofu show -json` says about one.
type plan struct {
	Changes       []change                                   `json:"resource_changes"`
	Outputs       map[string]struct{ After json.RawMessage } `json:"output_changes"`
	Variables     map[string]struct{ Value any }
	Configuration configuration

	// flux lists the resources that were left out because they install Flux.
	flux []string
	// excluded lists all that was left out.
	excluded []string
}

type change struct {
	Address, Mode, Type string
	Provider            string `json:"provider_name"`
	Change              struct {
		Actions   []string
		Importing *struct{}
		After     map[string]any
	}
}

// node is the resource's name in a graph.
func (c change) node() string { return instanceKey.ReplaceAllString(c.Address, "") }

// planSafely leaves out what would touch the real repository, and refuses what would adopt real resources.
func (w *workspace) planSafely(ctx context.Context, settings config.Settings, later []string) (*plan, error) {
	planned, err := w.plan(ctx, slices.Concat(settings.Tofu.Exclude, later))
	if err != nil {
		return nil, err
	}
	if flux := planned.addresses(installsFlux); len(flux) > 0 {
		if planned, err = w.plan(ctx, slices.Concat(planned.excluded, flux)); err != nil {
			return nil, err
		}
		planned.flux = flux
	}
	if imported := planned.addresses(func(c change) bool { return c.Change.Importing != nil }); len(imported) > 0 {
		return nil, config.Usagef("%s imports %s, which exists already and would be destroyed after the test: remove the import block, or add the address to tofu.exclude",
			w.module, strings.Join(imported, ", "))
	}
	return planned, checkOutputs(settings, slices.Sorted(maps.Keys(planned.Configuration.Root.Outputs)))
}

func (w *workspace) plan(ctx context.Context, exclude []string, flags ...string) (*plan, error) {
	args := slices.Concat(flags, []string{"-out=" + w.planPath()})
	for _, address := range exclude {
		args = append(args, "-exclude="+address)
	}
	if err := w.stream(ctx, "plan", args...); err != nil {
		return nil, err
	}
	shown, err := w.capture(ctx, "show", "-json", w.planPath())
	if err != nil {
		return nil, err
	}
	planned := plan{excluded: exclude}
	if err := json.Unmarshal(shown, &planned); err != nil {
		return nil, fmt.Errorf("reading tofu's plan: %w", err)
	}
	for name, variable := range planned.Configuration.Root.Variables {
		if variable.Sensitive {
			keepSecret(planned.Variables[name].Value)
		}
	}
	keepSensitive(planned.knownOutputs())
	return &planned, nil
}

func (p *plan) knownOutputs() map[string]output {
	known := map[string]output{}
	for name, planned := range p.Outputs {
		if planned.After != nil && string(planned.After) != "null" {
			known[name] = output{Sensitive: p.Configuration.Root.Outputs[name].Sensitive, Value: planned.After}
		}
	}
	return known
}

func (p *plan) addresses(chosen func(change) bool) []string {
	var addresses []string
	for _, c := range p.Changes {
		if c.Mode == "managed" && chosen(c) {
			addresses = append(addresses, c.Address)
		}
	}
	return addresses
}

// flux_bootstrap_git commits to the real repository, and its destroy deletes files there.
func installsFlux(c change) bool {
	chart, _ := c.Change.After["chart"].(string)
	return c.Type == "flux_bootstrap_git" || c.Type == "helm_release" && slices.Contains(fluxCharts, path.Base(chart))
}

func (p *plan) summary() string {
	counts := map[string]int{}
	for _, c := range p.Changes {
		if c.Mode == "managed" && !slices.Contains(c.Change.Actions, "no-op") {
			counts[c.Type]++
		}
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d × %s", counts[kind], kind))
	}
	if len(parts) == 0 {
		return "no resources"
	}
	return strings.Join(parts, ", ")
}

func checkOutputs(settings config.Settings, outputs []string) error {
	wanted := map[string]string{"tofu.kubeconfigOutput": kubeconfigOutput(settings)}
	for key, output := range settings.Tofu.ClusterVars {
		wanted["tofu.clusterVars."+key] = output
	}
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if !slices.Contains(outputs, wanted[key]) {
			faults = append(faults, settings.Faultf(key, "%s gives no output %q, or none that is known without what was left out: add it, or name one of %q", settings.Tofu.Module, wanted[key], outputs))
		}
	}
	return errors.Join(faults...)
}
