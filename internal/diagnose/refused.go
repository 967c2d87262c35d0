package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

func sealFix(destinations []string) string {
	return "The test cluster is sealed, and refused it " + report.Some(destinations, 5) +
		". Give it a stand-in in bringup.yaml, or, if it is safe to reach, open that with --allow-egress."
}

// refusedIn lists the refused destinations that a text names.
func (v *View) refusedIn(text string) []string {
	var named []string
	for _, destinations := range v.Refused {
		for _, destination := range destinations {
			// A single word, or the middle of a longer name, would match by chance.
			start, shortened := strings.CutSuffix(destination, "…")
			if !strings.ContainsAny(start, ".:") || !strings.Contains(text, start) {
				continue
			}
			pattern := `(?:^|[^\w.-])` + regexp.QuoteMeta(start)
			if !shortened {
				pattern += `\.?(?:$|[^\w.-])`
			}
			if regexp.MustCompile(pattern).MatchString(text) {
				named = append(named, destination)
			}
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// namedRefusals excuses each object or error that says itself what it could not reach.
func (a *assessor) namedRefusals() {
	for i := range a.Causes {
		cause := &a.Causes[i]
		reports := slices.Contains([]string{NotHealthy, WebhookUnavailable, Denied, repo.ReleaseFailed, ApplyFailed}, cause.Rule)
		if named := a.refusedIn(cause.Message); reports && len(named) > 0 && flux.AboutNetwork.In(cause.Message) {
			cause.excuse(sealFix(named))
		}
	}
}

// refusedBehind lists the pods behind a cause that have been refused something.
func (v *View) refusedBehind(cause *Cause) []object.ID {
	var pods []object.ID
	for _, id := range slices.SortedFunc(maps.Keys(v.Refused), object.Compare) {
		ran := slices.Contains([]string{CrashLoop, JobFailed, Timeout}, cause.Rule)
		// A failed Job may have lost its pod.
		ofJob := cause.Subject.Is(object.Job) && id.Namespace == cause.Subject.Namespace && strings.HasPrefix(id.Name, cause.Subject.Name+"-")
		if ran && (id == cause.Subject || ofJob) || v.heldUpRelease(cause, id) {
			pods = append(pods, id)
		}
	}
	return pods
}

// heldUpRelease is true for a pod that a release gave up waiting for. Its remediation may have removed the pod.
func (v *View) heldUpRelease(cause *Cause, id object.ID) bool {
	release := v.Units[cause.Subject]
	if cause.Rule != repo.ReleaseFailed || release == nil || !flux.HelmWaited.In(cause.Message) {
		return false
	}
	for owner, pod := range v.ReleasePods {
		if podID(pod) == id {
			return owner == release.ID && !podReady(pod)
		}
	}
	return v.pod(id) == nil && id.Namespace == release.Spec().TargetNamespace()
}

// excuseRefused excuses a pod that may have failed only because of the seal. One whose log shows
// no trouble with the network has only phoned home, and failed for another reason.
func (v *View) excuseRefused(cause *Cause, logOf func(pod object.ID) string) {
	for _, pod := range v.refusedBehind(cause) {
		if log := logOf(pod); log == "" || flux.AboutNetwork.In(log) || len(v.refusedIn(log)) > 0 {
			cause.excuse(sealFix(v.Refused[pod]))
			return
		}
	}
}
