//go:build !linux

package embedded

import "os/exec"

func startWithSlack(cmd *exec.Cmd) error { return cmd.Start() }
