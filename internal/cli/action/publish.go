package action

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/source/cache"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

// summaryLimit is GitHub's, for one step. It drops a longer summary whole.
const summaryLimit = 1 << 20

func (s Step) publish(ctx context.Context, in inputs, dir string, code int) error {
	data, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if errors.Is(err, fs.ErrNotExist) && code != 0 {
		fmt.Fprintf(s.Log, "::error title=bringup::No verdict: bringup ended with exit code %d before it had a report. The log says why.\n", code)
		return s.output("verdict", string(finding.NoVerdict))
	}
	if err != nil {
		return fmt.Errorf("the command left no report, so nothing has passed: %w", err)
	}
	result, err := report.Read(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if code != 0 && result.Verdict == finding.Pass {
		result.Verdict = finding.NoVerdict // For instance, the cluster could not be removed.
	}
	return errors.Join(
		s.output("verdict", string(result.Verdict)),
		s.output("report-dir", dir),
		s.output("artifact-name", in.artifactName(s.place())),
		os.WriteFile(filepath.Join(dir, groupFile), []byte(in["group"]), 0o644),
		s.summarize(dir),
		report.WriteAnnotations(s.Log, fromGitRoot(context.WithoutCancel(ctx), in["dir"], result)),
	)
}

// place tells the jobs of one workflow run apart.
func (s Step) place() (place string) {
	for _, name := range []string{"GITHUB_JOB", "BRINGUP_ACTION_MATRIX", "RUNNER_OS", "RUNNER_ARCH", "ImageOS"} {
		place += s.Getenv(name) + "\n"
	}
	return place
}

// cacheKey names what the cache holds for the next run, or is empty. It leaves out what took a login, as action.yml does.
func cacheKey() string {
	kept, _ := cache.Open()
	if kept == nil {
		return ""
	}
	var names []string
	for _, entry := range kept.Entries() {
		if slices.Contains([]cache.Part{cache.Images, cache.Programs, cache.Manifests}, entry.Part) {
			names = append(names, entry.Name())
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, names)))[:16]
}

func (s Step) summarize(dir string) error {
	markdown, err := os.ReadFile(filepath.Join(dir, "report.md"))
	if err != nil {
		return err
	}
	if len(markdown) > summaryLimit {
		markdown = []byte("The report is too long for a job summary: see report.md among this run's artifacts.\n")
	}
	return s.appendTo("GITHUB_STEP_SUMMARY", string(markdown))
}

// fromGitRoot names files as GitHub does, wherever the checkout is and whichever folder of it was tested.
func fromGitRoot(ctx context.Context, dir string, result *report.Report) *report.Report {
	// Outside a checkout there is no prefix.
	printed, _ := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--show-prefix").Output()
	move := func(file *string) {
		if *file != "" {
			*file = path.Join(strings.TrimSuffix(string(printed), "\n"), *file)
		}
	}
	for i := range result.Findings {
		move(&result.Findings[i].File)
	}
	for i := range result.Scenarios {
		move(&result.Scenarios[i].File)
	}
	for i := range result.Units {
		move(&result.Units[i].File)
	}
	return result
}
