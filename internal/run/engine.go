package run

import (
	"context"
	"time"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/cluster"
)

// engineGlance is short, since the preflight gives a slow engine its full time.
const engineGlance = 2 * time.Second

// StopIfNoEngine tells someone who has no Docker so before any chart is downloaded.
// A fault that shows without downloads comes first, and is left to Read.
func (j *Job) StopIfNoEngine(ctx context.Context) error {
	if !j.engineSilent(ctx) {
		return nil
	}
	in := j.soundOffline(ctx)
	if in == nil {
		return nil
	}
	_, err := new(Cluster).preflight(ctx, j.Record, in)
	if err != nil {
		j.Env, j.Provider, j.Revision, j.Units = in.Repository.Env, in.Settings.Provider, in.Repository.Revision, in.Repository.Report()
	}
	return err
}

func (j *Job) engineSilent(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, engineGlance)
	defer cancel()
	settings, err := j.Options.settings()
	provider, needsEngine := providers[settings.Provider].(cluster.EngineUser)
	return err == nil && needsEngine && !provider.EngineAnswers(ctx)
}

// soundOffline reads the revision without downloads. It returns nil if that shows a reason to make no cluster.
func (j *Job) soundOffline(ctx context.Context) *Input {
	options := j.Options
	options.offline = true
	in, err := Read(ctx, options)
	if err != nil || in.Broken() {
		return nil
	}
	if _, obstacle := check.ForCluster(in.Repository, in.Settings); obstacle != "" {
		return nil
	}
	return in
}
