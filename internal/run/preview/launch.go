package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/bringup-dev/bringup/internal/supervisor"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/run"
)

// HostCommand is the hidden subcommand of "preview" that calls Host.
const HostCommand = "host"

// launch starts a host, and follows its first run. An interrupt closes the host's stdin, as this process's death would.
func launch(ctx context.Context, book ledger.Ledger, request Request, progress run.Progress) (Result, error) {
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(self, "preview", HostCommand)
	// In a session of its own, it has no terminal to be closed or interrupted from.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(os.Environ(), "BRINGUP_STATE_DIR="+book.Dir, supervisor.Off)
	cmd.Stderr = &stderr
	lifeline, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return Result{}, err
	}
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("starting the preview's process: %w", err)
	}
	_ = json.NewEncoder(lifeline).Encode(request) // A host that cannot read gives no reply.
	context.AfterFunc(ctx, func() { _ = lifeline.Close() })

	events := json.NewDecoder(stdout)
	next := func() (reply, error) {
		answer, err := receive(events, progress)
		if err != nil {
			_ = cmd.Wait() // Its state says how it ended.
			return answer, fmt.Errorf("the preview's process ended (%s); 'bringup sweep' removes what it left\n%s", cmd.ProcessState, bytes.TrimSpace(stderr.Bytes()))
		}
		if answer.Preview == nil {
			_ = cmd.Wait() // It has said all.
		}
		if answer.Again {
			return answer, errNameTaken
		}
		return answer, answer.err()
	}
	answer, err := next()
	result := Result{Report: answer.Report, Preview: answer.Preview}
	if request.Foreground && answer.Preview != nil {
		result.Wait = func() error {
			_, err := next()
			return err
		}
	}
	return result, err
}
