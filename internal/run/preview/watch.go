package preview

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"time"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

const lookEvery = 200 * time.Millisecond

// ErrSuperseded is the cause of a context that a newer save has ended.
var ErrSuperseded = errors.New("the files have changed again")

// Editors write these while one types.
var editorFiles = regexp.MustCompile(`^(\..*\.sw[a-p]|\.#.*|#.*#|.*~|4913)$`)

// Watch calls sync now and after each save, until the context ends, sync fails, or the preview is gone. A save ends
// a sync that still runs, so that a fix does not wait for the verdict on its fault. It reads the files as a sync does,
// and so ignores what Git ignores and works on any file system.
func (p Preview) Watch(ctx context.Context, exclude []string, sync func(context.Context) error) error {
	look := func() string { return p.fingerprint(ctx, exclude) }
	for seen := look(); ctx.Err() == nil; {
		round, end := context.WithCancelCause(ctx)
		failed := make(chan error, 1)
		go func() {
			err := sync(round)
			if round.Err() != nil {
				err = nil
			} else if err != nil {
				end(err)
			}
			failed <- err
		}()
		var gone error
		seen, gone = p.awaitSave(round, look, seen)
		end(ErrSuperseded)
		if err := <-failed; err != nil {
			return err
		} else if gone != nil {
			return gone
		}
	}
	return nil
}

// awaitSave returns once the files differ, and have been the same for two looks.
func (p Preview) awaitSave(ctx context.Context, look func() string, seen string) (string, error) {
	for last, pause := seen, lookEvery; ; {
		select {
		case <-ctx.Done():
			return seen, nil
		case <-time.After(pause):
		}
		if _, err := os.Stat(p.Cluster.Dir); err != nil {
			return seen, fmt.Errorf("the preview %s has been removed: %w", p.Name, ErrGone)
		}
		began := time.Now()
		now := look()
		if now != seen && now == last {
			return now, nil
		}
		// In a large repository, looking must not take the processor.
		last = now
		pause = max(lookEvery, 10*time.Since(began))
		if now != seen {
			pause = lookEvery / 4
		}
	}
}

// fingerprint covers the repository and the folders that its settings serve. An error is a state like any other.
func (p Preview) fingerprint(ctx context.Context, exclude []string) string {
	folders := []string{p.Source}
	if file, err := config.Load(p.Source); err == nil {
		for _, source := range file.For(p.Cluster.Env).Sources {
			if !filepath.IsAbs(source.Path) {
				source.Path = filepath.Join(p.Source, source.Path)
			}
			matches, _ := filepath.Glob(source.Path) // The sync reports a bad pattern.
			folders = append(folders, matches...)
		}
	}
	var all string
	for _, folder := range folders {
		files, err := snapshot.Take(ctx, folder, exclude...)
		if err != nil {
			all += err.Error()
			continue
		}
		all += files.Filter(func(name string) bool { return !editorFiles.MatchString(path.Base(name)) }).Digest()
	}
	return all
}
