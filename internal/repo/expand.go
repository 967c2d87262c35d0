package repo

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/report"
)

// The limits on units, which also end a Kustomization that keeps making new ones.
const (
	MaxUnits     = 20_000
	MaxUnitDepth = 32
)

// readiness says how much of a unit's input has been read so far. Less is better.
type readiness int

const (
	complete readiness = iota
	// chartComplete comes later only so that many charts are fetched at once.
	chartComplete
	// onStandIns: a unit that is yet to be read may still bring the real data.
	onStandIns
	lacksOptional
	lacksValues
	chartLacksValues
	lacksSource
)

// outcome is what reading one unit gives.
type outcome struct {
	objects    []*Object
	known      bool
	read       []string
	findings   []finding.Finding
	notChecked []report.NotChecked
	standIns   []report.StandIn
	consumed   []object.ID
	encrypted  map[object.ID]string
	err        error
}

func (o *outcome) skip(u *Unit, format string, args ...any) {
	o.known = false
	o.note(u.ID.String(), fmt.Sprintf(format, args...))
}

func (o *outcome) note(what, why string) {
	o.notChecked = append(o.notChecked, report.NotChecked{What: what, Why: why})
}

// expand reads units in waves, those with the most complete input first, until none is left.
func (r *reader) expand() {
	for len(r.pending) > 0 && r.ctx.Err() == nil && r.err == nil {
		r.fetchSources()
		byReadiness, best := map[*Unit]readiness{}, lacksSource
		for _, u := range r.pending {
			byReadiness[u] = r.readiness(u)
			best = min(best, byReadiness[u])
		}
		wave := slices.DeleteFunc(slices.Clone(r.pending), func(u *Unit) bool { return byReadiness[u] != best })
		r.pending = slices.DeleteFunc(r.pending, func(u *Unit) bool { return byReadiness[u] == best })
		r.readWave(wave)
	}
}

func (r *reader) readWave(wave []*Unit) {
	outcomes := make([]outcome, len(wave))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	// A release mostly waits: for its download, and then for its turn to render.
	if wave[0].ID.Is(object.HelmRelease) {
		workers.SetLimit(max(maxFetches, runtime.GOMAXPROCS(0)))
	}
	for i, u := range wave {
		workers.Go(func() error {
			if r.ctx.Err() == nil {
				outcomes[i] = r.budget.within(u, r.read)
			}
			return outcomes[i].err
		})
	}
	r.err = cmp.Or(workers.Wait(), r.err)
	for i, u := range wave {
		r.record(u, outcomes[i])
	}
}

func (r *reader) readiness(u *Unit) readiness {
	if u.ID.Is(object.ResourceSet) {
		// A selector may match a provider that is yet to be read.
		if len(u.Spec().Inputs()) > 0 {
			return r.providersReadiness(u)
		}
		return complete
	}
	if u.ID.Is(object.HelmRelease) {
		return r.releaseReadiness(u)
	}
	if u.content = r.content(u.Source); u.content == nil {
		return lacksSource
	}
	return r.variablesReadiness(u)
}

// read runs beside other reads, so it changes nothing but its unit.
func (r *reader) read(u *Unit) outcome {
	var out outcome
	switch {
	case u.Suspended:
		out.skip(u, "it is suspended, so Flux applies nothing of it")
	case u.ID.Is(object.ResourceSet):
		return r.readResourceSet(u)
	case u.Spec().Remote():
		out.skip(u, "it applies to another cluster")
	case u.ID.Is(object.HelmRelease):
		return r.readRelease(u)
	case u.content == nil:
		r.withoutSource(u, u.Source, &out)
	default:
		return r.readKustomization(u)
	}
	return out
}

func (r *reader) record(u *Unit, out outcome) {
	r.forget(u)
	u.Objects, u.Known = out.objects, out.known
	if u.rendering != nil {
		u.rendering.out = out // It may be read again.
	} else {
		r.tell(out)
	}
	for _, name := range out.read {
		r.noteInputs(u.content.written(), u.content.written().At(name))
	}
	for _, id := range out.consumed {
		r.consumed[id] = true
	}
	for _, o := range u.Objects {
		// Of two owners, a manifest is the one to show.
		if r.owners[o.ID] == nil || o.Rendered == nil && r.objects[o.ID].Rendered != nil {
			r.owners[o.ID] = u
			r.index(o)
		}
		if o.ID.IsUnit() && r.units[o.ID] == nil {
			r.addUnit(o, u)
		}
	}
}

func (r *reader) tell(out outcome) {
	r.Findings = append(r.Findings, out.findings...)
	r.NotChecked = append(r.NotChecked, out.notChecked...)
	r.StandIns = append(r.StandIns, out.standIns...)
}

func definedKind(crd *Object) schema.GroupKind {
	return schema.GroupKind{Group: object.String(crd.Object, "spec", "group"), Kind: object.String(crd.Object, "spec", "names", "kind")}
}

func (r *reader) index(o *Object) {
	r.objects[o.ID] = o
	if o.ID.Is(object.CRD) {
		r.definitions[definedKind(o)] = o
	}
	for _, made := range reference.Makes(o.Unstructured) {
		r.makers[made.ID] = o
	}
}

func (r *reader) addUnit(o *Object, parent *Unit) *Unit {
	u := &Unit{Object: o, Parent: parent, Suspended: o.Spec().Suspended(), Source: o.Spec().Source().ID}
	for _, dependency := range o.Spec().DependsOn() {
		u.DependsOn = append(u.DependsOn, dependency.ID)
	}
	depth := 0
	for above := parent; above != nil; above = above.Parent {
		depth++
	}
	if depth > MaxUnitDepth || len(r.Units) >= MaxUnits {
		parent.Known = false
		r.Findings = append(r.Findings, o.Finding(BuildError,
			fmt.Sprintf("the units go beyond the limit of %d, or of %d levels", MaxUnits, MaxUnitDepth),
			"Look for a Kustomization that applies renamed copies of itself."))
		return nil
	}
	if parent != nil {
		u.Component, u.Layer = parent.Component, parent.Layer
	}
	r.Units, r.units[u.ID] = append(r.Units, u), u
	if o.Spec().Remote() {
		r.remote = append(r.remote, u.ID)
		r.standIn(u.ID.String()+" is suspended", "it has spec.kubeConfig, and a test must not reach another cluster")
	}
	if !u.ID.Is(object.FluxInstance) {
		r.pending = append(r.pending, u)
	}
	return u
}
