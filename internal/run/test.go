package run

import (
	"context"
	"errors"

	"github.com/bringup-dev/bringup/internal/report"
)

// Test brings a revision up in a cluster of its own.
func Test(ctx context.Context, options Options, progress Progress) (*report.Report, error) {
	record := NewRecord("test", options.Env, progress)
	record.Stage("reading the repository")
	in, err := Read(ctx, options)
	if err != nil {
		return record.Finish(err)
	}
	if record.Describe(in); in.Broken() || record.Error != "" {
		return record.Finish(nil)
	}
	return record.Finish(With(ctx, record, in, Lease{}, func(session *Session) error { return session.Verify(ctx, record) }))
}

// With opens a session for one use, and closes it however that ends.
func With(ctx context.Context, record *Record, in *Input, lease Lease, use func(*Session) error) (err error) {
	session, err := Open(ctx, record, in, lease)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close(ctx, record)) }()
	return use(session)
}
