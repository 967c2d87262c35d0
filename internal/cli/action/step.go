// Package action is the logic of action.yml: inputs in; outputs, a job summary and annotations out.
package action

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/bringup-dev/bringup/internal/report"
)

// Step is one use of the action.
type Step struct {
	// CLI runs a command line and returns its exit code.
	CLI    func(ctx context.Context, args []string, stdout, stderr io.Writer) int
	Getenv func(string) string
	// Log is the job's log, which the runner searches for workflow commands.
	Log io.Writer
}

// Run runs the command that the inputs name, publishes its result and returns its exit code.
func (s Step) Run(ctx context.Context) (int, error) {
	in, err := readInputs(s.Getenv(InputsVariable))
	if err != nil {
		return 0, err
	}
	switch in["command"] {
	case "matrix":
		return s.matrix(ctx, in)
	case "comment":
		return 0, s.comment(ctx, in)
	case "sweep":
		return s.command(ctx, in.args(), s.Log), nil
	}
	// A new folder cannot hold the report of an earlier step.
	dir, err := os.MkdirTemp(s.Getenv("RUNNER_TEMP"), "bringup-reports-")
	if err != nil {
		return 0, err
	}
	var code int
	if in["command"] == "check" || in["command"] == "diff" {
		code, err = s.check(ctx, in, dir)
	} else {
		code = s.command(ctx, in.args("--report-dir="+dir), s.Log)
		err = s.output("cache-key", cacheKey())
	}
	return code, errors.Join(err, s.publish(ctx, in, dir, code))
}

func (s Step) command(ctx context.Context, args []string, stdout io.Writer) int {
	defer s.stopCommands()()
	return s.CLI(ctx, args, stdout, s.Log)
}

// stopCommands keeps a line that comes from the repository or a Pod's log from acting as a workflow command.
func (s Step) stopCommands() (resume func()) {
	token := rand.Text()
	fmt.Fprintf(s.Log, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(s.Log, "\n::%s::\n", token) }
}

func (s Step) check(ctx context.Context, in inputs, dir string) (int, error) {
	var printed bytes.Buffer
	code := s.command(ctx, in.args("--output=json"), &printed)
	if printed.Len() == 0 {
		return code, nil
	}
	result, err := report.Read(&printed)
	if err != nil {
		return code, err
	}
	defer s.stopCommands()()
	return code, errors.Join(report.WriteSummary(s.Log, result, false, report.Normal), report.WriteFiles(dir, result))
}

func (s Step) matrix(ctx context.Context, in inputs) (int, error) {
	var printed, line bytes.Buffer
	if code := s.command(ctx, in.args(), &printed); code != 0 {
		return code, nil
	}
	var matrix struct{ Include *[]json.RawMessage }
	err := errors.Join(json.Unmarshal(printed.Bytes(), &matrix), json.Compact(&line, printed.Bytes()))
	if err != nil || matrix.Include == nil {
		return 0, errors.Join(errors.New("the matrix command printed no matrix: check the input flags"), err)
	}
	count := len(*matrix.Include)
	if count == 0 {
		err = s.appendTo("GITHUB_STEP_SUMMARY", "The change reaches no environment, so there is nothing to test.\n")
	}
	// GitHub fails a job whose matrix is empty, so the workflow asks for the count first.
	return 0, errors.Join(err, s.output("matrix", line.String()), s.output("count", strconv.Itoa(count)))
}

// output takes a value of one line.
func (s Step) output(name, value string) error {
	return s.appendTo("GITHUB_OUTPUT", name+"="+value+"\n")
}

func (s Step) appendTo(variable, text string) error {
	file, err := os.OpenFile(s.Getenv(variable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return fmt.Errorf("writing to %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
