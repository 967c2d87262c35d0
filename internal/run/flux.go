package run

import (
	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
)

// checkFlux says, before anything is built or made, if the provider cannot run the Flux that a revision pins.
func (c *Cluster) checkFlux(in *Input, note func(format string, args ...any)) error {
	if _, limited := c.provider.(cluster.OneFlux); !limited {
		return nil
	}
	text, err := bootstrap.OnlyNewest(in.Repository, in.Settings.Provider)
	if text != "" {
		note("%s", text)
	}
	return err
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
