package tofu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

const program = "tofu"

// These would choose another state or delay it, add arguments, log secrets, or lead a provider to a real cluster.
var droppedPrefixes = []string{
	"TF_CLI_ARGS", "TF_WORKSPACE=", "TF_CLOUD_", "TF_LOG", "TF_STATE_PERSIST_INTERVAL=", "TF_VAR_bringup_", "KUBE_", "KUBERNETES_", "HELM_KUBE",
}

// command gives every verb the inputs, since a module's source or its encryption may use them.
func (w *workspace) command(verb string, args ...string) (*exec.Cmd, error) {
	saved, err := w.inputs()
	if err != nil {
		return nil, err
	}
	if verb == "apply" {
		saved.Args = nil // Its plan holds them.
	}
	cmd := exec.Command(program, slices.Concat(strings.Fields(verb), saved.Args, args)...)
	cmd.Dir = w.copyOf(w.module)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return slices.ContainsFunc(droppedPrefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	// A provisioner that writes a kubeconfig must not reach the user's.
	cmd.Env = slices.Concat(cmd.Env, saved.Env, []string{"TF_IN_AUTOMATION=1", "TF_DATA_DIR=" + w.file("data"), "KUBECONFIG=" + w.file("module.kubeconfig")})
	return cmd, nil
}

// run interrupts tofu exactly once when the context ends or bringup is killed, and never kills it:
// a tofu that is killed or interrupted twice forgets the resources that it was making.
func run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	guard := exec.Command("/bin/sh", "-c", "trap '' INT TERM HUP; read -r _ || kill -s INT 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		_, _ = io.WriteString(lifeline, "\n") // It is closed if the guard has done its job.
		_ = guard.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })()
	return errors.Join(cmd.Wait(), context.Cause(ctx))
}

// capture runs a command that changes nothing outside the workspace.
func (w *workspace) capture(ctx context.Context, verb string, args ...string) ([]byte, error) {
	cmd, err := w.command(verb, args...)
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("tofu %s in %s: %w\n%s", verb, w.module, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.Bytes(), nil
}

// stream runs plan, apply or destroy, and shows their progress. They write to a file, since a pipe
// would break when bringup is killed, and take tofu with it.
func (w *workspace) stream(ctx context.Context, verb string, args ...string) error {
	// The tofu of a killed run holds the lock until it has stopped.
	cmd, err := w.command(verb, slices.Concat([]string{"-json", "-input=false", "-lock-timeout=30m"}, args)...)
	if err != nil {
		return err
	}
	log, err := os.CreateTemp(w.entry.Dir, verb+"-*.log")
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	done := make(chan struct{})
	var runErr error
	go func() {
		defer close(done)
		runErr = run(ctx, cmd)
	}()
	faults, readErr := w.follow(log.Name(), done)
	<-done
	if runErr == nil {
		return nil
	}
	return errors.Join(fmt.Errorf("tofu %s in %s: %w", verb, w.module, runErr), errors.Join(faults...), readErr)
}
