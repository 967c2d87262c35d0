package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/earlier"
)

// ReadOld reads the revision that a change starts from. It leaves none for an environment that the change adds.
func (j *Job) ReadOld(ctx context.Context) (err error) {
	options := j.Options
	options.Env = j.Input.Env
	// Both revisions run on the same kind of cluster, reached in the same way.
	settings, over := j.Input.Settings, &options.Overrides
	over.Provider, over.KubernetesVersion, over.NodeImage = settings.Provider, settings.KubernetesVersion, settings.NodeImage
	over.Timeout, over.Mirrors = settings.Timeout, settings.Mirrors
	if options.old, err = earlier.Open(ctx, options.Dir, options.Since); err != nil {
		return err
	}
	// Only a provider with facts of its own reads the files again.
	if j.cleanUp = options.old.Close; settings.ExampleVariables() == nil {
		defer j.cleanUp()
	}
	var before *repo.Repository
	switch j.Old, err = Read(ctx, options); {
	case err == nil:
		before = j.Old.Repository
	case options.old.Lacks(ctx, options.Env):
		j.Note("%s has no environment %s, so there is nothing to upgrade from", options.Since.From, options.Env)
	default:
		return options.old.Unreadable(err)
	}
	j.Delta = change.Between(before, j.Input.Repository)
	j.Change = &report.Change{From: options.Since.From, To: cmp.Or(j.Input.Repository.Revision, "the working tree"), Differences: j.Delta.Differences()}
	return nil
}

// StopIfUnreached ends the run if nothing of the change reaches the environment.
func (j *Job) StopIfUnreached(context.Context) error {
	if j.Old == nil {
		return nil
	}
	reaches, why := repo.Reaches(j.Old.Repository, j.Input.Repository)
	if !reaches {
		j.Findings, j.StandIns, j.NotChecked = nil, nil, nil
		return ErrDone
	}
	if len(j.Change.Differences) == 0 {
		j.Change.Differences = []report.Difference{{Kind: "input", Name: why, Action: report.ActionOf(true, true)}}
	}
	return nil
}

// Narrow leaves out of both revisions the units that the change cannot touch. It ends the run if that is all of them.
func (j *Job) Narrow(context.Context) error {
	if j.Options.All || len(j.Options.Only) > 0 {
		return nil
	}
	touched := j.Delta.Touched()
	if touched.All == "" {
		j.Input.addScenarios(&touched)
	}
	if touched.All != "" {
		j.Note("every unit is kept: %s", touched.All)
		return nil
	}
	brought, inherited := j.Delta.Split(j.Input.checked, j.Old.checked)
	for i, selection := range touched.Select(j.Input.Repository, j.Old.Repository) {
		[]*Input{j.Input, j.Old}[i].restrict(selection)
	}
	gone := j.Input.Repository.LeftOutNames()
	j.Input.NotChecked = slices.DeleteFunc(j.Input.NotChecked, func(n report.NotChecked) bool { return gone[n.What] })
	j.Input.judge(slices.Concat(brought, slices.DeleteFunc(inherited, func(f finding.Finding) bool { return gone[f.Object.String()] })))
	units := j.Units
	j.Describe(j.Input)
	for _, id := range j.Input.Repository.Excluded {
		j.Untouched = append(j.Untouched, id.String())
	}
	if len(touched.Units) == 0 {
		j.Units, j.StandIns = units, nil
		return ErrDone
	}
	if len(j.Untouched) > 0 {
		j.Note("%d of %d units are untouched, and left out; --all keeps them", len(j.Untouched), len(units))
	}
	return nil
}

// addScenarios keeps all that a scenario speaks of, if it speaks of anything that is touched. One that names nothing known keeps everything.
func (in *Input) addScenarios(touched *change.Touched) {
	own := maps.Clone(touched.Units)
	for name, words := range in.Suite.Subjects(in.Repository.Env) {
		units := unitsNamed(in.Repository.Units, words)
		if len(units) == 0 && len(own) > 0 {
			touched.All = fmt.Sprintf("it is not known which of them the scenario %q needs; a tag @component:NAME would say", name)
		}
		if slices.ContainsFunc(units, func(u *repo.Unit) bool { _, is := own[u.ID]; return is }) {
			for _, u := range units {
				touched.Units[u.ID] = touched.Units[u.ID] || slices.Contains(words, u.ID.Name)
			}
		}
	}
}

// unitsNamed returns the units that have one of the words as their name or component, or as the name of one of their objects.
func unitsNamed(units []*repo.Unit, words []string) []*repo.Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *repo.Unit) bool {
		return !slices.Contains(words, u.ID.Name) && !slices.Contains(words, u.Component) &&
			!slices.ContainsFunc(u.Objects, func(o *repo.Object) bool { return !o.ID.IsUnit() && slices.Contains(words, o.ID.Name) })
	})
}

func (in *Input) restrict(selection repo.Selection) {
	in.kept = selection.Units()
	selection.Restrict()
}

// ExcuseInherited keeps the faults that check finds in the old revision from counting against the change, unless they kept a unit from being read.
func (j *Job) ExcuseInherited(context.Context) error {
	if j.Old != nil {
		j.Input.judge(j.Excused(j.Input.checked, j.Old.checked))
		j.Old.judge(slices.DeleteFunc(slices.Clone(j.Old.checked), func(f finding.Finding) bool { return !j.Old.Repository.Incomplete(f) }))
		j.Describe(j.Input)
	}
	return nil
}

// Excused makes a warning of each error that the old revision has too, such as a gap in the order.
func (j *Job) Excused(findings, old []finding.Finding) []finding.Finding {
	brought, inherited := j.Delta.Split(findings, old)
	for i, f := range inherited {
		if f.Severity == finding.Error && !j.Input.Repository.Incomplete(f) {
			inherited[i].Severity = finding.Warning
			inherited[i].Message += ". The old revision has this fault too, so it does not count against the change."
		}
	}
	return append(brought, inherited...)
}
