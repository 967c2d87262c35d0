package cli

import (
	"context"

	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// staged is what is about to be committed. Its copy on disk is for the settings and the scenarios.
type staged struct {
	files  *snapshot.Snapshot
	dir    string
	remove func()
}

func openStaged(ctx context.Context, dir string) (s *staged, err error) {
	s = &staged{}
	if s.files, err = snapshot.Staged(ctx, dir); err != nil {
		return nil, err
	}
	if s.dir, s.remove, err = scratch.New(); err != nil {
		return nil, err
	}
	if err := s.files.Export(s.dir); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

// apply has options for the working tree read the index. With a nil receiver, they stay as they are.
func (s *staged) apply(options repo.Options) repo.Options {
	if s != nil {
		options.Dir, options.Origin, options.Files = s.dir, options.Dir, s.files
	}
	return options
}

// files is the folder with the settings and scenarios that count.
func (s selection) files() string {
	if s.staged != nil {
		return s.staged.dir
	}
	return s.Dir
}

func (s selection) blameUnstaged(findings []finding.Finding) {
	for i, f := range findings {
		if s.staged != nil && f.Rule == repo.MissingPath {
			findings[i].Fix = "If it is in your working tree, git add it: only what is staged counts. " + f.Fix
		}
	}
}
