package run

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

const resetAnnotation = "reconcile.fluxcd.io/resetAt"

// waker asks Flux to reconcile when there is reason to, as `flux reconcile` would. Flux still checks every
// dependency and health condition itself, so a request can only save time.
type waker struct {
	client *kube.Client
	// patient is set for an untuned run, in which it only stands in for an interval that no run could wait out.
	patient bool
	// asked is set once it has sent a request.
	asked bool
	// interrupts is set when a request ends a running health check.
	interrupts bool
	// revisiting is set for a later revision, most of whose objects were healthy before it.
	revisiting bool
	// helmNamespace is set while helm-controller may be restarted.
	helmNamespace string
	reasons       map[reason]*backoff
}

type reason struct {
	object object.ID
	why    string
}

type backoff struct {
	// noticed is when the reason first held, and asked when the last request was sent.
	noticed, asked time.Time
	delay          time.Duration
}

func (r *Rollout) newWaker() *waker {
	tuned := r.tuning()
	w := &waker{
		client: r.Client, patient: !tuned.Has(tuning.EarlyRequests), interrupts: tuned.Has(tuning.Interrupts), revisiting: r.upgrading(),
		reasons: map[reason]*backoff{},
	}
	if tuned.Has(tuning.HelmRestart) && r.lastRest() == down {
		w.helmNamespace = r.Input.Repository.Bootstrap.Namespace
	}
	return w
}

// newWatchdog returns a watchdog that waits for this waker's requests.
func (w *waker) newWatchdog() diagnose.Watchdog {
	if w.patient {
		return diagnose.Watchdog{Slack: diagnose.FluxPolls + 5*time.Second}
	}
	return diagnose.Watchdog{}
}

// standIns reports the requests of an untuned run. Those of a tuned run are in the table of tunings.
func (w *waker) standIns() []report.StandIn {
	if !w.patient || !w.asked {
		return nil
	}
	return []report.StandIn{{
		What: "bringup asked Flux to reconcile what had not moved for " + diagnose.FluxPolls.String(),
		Why:  "Flux would have come back to it at its interval, which a run cannot wait for",
	}}
}

func (w *waker) wake(ctx context.Context, nudges []diagnose.Nudge, now time.Time) {
	if w.patient {
		nudges = w.slowed(nudges, now)
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, nudge := range nudges {
		switch {
		case nudge.Why == diagnose.WakeHealth && !w.interrupts || !w.due(nudge, now):
		case nudge.Why == diagnose.WakeHelm:
			w.restartHelm(ctx)
		default:
			w.asked = true
			group.Go(func() error {
				return request(ctx, w.client, nudge.Object, nudge.Reset)
			})
		}
	}
	_ = group.Wait() // After a request that failed, Flux gets to the object at its own interval.
}

// slowed has each nudge wait for as long as its reason has held without a break.
func (w *waker) slowed(nudges []diagnose.Nudge, now time.Time) []diagnose.Nudge {
	holding := map[reason]bool{}
	nudges = slices.Clone(nudges)
	for i, nudge := range nudges {
		holding[reason{nudge.Object, nudge.Why}] = true
		// A delay that bringup has caused is its own to undo. A unit that is applying has waited already.
		if nudge.Why != diagnose.WakeAdmitted && nudge.Why != diagnose.WakeApplying {
			nudges[i].Since = now
			nudges[i].Delay = diagnose.FluxPolls
			nudges[i].Limit = diagnose.FluxPolls
		}
	}
	maps.DeleteFunc(w.reasons, func(key reason, _ *backoff) bool { return !holding[key] && key.why != diagnose.WakeApplying })
	return nudges
}

// restartHelm spares a fix the wait for the timeout of the release that it fixes. It does so once at most.
func (w *waker) restartHelm(ctx context.Context) {
	if w.helmNamespace != "" {
		// If this fails, the timeout frees the release.
		_ = w.client.CoreV1().Pods(w.helmNamespace).DeleteCollection(ctx,
			metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}, metav1.ListOptions{LabelSelector: "app=helm-controller"})
		w.helmNamespace = ""
	}
}

func (w *waker) due(nudge diagnose.Nudge, now time.Time) bool {
	key := reason{nudge.Object, nudge.Why}
	state := w.reasons[key]
	if state == nil {
		state = &backoff{noticed: now, delay: nudge.Delay}
		if w.revisiting && nudge.Why == diagnose.WakeHealth {
			// Flux's first look will most likely pass, and a request would end it and apply everything again.
			state.delay = time.Second
		}
		w.reasons[key] = state
	}
	since := nudge.Since
	if since.Equal(now) {
		since = state.noticed
	}
	if now.Sub(since) < state.delay || now.Sub(state.asked) < state.delay || nudge.Once && !state.asked.IsZero() {
		return false
	}
	state.asked = now
	state.delay = min(2*state.delay, nudge.Limit)
	return true
}

// request asks Flux to reconcile an object now. Reset also clears a release's count of failures.
func request(ctx context.Context, client *kube.Client, id object.ID, reset bool) error {
	token := time.Now().Format(time.RFC3339Nano)
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	if reset {
		annotations[resetAnnotation] = token
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return client.Merge(ctx, id, map[string]any{"metadata": map[string]any{"annotations": annotations}})
}
