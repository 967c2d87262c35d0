package diagnose

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
)

func TestARestartOfTheAPIServerExcusesOnlyWhatItCouldCause(t *testing.T) {
	for _, c := range []struct {
		rule           string
		final, excused bool
	}{{repo.ReleaseFailed, true, true}, {JobFailed, true, true}, {CrashLoop, false, true}, {ImageNotFound, true, false}, {repo.ChartNotFound, true, false}} {
		causes := []Cause{{Finding: finding.Finding{Rule: c.rule}, Final: c.final}}
		if ExcuseInterrupted(causes); causes[0].Outside != c.excused {
			t.Errorf("%s: excused is %t", c.rule, causes[0].Outside)
		}
	}
}
