package tofu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

var dataSource = regexp.MustCompile(`^(module\.[^.\[]+(\[.*?\])?\.)*data\.`)

// destroy succeeds only if the state holds no resource afterwards. It returns those that are left.
func (w *workspace) destroy(ctx context.Context) ([]string, error) {
	w.progress.Note("Destroying %s", w.module)
	args := []string{"-auto-approve"}
	destroyErr := w.stream(ctx, "destroy", args...)
	// A destroy also plans what was left out, which may not work in a test. Excluding it from the start could spare what it needs.
	if excluded := w.entry.Facts[excludedFact]; destroyErr != nil && excluded != "" {
		for address := range strings.SplitSeq(excluded, "\n") {
			args = append(args, "-exclude="+address)
		}
		destroyErr = w.stream(ctx, "destroy", args...)
	}
	left, err := w.resources(context.WithoutCancel(ctx))
	if err == nil && len(left) == 0 && destroyErr == nil {
		return nil, nil
	}
	if len(left) > 0 {
		err = fmt.Errorf("these were not removed:\n  %s", strings.Join(left, "\n  "))
	}
	const goOn = "To go on, with the same credentials and TF_VAR_ variables:\n  bringup sweep"
	advice := fmt.Errorf("the state is kept in %s, and the module in %s. %s", w.statePath(), w.copyOf(w.module), goOn)
	if w.bucket != nil {
		advice = fmt.Errorf("the state and the module are kept in the bucket %s. %s --provider tofu --tofu-state %s", w.bucket.name, goOn, w.bucket.place)
	}
	return left, errors.Join(destroyErr, err, advice)
}

func (w *workspace) resources(ctx context.Context) ([]string, error) {
	if info, err := os.Stat(w.statePath()); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	}
	listed, err := w.capture(ctx, "state list")
	var addresses []string
	for line := range strings.Lines(string(listed)) {
		if address := strings.TrimSpace(line); address != "" && !dataSource.MatchString(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, err
}
