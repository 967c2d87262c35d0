package programs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/procgroup"
	"github.com/bringup-dev/bringup/internal/pins"
)

var targets = []string{"./controlplane", "tool"}

func buildFlags() []string {
	const stamp = " -X k8s.io/component-base/version."
	version := strings.Split(pins.EmbeddedKubernetes, ".")
	return []string{
		"-gcflags=all=-dwarf=false",
		"-ldflags=-s -w" + stamp + "gitVersion=v" + pins.EmbeddedKubernetes +
			stamp + "gitMajor=" + version[0] + stamp + "gitMinor=" + version[1] + " -X main.VERSION=" + pins.Operator,
	}
}

func build(ctx context.Context, set Set, progress func(Progress)) error {
	if err := CheckGo(); err != nil {
		return err
	}
	tempDir := filepath.Join(set.dir, "tmp")
	if err := os.MkdirAll(tempDir, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	group, err := procgroup.New()
	if err != nil {
		return err
	}
	defer group.Kill()
	// The compilers hold the go command's output open, so they must end too.
	defer context.AfterFunc(ctx, group.Kill)()

	progress(Progress{Step: "downloading the modules of Kubernetes and Flux (first use only)"})
	goTool, err := newToolchain(ctx, filepath.Join(set.dir, "src"), tempDir, group)
	if err != nil {
		return err
	}
	if err := writeModule(ctx, goTool); err != nil {
		return err
	}
	work, err := remainingWork(ctx, goTool)
	if err != nil {
		return err
	}
	if err := compile(ctx, goTool, set, newMeter(work, time.Now()), progress); err != nil {
		return err
	}
	for _, name := range ControlPlane {
		if err := os.Symlink("controlplane", set.Path(name)); err != nil {
			return err
		}
	}
	return writeManifests(set)
}

// remainingWork weighs each package that Go's cache lacks by the size of its source.
func remainingWork(ctx context.Context, goTool *toolchain) (map[string]int64, error) {
	args := slices.Concat([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,Stale"}, buildFlags(), targets)
	out, err := goTool.output(ctx, args...)
	if err != nil {
		return nil, err
	}
	work := map[string]int64{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg struct {
			ImportPath, Dir string
			GoFiles         []string
			Stale           bool
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		if !pkg.Stale {
			continue
		}
		work[pkg.ImportPath] = packageOverhead
		for _, name := range pkg.GoFiles {
			if info, err := os.Stat(filepath.Join(pkg.Dir, name)); err == nil {
				work[pkg.ImportPath] += info.Size()
			}
		}
	}
	return work, nil
}

func compile(ctx context.Context, goTool *toolchain, set Set, meter *meter, progress func(Progress)) error {
	args := slices.Concat([]string{"build", "-v", "-o", set.Path("") + string(filepath.Separator)}, buildFlags(), targets)
	cmd := goTool.command(ctx, args...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var said []string
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if meter.advance(lines.Text()) {
			progress(meter.read(time.Now()))
		} else {
			said = append(said, lines.Text())
		}
	}
	if err := errors.Join(cmd.Wait(), lines.Err()); err != nil {
		return goError("build", err, said)
	}
	progress(Progress{Step: compiling, Fraction: 1})
	return nil
}
