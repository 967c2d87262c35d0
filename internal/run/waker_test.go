package run

import (
	"slices"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/diagnose"
)

// Each request has Flux apply the unit once more when it is done.
func TestAnUntunedRunLetsASlowApplyEnd(t *testing.T) {
	const applyTakes = 100 * time.Second
	w := &waker{patient: true, reasons: map[reason]*backoff{}}
	attempts, began := 0, time.Unix(0, 0)
	for asked := true; asked && attempts < 10; attempts++ {
		nudge := diagnose.Nudge{Why: diagnose.WakeApplying, Since: began, Delay: diagnose.FluxPolls, Limit: time.Hour}
		asked = false
		for now := began.Add(diagnose.FluxPolls); now.Sub(began) < applyTakes; now = now.Add(time.Second) {
			asked = slices.ContainsFunc(w.slowed([]diagnose.Nudge{nudge}, now), func(n diagnose.Nudge) bool { return w.due(n, now) }) || asked
		}
		began = began.Add(applyTakes)
		w.slowed(nil, began)
	}
	if attempts != 3 {
		t.Errorf("it was applied %d times", attempts)
	}
}
