// Package cli turns command lines into runs, and their reports into output and an exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/grant"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// The exit codes.
const (
	exitPassed    = 0
	exitFailed    = 1
	exitUsage     = 2
	exitNoVerdict = 3
)

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) (code int) {
	learnEnvironment()
	stdout, stderr = redact.Writer(stdout), redact.Writer(stderr)
	// Go's own exit code for a panic is that of bad usage.
	defer func() {
		if bug := recover(); bug != nil {
			fmt.Fprintf(stderr, "bringup: a bug ended the run: %v\n%s", bug, debug.Stack())
			code = exitNoVerdict
		}
	}()
	// A closed terminal or pipe must not end the process before it has deleted its cluster.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// SIGPIPE also comes from any socket whose peer has gone, so it stops nothing.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	klog.SetLogger(logr.Discard())

	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return errors.Join(err, grantSources(cmd))
	}
	cmd, err := root.ExecuteContextC(ctx)

	var printed exitCode
	switch {
	case err == nil:
		return exitPassed
	case errors.As(err, &printed):
		return int(printed)
	case !parsed:
		fmt.Fprintf(stderr, "bringup: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(stderr, "bringup:", err)
	if errors.As(err, &config.UsageError{}) {
		return exitUsage
	}
	return exitNoVerdict
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "bringup",
		Short: "Prove that a Flux repository comes up from nothing, in order",
		Long: `bringup tests the working tree of a Flux repository on a cluster that it throws away.

Exit codes: 0 passed, 1 the repository failed, 2 bad usage or configuration, 3 no verdict.`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringSlice(allowSourceFlag, nil, "let sources in bringup.yaml name this `folder`, though it lies outside the checkout [$"+grant.SourcesVariable+"]")
	root.PersistentFlags().BoolP("verbose", "v", false, "also print the units, scenarios, stand-ins and inferred order")
	root.PersistentFlags().BoolP("quiet", "q", false, "print only findings")
	root.MarkFlagsMutuallyExclusive("verbose", "quiet")
	root.AddCommand(
		// Commands, one a line.
		newCache(),
		newCheck(),
		newDiff(),
		newGraph(),
		newInit(),
		newMatrix(),
		newAction(),
		newRules(),
		newSteps(),
		newGate(),
		newPreview(),
		newSweep(),
		newTest(),
		newVersion(),
	)
	return root
}

// exitCode ends a command whose output already says what happened.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// verdictError is what a command returns once it has printed its report.
func verdictError(verdict finding.Verdict) error {
	switch verdict {
	case finding.Pass:
		return nil
	case finding.Fail:
		return exitCode(exitFailed)
	default:
		return exitCode(exitNoVerdict)
	}
}
