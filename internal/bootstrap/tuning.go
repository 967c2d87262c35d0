package bootstrap

import "github.com/bringup-dev/bringup/internal/admission"

// The first release in which a new request ends a running health check. helm-controller has the same gate, but
// there a request that comes during an install fails the release.
const interruptibleSince = "2.8.0"

const interruptible = "--feature-gates=CancelHealthCheckOnNewRevision=true"

// InterruptsHealthChecks reports whether a reconcile request makes a Kustomization look at its objects again.
func (p *Plan) InterruptsHealthChecks() bool { return p.atLeast(interruptibleSince) }

// Tuning sizes Flux for a repository.
func (p *Plan) Tuning(units int) admission.Tuning {
	// bringup wakes dependents itself. Polling is for what it cannot foresee, and costs more with each unit.
	poll, helmPoll := "3s", "2s"
	if units > 100 {
		poll, helmPoll = "30s", "5s"
	}
	// A unit that waits for health holds a worker, so too few would queue the others, or deadlock parents and children.
	const workers = "--concurrent=200"
	// Each new object waits out this delay once, after it has got its finalizer. helm-controller keeps its own, which also
	// spaces the retries that a release allows.
	const promptly = "--min-retry-delay=50ms"
	flags := map[string][]string{
		"source-controller":    {"--concurrent=10", promptly},
		"kustomize-controller": {workers, promptly, "--requeue-dependency=" + poll},
		"helm-controller":      {workers, "--requeue-dependency=" + helmPoll},
		"flux-operator":        {"--concurrent=50", promptly, "--requeue-dependency=1s"},
	}
	if p.InterruptsHealthChecks() {
		flags["kustomize-controller"] = append(flags["kustomize-controller"], interruptible)
	}
	return admission.Tuning{Flags: flags, DirectArtifacts: !p.ownCNI}
}
