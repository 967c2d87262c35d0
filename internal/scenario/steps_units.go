package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/report"
)

const namesShown = 5

func unitSteps() topic {
	return topic{
		title: "Units and order",
		intro: `UNITS and OTHERS are each one of: the component "NAME"; the controllers of "NAME"; the configs of "NAME"; ` +
			`the unit "Kind/namespace/name". A unit's kind or namespace may be left out while one unit fits. ` +
			`These steps read the record of the run, so they never wait. Order is that of the first bring-up.`,
		steps: []*definition{{
			syntax:  BuiltIn,
			doc:     "Each unit that is not suspended is Ready, and started only after all that it depends on. This runs even with no feature file.",
			example: "Then " + BuiltIn,
			offline: true, run: (*trial).allInOrder,
		}, {
			syntax:  "UNITS is/are Ready",
			doc:     "Fails too if no unit fits.",
			example: `Then the component "cert-manager" is Ready`,
			offline: true, run: (*trial).unitsReady,
		}, {
			syntax:  "UNITS was/were/became Ready before OTHERS started",
			doc:     "The last of the first group was Ready before the first of the second began to apply.",
			example: `Then the controllers of "cert-manager" were Ready before the configs of "cert-manager" started`,
			offline: true, run: (*trial).readyBefore,
		}, {
			syntax:  "UNITS needed no retry",
			doc:     "Each became Ready at its first attempt.",
			example: `Then the unit "HelmRelease/cert-manager" needed no retry`,
			offline: true, run: (*trial).noRetry,
		}},
	}
}

// blocked is a failure that follows from a unit that did not become Ready.
type blocked string

func (b blocked) Error() string { return string(b) }

// notReady names the units that failed, or if none did, those that were blocked.
func notReady(units []report.Unit) []string {
	var failed, behind []string
	for _, u := range units {
		switch u.State() {
		case report.NotReady, report.Waiting:
			failed = append(failed, u.ID)
		case report.Blocked:
			behind = append(behind, u.ID)
		}
	}
	if len(failed) > 0 {
		return failed
	}
	return behind
}

func (t *trial) allInOrder(context.Context, arguments) error {
	if names := notReady(t.current); len(names) > 0 {
		return blocked("not Ready: " + report.Some(names, namesShown))
	}
	if !slices.ContainsFunc(t.current, func(u report.Unit) bool { return u.Ready }) {
		return noVerdict{errors.New("no unit ran")}
	}
	byID := map[string]report.Unit{}
	for _, u := range t.Units {
		byID[u.ID] = u
	}
	var faults []error
	for _, u := range t.Units {
		if u.State() == report.Suspended {
			continue
		}
		if u.StartedAt == nil || u.ReadyAt == nil {
			faults = append(faults, fmt.Errorf("%s was not seen to start and become Ready", u.ID))
			continue
		}
		for _, id := range u.DependsOn {
			dependency := byID[id]
			dependency.ID = id
			// A unit for another cluster never runs, and a stand-in lets its dependents start.
			if dependency.Suspended {
				continue
			}
			// Flux itself keeps to dependsOn, so an order that was not seen needs no verdict here.
			if err := precedes(dependency, u); err != nil && !errors.As(err, new(noVerdict)) {
				faults = append(faults, err)
			}
		}
	}
	return firstFew(faults)
}

func firstFew(faults []error) error {
	if rest := len(faults) - namesShown; rest > 0 {
		faults = append(faults[:namesShown], fmt.Errorf("and %d more", rest))
	}
	return errors.Join(faults...)
}

func precedes(first, second report.Unit) error {
	switch {
	case first.ReadyAt == nil:
		return fmt.Errorf("%s was never seen Ready, so not before %s started", first.ID, second.ID)
	case second.StartedAt == nil:
		return fmt.Errorf("%s was never seen to start", second.ID)
	case first.SeenLate && !first.ReadyAt.Before(*second.StartedAt):
		return seenLate(first)
	case second.SeenLate && first.ReadyAt.Before(*second.StartedAt):
		return seenLate(second)
	case !first.ReadyAt.Before(*second.StartedAt):
		return fmt.Errorf("%s started %s before %s was Ready", second.ID, report.Duration(first.ReadyAt.Sub(*second.StartedAt)), first.ID)
	}
	return nil
}

func seenLate(u report.Unit) error {
	return noVerdict{fmt.Errorf("%s moved on unseen while its CRD was being replaced: run again", u.ID)}
}

func (t *trial) unitsReady(_ context.Context, args arguments) error {
	units, err := selectUnits(t.current, args["UNITS"])
	if names := notReady(units); len(names) > 0 {
		return blocked("not Ready: " + report.Some(names, namesShown))
	}
	return err
}

func (t *trial) readyBefore(_ context.Context, args arguments) error {
	firsts, firstErr := selectUnits(t.Units, args["UNITS"])
	seconds, secondErr := selectUnits(t.Units, args["OTHERS"])
	if err := errors.Join(firstErr, secondErr); err != nil {
		return err
	}
	for _, first := range firsts {
		for _, second := range report.InOrder(seconds) {
			if err := precedes(first, second); err != nil && (first.ReadyAt == nil || second.StartedAt == nil) {
				return blocked(err.Error())
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) noRetry(ctx context.Context, args arguments) error {
	if err := t.unitsReady(ctx, args); err != nil {
		return err
	}
	units, err := selectUnits(t.current, args["UNITS"])
	for _, u := range units {
		if u.FailedAttempts > 0 {
			return fmt.Errorf("%s was Ready only at attempt %d: %s", u.ID, u.FailedAttempts+1, strings.Join(u.Retries, "; "))
		}
	}
	if i := slices.IndexFunc(units, func(u report.Unit) bool { return u.SeenLate }); i >= 0 {
		return seenLate(units[i])
	}
	return err
}

// selectUnits resolves a phrase such as `the configs of "cert-manager"` to at least one unit that is not suspended.
func selectUnits(units []report.Unit, phrase string) ([]report.Unit, error) {
	words := strings.Fields(phrase)
	group, name := words[1], strings.Split(phrase, `"`)[1]
	var selected []report.Unit
	var matched, choices []string
	for _, u := range units {
		fits, choice := name != "" && u.Component == name && (group == "component" || group == u.Layer), u.Component
		if group == "unit" {
			fits, choice = goesBy(u.ID, name), u.ID
		}
		if choice != "" && (group == "unit" || group == "component" || group == u.Layer) && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
		if fits {
			matched = append(matched, u.ID)
		}
		if fits && u.State() != report.Suspended {
			selected = append(selected, u)
		}
	}
	switch {
	case len(matched) == 0 && len(choices) == 0:
		return nil, fmt.Errorf(`nothing here is %s, and the repository has none of that sort: name a unit, as in: the unit "Kind/namespace/name"`, phrase)
	case len(matched) == 0:
		return nil, fmt.Errorf("nothing here is %s; the choices are %s", phrase, report.Some(choices, 20))
	case group == "unit" && len(matched) > 1:
		return nil, fmt.Errorf("%s fits several units: write one of %s", phrase, report.Some(matched, namesShown))
	case len(selected) == 0:
		return nil, fmt.Errorf("suspended, so Flux never ran it: %s", report.Some(matched, namesShown))
	}
	return selected, nil
}

func goesBy(id, name string) bool {
	kind, _, _ := strings.Cut(id, "/")
	return id == name || strings.HasSuffix(id, "/"+name) || name == kind+id[max(strings.LastIndex(id, "/"), 0):]
}
