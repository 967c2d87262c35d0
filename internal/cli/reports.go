package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/run/progress"
)

const defaultReportFolder = "out/bringup"

// reportFolder is the value of --report-dir.
type reportFolder struct{ given string }

func (f *reportFolder) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.given, "report-dir", "", "the `folder` for "+strings.Join(report.Files(), ", ")+" (default "+defaultReportFolder+")")
}

func (f *reportFolder) path() (string, error) {
	return filepath.Abs(cmp.Or(f.given, defaultReportFolder))
}

// files are no part of the repository, even where they lie inside it.
func (f *reportFolder) files(dir string) []string {
	var paths []string
	for _, name := range report.Files() {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// probe fails if the reports could not be kept. It leaves nothing behind.
func (f *reportFolder) probe() error {
	// A link that a branch commits must not choose where files are written and removed.
	for dir := defaultReportFolder; f.given == "" && dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return config.Usagef("%s is a symlink; name the report folder with --report-dir", dir)
		}
	}
	dir, err := f.path()
	if err != nil {
		return err
	}
	for _, missing := os.Stat(dir); errors.Is(missing, fs.ErrNotExist); _, missing = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	trial, err := os.CreateTemp(dir, ".bringup-")
	if err != nil {
		return config.Usagef("cannot write the reports; choose another folder with --report-dir: %w", err)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// prepare makes the folder. One that it makes stays out of Git.
func (f *reportFolder) prepare() error {
	dir, err := f.path()
	if _, statErr := os.Stat(dir); err == nil && statErr != nil {
		if err = os.MkdirAll(dir, 0o755); err == nil {
			err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
		}
	}
	if err != nil {
		return config.Usagef("cannot make the report folder; choose another with --report-dir: %w", err)
	}
	return nil
}

// present runs a command with live progress, and prints and stores its report.
func (f *reportFolder) present(cmd *cobra.Command, command func(run.Progress) (*report.Report, error)) error {
	if err := f.probe(); err != nil {
		return err
	}
	dir, err := f.path()
	if err != nil {
		return err
	}
	// An earlier run's pass must not stand for this one, however this one ends.
	stale := false
	for _, path := range f.files(dir) {
		stale = os.Remove(path) == nil || stale
	}
	display := progress.New(progressOutput(cmd))
	display.Brief = verbosity(cmd) != report.Verbose
	result, usage := command(display)
	display.Close()
	if result == nil || usage != nil && !stale && f.given == "" {
		return usage
	}
	if err = f.prepare(); err == nil {
		err = report.WriteFiles(dir, result)
	}
	if usage != nil {
		return errors.Join(usage, err)
	}
	if err == nil {
		fmt.Fprintf(progressOutput(cmd), "reports: %s\n\n", filepath.Join(cmp.Or(f.given, defaultReportFolder), "report.html"))
	}
	if printErr := printSummary(cmd, result); err != nil || printErr != nil {
		return fmt.Errorf("the result was not kept: %s", errors.Join(err, printErr)) //nolint:errorlint // It is too late for a usage error.
	}
	return verdictError(result.Verdict)
}
