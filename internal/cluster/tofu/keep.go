package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

// What a bucket holds of a cluster: enough for a destroy on another machine.
const (
	recordFile     = "record.json"
	stateFile      = "tofu.tfstate"
	inputsFile     = "inputs.json"
	kubeconfigFile = "kubeconfig"
	archiveFile    = "repository.tar.gz"
)

// keptFiles has the record last, since a sweep takes it as the sign that the others are there.
var keptFiles = []string{inputsFile, kubeconfigFile, stateFile, recordFile}

// keepInterval bounds how far the bucket lags behind the disk. tofu writes there when it is interrupted, when it ends,
// and when a resource is finished 20 seconds or more after the last write.
const keepInterval = 250 * time.Millisecond

// keep copies the files that have changed to the bucket, if there is one. It does so even for a run that is being cancelled.
func (w *workspace) keep(ctx context.Context) error {
	if w.bucket == nil {
		return nil
	}
	for _, name := range keptFiles {
		data, err := os.ReadFile(w.file(name))
		// tofu writes its state in place, so it may be caught halfway.
		if errors.Is(err, fs.ErrNotExist) || bytes.Equal(data, w.kept[name]) || name == stateFile && !json.Valid(data) {
			continue
		}
		if err == nil {
			err = w.bucket.put(context.WithoutCancel(ctx), w.entry.Name, name, data)
		}
		if err != nil {
			return err
		}
		w.kept[name] = data
	}
	return nil
}

// keepCopy stores the repository, with the files that the module has written into it.
func (w *workspace) keepCopy(ctx context.Context) error {
	archive, err := pack(w.copyOf("."))
	if err != nil {
		return err
	}
	return w.bucket.put(context.WithoutCancel(ctx), w.entry.Name, archiveFile, archive)
}

// keepDuring stores all that a destroy needs, and then each new state until finish is called.
func (w *workspace) keepDuring(ctx context.Context) (finish func() error, err error) {
	if w.bucket == nil {
		return func() error { return nil }, nil
	}
	if err := w.keepCopy(ctx); err != nil {
		return nil, err
	}
	if err := w.keep(ctx); err != nil {
		return nil, err
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(keepInterval):
				_ = w.keep(ctx) // The next round tries again, and finish has the last word.
			}
		}
	}()
	return func() error {
		close(stop)
		<-stopped
		return errors.Join(w.keep(ctx), w.keepCopy(ctx))
	}, nil
}

// forget empties the cluster's folder in the bucket, the record first.
func (w *workspace) forget(ctx context.Context) error {
	if w.bucket == nil {
		return nil
	}
	for _, name := range []string{recordFile, stateFile, kubeconfigFile, inputsFile, archiveFile} {
		if err := w.bucket.remove(ctx, w.entry.Name, name); err != nil {
			return err
		}
	}
	return nil
}

// restore makes the workspace of a run on another machine again.
func (w *workspace) restore(ctx context.Context) error {
	archive, err := w.bucket.get(ctx, w.entry.Name, archiveFile)
	if err == nil {
		err = unpack(archive, w.copyOf("."))
	}
	if err != nil {
		return err
	}
	for _, name := range keptFiles {
		if w.kept[name], err = w.bucket.get(ctx, w.entry.Name, name); err == nil {
			err = write(w.file(name), w.kept[name], 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := w.overrideBackend(); err != nil {
		return err
	}
	return w.initialize(ctx)
}
