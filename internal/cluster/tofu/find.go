package tofu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// Find lists the clusters whose state is in the granted bucket. With an error, it still returns those that it could read.
func (Provider) Find(ctx context.Context, spec cluster.Spec) ([]ledger.Record, error) {
	place := spec.Settings.Cloud.TofuState
	// On a new runner, a sweep without the bucket would report that all is well.
	if err := checkStatePlace(place); err != nil {
		return nil, err
	}
	b, err := openBucket(ctx, place)
	if b == nil {
		return nil, err
	}
	spec.Progress.Note("Looking in the bucket %s", b.name)
	names, err := b.folders(ctx, ledger.NamePrefix)
	faults := []error{err}
	var records []ledger.Record
	for _, name := range names {
		record, err := b.record(ctx, name)
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, fmt.Errorf("%s was left alone: %w", name, err))
		}
	}
	return records, errors.Join(faults...)
}

func (b *bucket) record(ctx context.Context, name string) (record ledger.Record, err error) {
	data, err := b.get(ctx, name, recordFile)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	switch {
	case err != nil:
		return record, err
	case record.Version > ledger.Version:
		return record, errors.New("a newer bringup made it: use that one")
	case record.Name != name || !filepath.IsLocal(record.Facts[moduleFact]):
		return record, errors.New("its record is damaged, or a copy of another's")
	}
	record.Facts[bucketFact] = b.place
	return record, nil
}
