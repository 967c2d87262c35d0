package run

import (
	"github.com/bringup-dev/bringup/internal/bootstrap"
	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/diagnose"
)

// checkFlux says, before anything is built or made, if the provider cannot run the Flux that a revision pins.
func (s *Session) checkFlux(in *Input, note func(format string, args ...any)) error {
	if _, limited := s.provider.(cluster.OneFlux); !limited {
		return nil
	}
	text, err := bootstrap.OnlyNewest(in.Repository, in.Settings.Provider)
	if text != "" {
		note("%s", text)
	}
	return err
}

// excuseOtherFlux takes the blame off the repository for what the Flux that it pins may accept.
func (s *Session) excuseOtherFlux(causes []diagnose.Cause) {
	for i := range causes {
		if why := s.plan.Excuse(causes[i].Message); why != "" {
			causes[i].Outside, causes[i].Fix = true, why
		}
	}
}
