package diagnose

import (
	"slices"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/object"
)

func TestAKustomizationThatIsLeftInProgressIsAskedAgain(t *testing.T) {
	const applying, checking = `status: "Unknown"`, `status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`
	const missing = "inventory: {entries: [{id: ns_gone_kustomize.toolkit.fluxcd.io_Kustomization, v: v1}]}"
	for name, c := range map[string]struct {
		ready, status    string
		now, lastSuccess time.Duration
		want             bool
	}{
		"while it applies":                 {applying, "", time.Minute, 0, true},
		"in a health check that must pass": {checking, "", time.Minute, 0, true},
		"in one that cannot":               {checking, missing, time.Minute, 0, false},
		"not at once":                      {applying, "", 30 * time.Second, -time.Hour, false},
		"not while others succeed":         {applying, "", time.Minute, 50 * time.Second, false},
	} {
		other := kustomization(t, "other", "", `status: "True"`, "")
		v := view(kustomization(t, "app", "wait: true", c.ready, c.status), other)
		v.Now = noon.Add(c.now)
		v.Units[object.Of(other)].Since = noon.Add(c.lastSuccess)
		if got := slices.ContainsFunc(Assess(v).Nudges, func(n Nudge) bool { return n.Object.Name == "app" }); got != c.want {
			t.Errorf("%s: asked is %t", name, got)
		}
	}
}

func TestARetryThatIsLeftInProgressIsAskedAgain(t *testing.T) {
	v := view(kustomization(t, "app", "", `status: "False", message: "connection refused"`, ""), kustomization(t, "app", "", `status: "Unknown"`, ""))
	v.Now = noon.Add(time.Minute)
	if nudges := Assess(v).Nudges; len(nudges) != 1 || nudges[0].Why != WakeApplying {
		t.Errorf("the nudges are %+v", nudges)
	}
}
