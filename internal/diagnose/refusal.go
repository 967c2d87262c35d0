package diagnose

import (
	"time"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
)

// symptom is one of flux.Refusals, and what it means.
type symptom struct {
	message *flux.Message
	// patience is how long a running controller may need to cure it. Zero means that none can.
	patience time.Duration
	advise   func(refusal) advice
	rule     string
}

// advice is where to look, and what to change there.
type advice struct {
	at  locator
	fix string
}

// refusal is the error of a unit's last attempt.
type refusal struct {
	*View
	unit *timeline.Unit
	text string
	// match holds the groups of the symptom's message.
	match []string
	// object is the one of the unit's manifests that the error names, or nil.
	object *repo.Object
}

var symptoms = map[*flux.Message]symptom{}

// define makes a rule that shows in a unit's error, and returns its id.
func define(id, doc string, signs ...symptom) string {
	return recognize(rule.Define(id, doc), signs...)
}

// recognize adds symptoms to a rule.
func recognize(id string, signs ...symptom) string {
	for _, s := range signs {
		s.rule = id
		symptoms[s.message] = s
	}
	return id
}

func (a *assessor) classify(unit *timeline.Unit, text string) Cause {
	r := refusal{View: a.View, unit: unit, text: text, object: a.namedIn(unit, text)}
	if s, known := symptoms[flux.RefusalIn(text)]; known {
		r.match = s.message.Find(text)
		cause := r.advised(s.rule, s.advise(r))
		cause.Final = s.patience <= 2*time.Second
		cause.Patience = min(s.patience, a.patience(s.patience))
		return cause
	}
	cause := r.advised(ApplyFailed, r.otherError())
	cause.Patience = a.patience(10 * time.Second)
	switch {
	case flux.ClusterTrouble.In(text) || flux.NotYetAdmitted.In(text):
		cause.excuse(machineFix)
		cause.Patience = 30 * time.Second
	case unit.ID.Is(object.HelmRelease):
		cause.Rule = repo.ReleaseFailed
	case unit.Failure.TimedOut():
		cause.Rule = NotHealthy
	}
	return cause
}

func (r refusal) advised(rule string, given advice) Cause {
	var below []object.ID
	if r.object != nil {
		below = append(below, r.object.ID)
	}
	cause := r.cause(rule, r.unit.ID, below, given.at)
	cause.Fix = given.fix
	return cause
}

// namedIn finds the object of the unit that an error is about.
func (v *View) namedIn(unit *timeline.Unit, text string) *repo.Object {
	match := flux.FailedObject.Find(text)
	declared := v.Repository.Unit(unit.ID)
	if match == nil || declared == nil {
		return nil
	}
	for _, o := range declared.Objects {
		if o.ID.Kind == match[1] && o.ID.Name == match[3] && (match[2] == "" || o.ID.Namespace == "" || o.ID.Namespace == match[2]) {
			return o
		}
	}
	return nil
}

// subject names what was refused.
func (r refusal) subject() string {
	match := flux.InvalidObject.Find(r.text)
	switch {
	case r.object != nil:
		return r.object.ID.String()
	case !r.unit.ID.Is(object.HelmRelease):
		return "the object"
	case match != nil:
		return "the chart's " + match[1] + " " + match[2]
	}
	return "the chart's object"
}

// inUnit points at a field of the unit, also where the error is about one of its objects.
func (r refusal) inUnit(at locator) locator {
	if declared := r.Repository.Find(r.unit.ID); declared != nil && declared.File != "" {
		return func(*repo.Object) (string, int) { return at(declared) }
	}
	return at
}
