// Package tofu makes clusters with the user's own OpenTofu module, in a state that is private to the run.
package tofu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/cluster/teardown"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
)

// What the ledger holds about a cluster. All else is in the entry's folder.
const (
	// moduleFact is the module's folder in the repository. It is set just before the apply.
	moduleFact = "module"
	// newFact is set once the cluster has proved to be the run's own, so that it may be emptied.
	newFact = "new"
	// excludedFact has a line for each address that the apply left out.
	excludedFact = "excluded"
	// applyingFact is set while an apply may be making something that the state does not hold yet.
	applyingFact = "applying"
	// bucketFact says where a copy of the state is kept.
	bucketFact = "bucket"
)

// margin is what a cluster's lifetime needs beyond its run, for the apply and the destroy.
const margin = 90 * time.Minute

// Provider makes clusters with OpenTofu.
type Provider struct {
	// Tests shorten the waits with this.
	patience time.Duration
}

// Preflight checks the settings, that tofu is installed, and that a sweep could find the state.
func (Provider) Preflight(ctx context.Context, spec cluster.Spec) (cluster.Capabilities, error) {
	capabilities := cluster.Capabilities{Workloads: true, Billed: true, LoadBalancers: *cmp.Or(spec.Settings.Tofu.LoadBalancers, new(true))}
	if err := checkSettings(spec.Dir, spec.Settings); err != nil {
		return capabilities, err
	}
	if _, err := exec.LookPath(program); err != nil {
		return capabilities, fmt.Errorf("the tofu provider needs OpenTofu 1.9 or later (https://opentofu.org/docs/intro/install/): %w", err)
	}
	if err := checkStatePlace(spec.Settings.Cloud.TofuState); err != nil {
		return capabilities, err
	}
	b, err := openBucket(ctx, spec.Settings.Cloud.TofuState)
	if b != nil {
		_, err = b.folders(ctx, ledger.NamePrefix)
	}
	return capabilities, err
}

func checkSettings(dir string, settings config.Settings) error {
	module := settings.Tofu.Module
	if module == "" {
		return config.Usagef("the tofu provider needs a module: set tofu.module in %s to its folder", config.FileName)
	}
	var faults []error
	if entries, _ := os.ReadDir(filepath.Join(dir, module)); !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isSource(e.Name()) }) {
		faults = append(faults, settings.Faultf("tofu.module", "%s is not a folder with .tf or .tofu files", module))
	}
	for i, name := range settings.Tofu.VarFiles {
		if _, err := readInside(dir, name); err != nil {
			faults = append(faults, settings.Faultf(fmt.Sprint("tofu.varFiles.", i), "there is no file %s inside the repository; give its path from the root", name))
		}
	}
	return errors.Join(faults...)
}

func isSource(name string) bool {
	return slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(strings.TrimSuffix(name, ".json")))
}

// Create plans and applies a copy of the module, and reads the cluster from its outputs.
func (p Provider) Create(ctx context.Context, entry *ledger.Entry, spec cluster.Spec) (made *cluster.Cluster, err error) {
	w := newWorkspace(entry, spec.Settings.Tofu.Module, spec.Progress)
	if w.bucket, err = openBucket(ctx, spec.Settings.Cloud.TofuState); err != nil {
		return nil, err
	}
	w.entry.ExpiresAt = w.entry.ExpiresAt.Add(margin)
	if err := w.entry.Remember(bucketFact, spec.Settings.Cloud.TofuState); err != nil {
		return nil, err
	}
	values, planned, err := w.build(ctx, spec, func(kubeconfig output) error { return p.adopt(ctx, w, spec.Settings, kubeconfig) })
	if err != nil {
		return nil, err
	}
	if made, err = w.open(ctx, spec.Settings, values); err != nil {
		return nil, err
	}
	made.StandIns = []report.StandIn{{
		What: "the module " + w.module + " had an empty state of its own", Why: "its real backend holds the real cluster",
	}}
	for _, address := range spec.Settings.Tofu.Exclude {
		made.StandIns = append(made.StandIns, report.StandIn{What: address + " was not applied", Why: "tofu.exclude names it"})
	}
	for _, address := range planned.flux {
		made.StandIns = append(made.StandIns, report.StandIn{
			What: address + " was not applied", Why: "it would point Flux at the real repository; bringup installs Flux itself",
		})
	}
	return made, nil
}

// Delete empties the cluster and destroys the module. The state stays in the entry for as long as this fails.
func (p Provider) Delete(ctx context.Context, entry *ledger.Entry) error {
	if entry.Facts[moduleFact] == "" {
		return nil
	}
	w := newWorkspace(entry, entry.Facts[moduleFact], cluster.ProgressOf(ctx))
	var bucketErr error
	w.bucket, bucketErr = openBucket(ctx, entry.Facts[bucketFact])
	// An entry that Find made has no folder.
	if entry.Dir == "" && bucketErr == nil {
		return p.deleteFromBucket(ctx, w)
	} else if entry.Dir == "" {
		return bucketErr
	}
	return errors.Join(p.delete(ctx, w), bucketErr)
}

func (p Provider) deleteFromBucket(ctx context.Context, w *workspace) error {
	dir, remove, err := scratch.New()
	if err != nil {
		return err
	}
	defer remove()
	w.entry = &ledger.Entry{Record: w.entry.Record, Dir: dir}
	if err := w.restore(ctx); err != nil {
		return err
	}
	err = p.delete(ctx, w)
	if w.entry.Facts[applyingFact] != "" {
		err = errors.Join(err, fmt.Errorf("its run was killed during the apply, so what tofu was making then is in no state: "+
			"look in your cloud for what has the name or the tag %s", w.entry.Name))
	}
	return err
}

func (p Provider) delete(ctx context.Context, w *workspace) error {
	entry := w.entry
	_, _ = w.outputs(ctx) // Only to learn what to keep out of the messages.
	emptyErr := p.empty(ctx, w)
	var before []string
	if emptyErr != nil {
		before, _ = w.resources(ctx) // With none, nothing counts as removed.
	} else if err := entry.Remember(newFact, ""); err != nil {
		return err
	}
	left, destroyErr := w.destroy(ctx)
	// Once a destroy has removed something, a cluster that does not answer is no fault. Until then, a sweep empties it.
	if emptyErr != nil && (destroyErr == nil || len(left) > 0 && len(left) < len(before)) {
		emptyErr = errors.Join(emptyErr, entry.Remember(newFact, ""))
	}
	settle := w.forget
	if destroyErr != nil {
		settle = w.keep
	}
	return errors.Join(emptyErr, destroyErr, settle(ctx))
}

// empty removes what the cluster's controllers made, since the state knows nothing of that.
func (p Provider) empty(ctx context.Context, w *workspace) error {
	if w.entry.Facts[newFact] == "" {
		return nil
	}
	connection, err := w.connection()
	if err == nil {
		_, err = teardown.Run(ctx, connection, cmp.Or(p.patience, teardown.Patience))
	}
	if err != nil {
		return fmt.Errorf("the module's state does not hold what the cluster's controllers made; remove that in your cloud: %w", err)
	}
	return nil
}
