package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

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
		s.output("artifact-name", in.artifactName()),
		s.summarize(dir),
		report.WriteAnnotations(s.Log, fromGitRoot(context.WithoutCancel(ctx), in["dir"], result)),
	)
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
