//go:build e2e

package e2e

import (
	"testing"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

const fluxKustomization = "Kustomization/flux-system/"

func failure(t *testing.T, env string) *fixturetest.Run {
	t.Helper()
	return fixturetest.Bringup(t, "test", fixturetest.Path(t, "fixtures/failures"), "--env", env, "--timeout", "10m", "--skip-check")
}

func TestAWebhookThatIsNotAwaitedAndWorkloadsThatCannotRun(t *testing.T) {
	failure(t, "containers-broken").WantCode(1).WantErrors([]fixturetest.Culprit{
		{Rule: order.OrderNotAwaited, Object: fluxKustomization + "issuers", Says: []string{"webhook.cert-manager.io", "Remove install.disableWait"}},
		{Rule: diagnose.ImageNotFound, Object: fluxKustomization + "no-image", Says: []string{"busybox:0.0.0", "no-image/deployment.yaml:16"}},
		{Rule: diagnose.CrashLoop, Object: fluxKustomization + "crashing", Says: []string{"exit code 3", "cannot read the licence file"}},
		{Rule: diagnose.NoAddress, Object: fluxKustomization + "load-balancer", Says: []string{"Service/default/gateway-proxy"}},
	}...)
}

func TestAControllerThatNeedsCRDsWhichWaitForIt(t *testing.T) {
	long(t)
	failure(t, "13-broken").WantCode(1).WantErrors(fixturetest.Culprit{
		Rule: diagnose.CrashLoop, Object: "HelmRelease/cert-manager/cert-manager", Says: []string{"Gateway API CRDs", fluxKustomization + "gateway"},
	})
}

// One unit here is slower than Flux's own timeout, and another's pod cannot start until that one has ended.
func TestTheirSoundTwinsAndASlowStartPass(t *testing.T) {
	run := failure(t, "containers-sound").WantCode(0)
	if slow := run.Unit(fluxKustomization + "slow"); slow.FailedAttempts == 0 {
		t.Errorf("the slow unit never outlasted its timeout, so nothing was shown: %+v", slow)
	}
}
