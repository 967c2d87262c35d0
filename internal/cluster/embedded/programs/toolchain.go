package programs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/procgroup"
)

// Built with Go 1.27, this API server serves a broken OpenAPI document.
const (
	goRelease   = "go1.26"
	goToolchain = goRelease + ".8"
)

// toolchain runs the go command in the programs' module.
type toolchain struct {
	dir   string
	env   []string
	group *procgroup.Group
}

// CheckGo fails if there is no go command to build with.
func CheckGo() error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("that needs Go on PATH: install it from https://go.dev/dl, or use --provider kind")
	}
	return nil
}

func newToolchain(ctx context.Context, dir, tempDir string, group *procgroup.Group) (*toolchain, error) {
	t := &toolchain{dir: tempDir, group: group, env: append(os.Environ(),
		"GOTOOLCHAIN=local", "GOWORK=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+tempDir,
		// The compiler spends much of its time collecting garbage; the limit keeps small machines safe.
		"GOGC=400", "GOMEMLIMIT=2500MiB",
	)}
	version, err := t.output(ctx, "env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(version), goRelease+".") {
		t.env = append(t.env, "GOTOOLCHAIN="+goToolchain)
	}
	t.dir = dir
	return t, nil
}

func (t *toolchain) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := t.group.Adopt(exec.CommandContext(ctx, "go", args...))
	cmd.Dir, cmd.Env = t.dir, t.env
	return cmd
}

// output returns what the command printed, also when it failed.
func (t *toolchain) output(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := t.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, goError(args[0], err, strings.Split(stderr.String(), "\n"))
	}
	return out, nil
}

func goError(verb string, err error, lines []string) error {
	var said []string
	for _, line := range lines {
		if line != "" && !strings.HasPrefix(line, "go: downloading") {
			said = append(said, line)
		}
	}
	return fmt.Errorf("go %s: %w\n%s", verb, err, strings.Join(said[:min(len(said), 20)], "\n"))
}
