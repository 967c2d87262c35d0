package tofu

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"
)

// prepare copies and plans the module, and makes nothing. It returns what must wait until the cluster has proved to be new.
func (w *workspace) prepare(ctx context.Context, spec cluster.Spec) (planned *plan, later []string, err error) {
	if err := w.fill(ctx, spec); err != nil {
		return nil, nil, err
	}
	w.progress.Note("Planning %s, with a state of its own in %s", w.module, w.statePath())
	if err := w.initialize(ctx); err != nil {
		return nil, nil, err
	}
	if err := w.seedState(ctx); err != nil {
		return nil, nil, err
	}
	if planned, err = w.planSafely(ctx, spec.Settings, nil); err != nil {
		return nil, nil, err
	}
	later, err = w.review(ctx, spec.Settings, planned)
	return planned, later, err
}

// seedState starts from an empty state rather than none. With none, the state that tofu 1.11 writes during an apply
// holds only the last resource. tofu writes it, since the module may have it encrypted.
func (w *workspace) seedState(ctx context.Context) error {
	empty := w.file("empty.json")
	if err := writeJSON(empty, map[string]any{"version": 4, "serial": 1, "lineage": w.entry.Name}); err != nil {
		return err
	}
	_, err := w.capture(ctx, "state push", empty)
	return err
}

// check judges the kubeconfig that an apply has given.
type check func(kubeconfig output) error

// build applies the module in two steps if any of it could act in a cluster, and checks the kubeconfig after each.
func (w *workspace) build(ctx context.Context, spec cluster.Spec, check check) (values map[string]output, planned *plan, err error) {
	// A plan holds the value of every input.
	defer os.Remove(w.planPath())
	settings := spec.Settings
	planned, later, err := w.prepare(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if len(later) > 0 {
		w.progress.Note("Until the cluster has proved to be new, these wait: %s", strings.Join(later, ", "))
		if planned, err = w.planSafely(ctx, settings, slices.Concat(planned.flux, later)); err != nil {
			return nil, nil, err
		}
		if _, err := w.apply(ctx, settings, planned, check); err != nil {
			return nil, nil, err
		}
		if planned, err = w.planSafely(ctx, settings, nil); err != nil {
			return nil, nil, err
		}
	}
	if values, err = w.apply(ctx, settings, planned, check); err != nil {
		return nil, nil, err
	}
	values, err = w.completeOutputs(ctx, settings, values)
	return values, planned, err
}

// apply carries out the last plan, and returns the outputs.
func (w *workspace) apply(ctx context.Context, settings config.Settings, planned *plan, check check) (map[string]output, error) {
	if err := w.entry.Remember(excludedFact, strings.Join(planned.excluded, "\n")); err != nil {
		return nil, err
	}
	if err := w.entry.Remember(moduleFact, w.module); err != nil {
		return nil, err
	}
	if err := w.entry.Remember(applyingFact, "true"); err != nil {
		return nil, err
	}
	finish, err := w.keepDuring(ctx)
	if err != nil {
		return nil, err
	}
	w.progress.Note("Applying it as %s: %s", w.entry.Name, planned.summary())
	applyErr := w.stream(ctx, "apply", w.planPath())
	applyErr = errors.Join(applyErr, w.entry.Remember(applyingFact, ""), finish())
	// A failed apply has outputs too, and its error may quote them.
	values, outputErr := w.outputs(context.WithoutCancel(ctx))
	if err := cmp.Or(applyErr, outputErr); err != nil {
		return nil, err
	}
	return values, check(values[kubeconfigOutput(settings)])
}
