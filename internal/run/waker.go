package run

import (
	"context"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

const resetAnnotation = "reconcile.fluxcd.io/resetAt"

// waker asks Flux to reconcile when there is reason to, as `flux reconcile` would. Flux still checks every
// dependency and health condition itself, so a request can only save time.
type waker struct {
	client *kube.Client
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

func (w *waker) wake(ctx context.Context, nudges []diagnose.Nudge, now time.Time) {
	var group errgroup.Group
	group.SetLimit(8)
	for _, nudge := range nudges {
		switch {
		case nudge.Why == diagnose.WakeHealth && !w.interrupts || !w.due(nudge, now):
		case nudge.Why == diagnose.WakeHelm:
			w.restartHelm(ctx)
		default:
			group.Go(func() error {
				request(ctx, w.client, nudge.Object, nudge.Reset)
				return nil
			})
		}
	}
	_ = group.Wait() // The requests report nothing.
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
	state.asked, state.delay = now, min(2*state.delay, nudge.Limit)
	return true
}

// request drops its error: without it, Flux gets to the object at its own interval.
func request(ctx context.Context, client *kube.Client, id object.ID, reset bool) {
	token := time.Now().Format(time.RFC3339Nano)
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	if reset {
		annotations[resetAnnotation] = token
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_ = client.Merge(ctx, id, map[string]any{"metadata": map[string]any{"annotations": annotations}})
}
