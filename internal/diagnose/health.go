package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// The rules that this file finds.
var (
	NotHealthy = rule.Define("not-healthy", "An object that a unit waits for does not become healthy.")
	NoAddress  = rule.Define("no-address", "Something waits for a LoadBalancer address that nothing assigns.")
)

// WakeHealth is the Why of a nudge that ends a health check whose objects are all healthy, ahead of Flux's next poll.
const WakeHealth = "health"

// WakeHelm is the Why of a nudge for a release that only a restart of helm-controller would free from its wait.
const WakeHelm = "helm"

// WakeAdmitted is the Why of a nudge for a unit that one of bringup's own policies has refused.
const WakeAdmitted = "admitted"

// superseded is true for a release that was changed while Helm waits for its earlier version.
func (a *assessor) superseded(unit *timeline.Unit) bool {
	ready := timeline.Condition(unit.Object, meta.ReadyCondition)
	if !unit.ID.Is(object.HelmRelease) || !flux.HelmRunning.In(ready.Message) {
		return false
	}
	source, _ := unit.Spec().Artifact()
	newChart := source.Is(object.HelmChart) && a.Sources[source] != nil && !timeline.Attempted(unit.Object, a.Sources[source])
	return newChart || ready.ObservedGeneration < unit.Object.GetGeneration()
}

// health looks at a unit that is applying, or waiting for what it applied.
func (a *assessor) health(unit *timeline.Unit) {
	applying := unit.ID.Is(object.Kustomization) && unit.Phase != timeline.CheckingHealth && !unit.Failure.TimedOut()
	if !applying && !a.allHealthy(unit) {
		return
	}
	switch unit.Phase {
	case timeline.CheckingHealth:
		// Where nothing takes time, Flux's first look passes, and a request would only have it apply everything again.
		if slices.ContainsFunc(a.awaited(unit), func(id object.ID) bool { return isWorkload(id) || isSource(id) || id.IsUnit() || a.polls(unit, id) }) {
			a.nudge(Nudge{Object: unit.ID, Why: WakeHealth, Since: unit.Since, Delay: 250 * time.Millisecond, Limit: 16 * time.Second})
		}
	case timeline.Applying:
		// The operator does not say when it has begun to wait, nor for what else, and each request restarts its timeout.
		if unit.ID.Is(object.ResourceSet) && slices.ContainsFunc(a.awaited(unit), object.ID.IsUnit) {
			a.nudge(Nudge{Object: unit.ID, Why: WakeHealth, Since: a.Now, Once: true})
		}
	case timeline.Failed:
		// Flux gave up on something that looks healthy here: it has either caught up, or Flux knows better.
		a.failedUnit(unit)
		return
	}
	a.reviveAbandoned(unit)
	// Helm and the operator may be waiting for a custom resource, which shows nowhere.
	hidden := !unit.ID.Is(object.Kustomization) && a.Now.Sub(unit.Since) > time.Minute
	a.Working[unit.ID] = Work{What: cmp.Or(unit.Message, "it is being applied"), Object: unit.ID, Opaque: hidden}
}

// allHealthy accounts for each awaited object that is not healthy.
func (a *assessor) allHealthy(unit *timeline.Unit) bool {
	all := true
	for _, id := range a.awaited(unit) {
		all = a.object(unit, id) && all
	}
	return all
}

func (a *assessor) object(unit *timeline.Unit, id object.ID) (healthy bool) {
	health, read := a.Health[Awaited{unit.ID, id}]
	switch {
	case id.IsUnit():
		return a.awaitedUnit(unit, id)
	case isSource(id) && a.Sources[id] != nil:
		return a.source(unit, id)
	case isWorkload(id) && a.Objects[id] != nil && (!read || health.Healthy || !kubernetesHealthy(a.Objects[id])):
		return a.workload(unit, a.Objects[id])
	case !a.polls(unit, id):
		return true
	case !read:
		a.work(unit, "it waits for "+id.String(), id)
	case !health.Healthy:
		a.unhealthy(unit, id, health)
	}
	return health.Healthy
}

func (a *assessor) awaitedUnit(unit *timeline.Unit, id object.ID) bool {
	other := a.Units[id]
	switch {
	case a.awaitsStandIn(other):
		a.waits[unit.ID] = append(a.waits[unit.ID], id)
	case a.Ready(other) || a.Repository.IsIdle(id) || a.isRemote(other):
		return true
	case other == nil && a.waits[id] == nil:
		a.unhealthy(unit, id, Health{Message: notFound})
	case other != nil && other.Phase == timeline.Suspended:
		if other.ReadyAt.Seen() {
			return true
		}
		a.suspended(unit, id, field("spec", "wait"))
	default:
		a.waits[unit.ID] = append(a.waits[unit.ID], id)
	}
	return false
}

const notFound = "it does not exist"

// unhealthy judges an object whose controller is unknown. Its Ready=False may be a step on the way, so it
// counts as work until the unit's own timeout has passed, unless it is clear that it never will be healthy.
func (a *assessor) unhealthy(unit *timeline.Unit, id object.ID, health Health) {
	cause := a.cause(NotHealthy, unit.ID, []object.ID{id}, atAwaited(id, health))
	cause.Message = fmt.Sprintf("it waits for %s: %s", id, health.Message)
	cause.Fix = "Give " + id.String() + " what its status asks for, in its spec or in a unit that this one depends on. " +
		"If a test cluster cannot have that, give it a stand-in in bringup.yaml."
	if a.Objects[id] != nil {
		if traced, found := a.traced(unit, id); found {
			a.blame(unit.ID, traced)
			return
		}
	}
	switch {
	case a.lacksAddress(id, health):
		cause.Rule, cause.Patience = NoAddress, 10*time.Second
		cause.Message = fmt.Sprintf("it waits for %s, which has no load balancer address, and nothing in this cluster assigns one", id)
		cause.Fix = "Let bringup assign one: remove standIns.loadBalancer.address: none from bringup.yaml. Or install a load balancer, such as MetalLB, first."
	case health.Failed || flux.AboutNetwork.In(health.Message) && len(a.refusedIn(health.Message)) > 0:
		cause.Patience = 10 * time.Second
	case !a.Containers:
		// No controller is left that could change it.
		cause.Patience = 2 * watchLag
	case health.Message == notFound && id.Is(object.CRD, object.Namespace):
		cause.Patience = 10 * time.Second
	case unit.Phase == timeline.AwaitingDependency:
		// Flux has no timeout for a dependency, so this is its usual one for health.
		cause.Patience = 5 * time.Minute
	case unit.Failure.TimedOut():
		cause.Patience = time.Minute
	default:
		if _, busy := a.Working[unit.ID]; !busy {
			a.Working[unit.ID] = Work{What: cause.Message, Object: id, Opaque: true}
		}
		return
	}
	if health.Message == notFound {
		cause.Fix = "Add " + id.String() + " to this unit, or correct the kind, name or namespace under which the unit waits for it."
	}
	a.blame(unit.ID, cause)
}

// atAwaited points at the field that an object's status speaks of, or at where a unit waits for one that has no manifest.
func atAwaited(id object.ID, health Health) locator {
	return func(o *repo.Object) (string, int) {
		switch {
		case o.ID.Kind != id.Kind:
			return mention(id.Name)(o)
		case id.Is(object.Service):
			return o.Place("spec", "type")
		case flux.FieldMentioned.In(health.Message):
			return o.Place(object.ParsePath(flux.FieldMentioned.Part(health.Message), o.Object)...)
		}
		return mention(quoted(health.Message))(o)
	}
}

func (a *assessor) lacksAddress(id object.ID, health Health) bool {
	if !a.NoAddresses {
		return false
	}
	if u := a.Objects[id]; u != nil && id.Is(object.Service) {
		return object.String(u.Object, "spec", "type") == "LoadBalancer" && object.Maps(u.Object, "status", "loadBalancer", "ingress") == nil
	}
	return flux.NoAddress.In(health.Message)
}
