package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/report"
)

// skipped is why a scenario cannot be judged on this cluster.
type skipped string

func (s skipped) Error() string { return string(s) }

// noVerdict is a failure of the run or the cluster, which says nothing about the repository.
type noVerdict struct{ error }

// obstacle says why the trial must not start, if it must not.
func (t *trial) obstacle(ctx context.Context) error {
	p := t.plan
	if envs := p.tagged(envTag); len(envs) > 0 && !slices.Contains(envs, t.Env) {
		return skipped("it is only for " + strings.Join(envs, " and "))
	}
	if t.LeftOut != nil {
		if why := t.LeftOut(p.words()); why != "" {
			return skipped(why)
		}
	}
	// What the cluster lacks as a whole is the better reason, so that tag comes first.
	for _, tag := range append([]string{Workloads}, p.tags...) {
		if reason, ok := t.skipReason(tag); ok && slices.Contains(p.tags, tag) {
			return skipped(reason)
		}
	}
	switch {
	case p.gives(upgrade) && t.Upgrade == nil:
		return skipped("it spans an upgrade, which only 'bringup gate' makes")
	case ctx.Err() != nil:
		return stopped(ctx)
	case t.upgradeErr != nil:
		return noVerdict{fmt.Errorf("the upgrade could not be made: %w", t.upgradeErr)}
	case p.needsCluster() && t.harmedBy != "":
		return skipped(fmt.Sprintf("the cluster did not recover from %q", t.harmedBy))
	case p.needsCluster():
		return t.unsettled()
	}
	return nil
}

func stopped(ctx context.Context) error {
	return noVerdict{fmt.Errorf("the run was stopped: %w", context.Cause(ctx))}
}

func (r *run) skipReason(tag string) (string, bool) {
	for key, reason := range r.Skip {
		if strings.TrimPrefix(key, "@") == strings.TrimPrefix(tag, "@") {
			return tag + ": " + reason, true
		}
	}
	return "", false
}

// unsettled skips what would only wait for a unit that has already failed.
func (r *run) unsettled() error {
	if names := notReady(r.current); len(names) > 0 {
		return skipped("it needs a cluster that came up; not Ready: " + report.Some(names, 2))
	}
	return nil
}
