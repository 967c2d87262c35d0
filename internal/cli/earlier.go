package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/earlier"
)

var errNoFrom = config.Usagef("--from needs the revision that is deployed now: a Git ref such as main, or a folder")

// registerEarlier adds the flags that name the revision that a change starts from.
func registerEarlier(cmd *cobra.Command, name *earlier.Name, flag, usage string) {
	cmd.Flags().StringVar(&name.From, flag, "", usage)
	cmd.Flags().StringToStringVar(&name.Sources, "from-source", nil, "the old revision of a checkout under sources, as `FOLDER=REF`; by default, the ref that its source follows")
}

// earlier returns the same selection at another revision, or nil if none is named.
func (s selection) earlier(ctx context.Context, name earlier.Name) (old *selection, err error) {
	if name.From == "" {
		return nil, nil
	}
	if s.old, err = earlier.Open(ctx, s.Dir, name); err != nil {
		return nil, err
	}
	if s.file, err = s.old.Settings(); err == nil {
		s.workspace, err = repo.Open(ctx, s.old.Apply(repo.Options{}))
	}
	if err != nil {
		s.old.Close()
		return nil, s.old.Unreadable(err)
	}
	return &s, nil
}

func (s *selection) close() {
	switch {
	case s == nil:
	case s.old != nil:
		s.old.Close()
	case s.staged != nil:
		s.staged.remove()
	}
}

// compare reads an environment in both revisions, side by side. Old may be nil.
func (s selection) compare(ctx context.Context, old *selection, env string) (*change.Change, error) {
	var before *repo.Repository
	failed := make(chan error, 1)
	go func() {
		var err error
		if old != nil {
			before, err = old.load(ctx, env)
		}
		failed <- err
	}()
	after, err := s.load(ctx, env)
	oldErr := <-failed
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		return &change.Change{After: after}, nil
	case oldErr != nil && !old.old.Lacks(ctx, env):
		return nil, old.old.Unreadable(oldErr)
	}
	return change.Between(before, after), nil
}

// brought checks the new revision, and leaves out the findings that the old one has too.
func (s selection) brought(delta *change.Change, old *selection, env string) ([]finding.Finding, []report.NotChecked) {
	findings, notChecked := check.Run(delta.After, s.settings(env))
	if old == nil || delta.Before.Files == nil || len(findings) == 0 {
		return findings, notChecked
	}
	had, _ := check.Run(delta.Before, old.settings(env))
	findings, inherited := delta.Split(findings, had)
	if len(inherited) > 0 {
		notChecked = append(notChecked, report.NotChecked{What: fmt.Sprintf("the findings that %s has too (%d)", old.old.From, len(inherited)), Why: "the change did not bring them"})
	}
	return findings, notChecked
}

// deleted gives a finding for each environment that the change deletes.
func (s selection) deleted(ctx context.Context, old *selection) (findings []finding.Finding) {
	if old == nil || s.Env != "" || s.Path != "" {
		return nil
	}
	names, _ := old.old.Environments(ctx) // With none, none is deleted.
	for _, env := range names {
		if !slices.Contains(s.environments, env) {
			last, _ := old.load(ctx, env) // It only gives the finding a place.
			findings = append(findings, change.Deleted(env, last))
		}
	}
	return findings
}
