// Package sweep removes what has expired or has lost its run. It goes by records and marks, never by a name alone.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/scratch"
	"github.com/bringup-dev/bringup/internal/config"
)

// Sweeper removes clusters. It shows its progress on that of its context.
type Sweeper struct {
	Ledger   ledger.Ledger
	Provider func(name string) (cluster.Provider, error)
}

// Options say what to sweep.
type Options struct {
	// Provider limits the sweep to one provider, and has it look for clusters that other machines made.
	Provider string
	// Region is where to look for other machines' clusters.
	Region string
	// Cloud names the account and the bucket to look in.
	Cloud  config.CloudGrants
	DryRun bool
	// Report is told of each thing as soon as it has been dealt with.
	Report func(Item)
}

// Action is what became of an item.
type Action string

// The actions.
const (
	Removed     Action = "removed"
	WouldRemove Action = "would remove"
	Kept        Action = "kept"
)

// Item is a cluster, or a folder if it has no Provider.
type Item struct {
	ledger.Record
	Action Action
	Why    string
}

const (
	whyLost = "its run is gone"
	whyLive = "its run is alive"
)

// Sweep goes on after a failure, and returns them all.
func (s Sweeper) Sweep(ctx context.Context, options Options) error {
	var provider cluster.Provider
	if options.Provider != "" {
		var err error
		if provider, err = s.Provider(options.Provider); err != nil {
			return err
		}
	}
	entries, err := s.Ledger.List()
	if err != nil {
		return err
	}
	var errs []error
	for _, stored := range entries {
		switch {
		case stored.Err != nil && !stored.Live:
			errs = append(errs, fmt.Errorf("%s was left alone: %w\nIf no bringup can read it, delete any cluster of that name yourself, and then the folder", stored.Name, stored.Err))
		case options.Provider != "" && stored.Provider != "" && stored.Provider != options.Provider:
		case stored.Live:
			options.Report(Item{stored.Record, Kept, whyLive})
		default:
			errs = append(errs, options.remove(ctx, stored.Record, whyLost, func() error { return s.Remove(ctx, stored.Name) }))
		}
	}
	if finder, finds := provider.(cluster.Finder); finds {
		errs = append(errs, sweepElsewhere(ctx, options, provider, finder, entries))
	}
	errs = append(errs, scratch.EachLost(func(dir string) error {
		return options.remove(ctx, ledger.Record{Name: dir}, whyLost, func() error { return os.RemoveAll(dir) })
	}))
	return errors.Join(append(errs, context.Cause(ctx))...)
}

// sweepElsewhere leaves a cluster until it expires, since nothing tells whether a run on another machine lives.
func sweepElsewhere(ctx context.Context, options Options, provider cluster.Provider, finder cluster.Finder, local []ledger.Stored) error {
	settings := config.Settings{EKS: config.EKS{Region: options.Region}, Cloud: options.Cloud}
	records, err := finder.Find(ctx, cluster.Spec{Settings: settings, Progress: cluster.ProgressOf(ctx)})
	errs := []error{err}
	for _, record := range records {
		switch {
		case slices.ContainsFunc(local, func(stored ledger.Stored) bool { return stored.Name == record.Name }):
		case record.Expired():
			errs = append(errs, options.remove(ctx, record, "it has expired", func() error {
				return provider.Delete(ctx, &ledger.Entry{Record: record})
			}))
		default:
			options.Report(Item{record, Kept, "it has not expired"})
		}
	}
	return errors.Join(errs...)
}

func (o Options) remove(ctx context.Context, record ledger.Record, why string, remove func() error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Sweep says so once.
	}
	if o.DryRun {
		o.Report(Item{record, WouldRemove, why})
		return nil
	}
	switch err := remove(); {
	case errors.Is(err, ledger.ErrHeld):
		o.Report(Item{record, Kept, "another bringup is removing it"})
	case err != nil:
		return fmt.Errorf("%s was not removed: %w", record.Name, err)
	default:
		o.Report(Item{record, Removed, why})
	}
	return nil
}

// Remove deletes the cluster of a lost run, and then its entry. It fails with ledger.ErrHeld if the run lives.
func (s Sweeper) Remove(ctx context.Context, name string) error {
	entry, err := s.Ledger.Take(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if entry.Provider != "" {
		if err := s.delete(ctx, entry); err != nil {
			return errors.Join(err, entry.Release())
		}
	}
	return entry.Remove()
}
