package tofu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Override files are merged in the order of their names.
const overrideFile = "zzz_bringup_override.tf.json"

// workspace is a copy of the repository in the entry's folder, with the state beside it.
// It is all that a destroy needs, whatever has become of the checkout.
type workspace struct {
	entry    *ledger.Entry
	module   string
	progress cluster.Progress
	// bucket, if there is one, has a copy of the workspace. kept is what it was last given of each file.
	bucket *bucket
	kept   map[string][]byte
}

func newWorkspace(entry *ledger.Entry, module string, progress cluster.Progress) *workspace {
	return &workspace{entry: entry, module: filepath.Clean(module), progress: progress, kept: map[string][]byte{}}
}

func (w *workspace) file(name ...string) string {
	return filepath.Join(w.entry.Dir, filepath.Join(name...))
}

func (w *workspace) copyOf(name string) string { return w.file("repository", name) }
func (w *workspace) statePath() string         { return w.file(stateFile) }
func (w *workspace) planPath() string          { return w.file("tofu.tfplan") }
func (w *workspace) inputsPath() string        { return w.file(inputsFile) }

// inputs are what the plan was given, and the destroy needs again.
type inputs struct{ Args, Env []string }

func (w *workspace) inputs() (saved inputs, err error) {
	err = readJSON(w.inputsPath(), &saved)
	return saved, err
}

// fill copies the whole repository, since a module may use any folder of it.
func (w *workspace) fill(ctx context.Context, spec cluster.Spec) error {
	tree, err := snapshot.Take(ctx, spec.Dir)
	if err != nil {
		return err
	}
	folders := map[string]bool{filepath.ToSlash(w.module): true}
	for _, f := range tree.Files {
		if isState(f.Path) {
			continue
		}
		mode := fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if err := write(w.copyOf(f.Path), f.Content(), mode); err != nil {
			return err
		}
		for folder := path.Dir(f.Path); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if err := w.copyLinks(spec.Dir, folder); err != nil {
			return err
		}
	}
	if entries, _ := os.ReadDir(w.copyOf(w.module)); !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isSource(e.Name()) }) {
		return spec.Settings.Faultf("tofu.module", "Git ignores the files of %s, so they are not copied: take them out of .gitignore", w.module)
	}
	return errors.Join(w.overrideBackend(), w.saveInputs(spec))
}

func (w *workspace) overrideBackend() error {
	backend := map[string]any{"terraform": map[string]any{"backend": map[string]any{"local": map[string]any{"path": w.statePath()}}}}
	return writeJSON(w.copyOf(filepath.Join(w.module, overrideFile)), backend)
}

// isState keeps a real state from being migrated into the run's own, which would end in its destruction.
func isState(name string) bool {
	return strings.Contains(name, ".tfstate") || strings.Contains("/"+name, "/.terraform/")
}

// copyLinks keeps the symlinks by which modules share files, and which a snapshot drops.
func (w *workspace) copyLinks(dir, folder string) error {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		target, notLink := os.Readlink(filepath.Join(dir, name))
		if notLink == nil && !isState(name) && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(folder, target)) {
			err = errors.Join(err, os.MkdirAll(w.copyOf(folder), 0o700), os.Symlink(target, w.copyOf(name)))
		}
	}
	return err
}

func (w *workspace) saveInputs(spec cluster.Spec) error {
	var saved inputs
	for _, name := range spec.Settings.Tofu.VarFiles {
		// Git often ignores these.
		data, err := readInside(spec.Dir, name)
		if err == nil {
			err = write(w.copyOf(name), data, 0o600)
		}
		if err != nil {
			return err
		}
		// A sweep may have the copy in another folder.
		relative, err := filepath.Rel(w.module, name)
		if err != nil {
			return err
		}
		saved.Args = append(saved.Args, "-var-file="+relative)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Settings.Tofu.Variables)) {
		value := strings.ReplaceAll(spec.Settings.Tofu.Variables[name], "${bringup_name}", w.entry.Name)
		saved.Args = append(saved.Args, "-var="+name+"="+value)
	}
	// Given this way, a variable that the module does not declare is no error.
	for name, value := range runVariables(w.entry.Record, spec.Settings) {
		saved.Env = append(saved.Env, "TF_VAR_bringup_"+name+"="+value)
	}
	return writeJSON(w.inputsPath(), saved)
}

func runVariables(record ledger.Record, settings config.Settings) map[string]string {
	variables := map[string]string{
		"name": record.Name, "owner": record.Owner, "env": record.Env, "expires": record.ExpiresAt.UTC().Format(time.RFC3339),
	}
	if settings.KubernetesVersion != "" {
		variables["kubernetes_version"] = strings.TrimPrefix(settings.KubernetesVersion, "v")
	}
	return variables
}

// initialize asks tofu where the state is, rather than trust that bringup's override came last.
func (w *workspace) initialize(ctx context.Context) error {
	if err := w.checkOverrides(); err != nil {
		return err
	}
	if _, err := w.capture(ctx, "init", "-input=false", "-no-color"); err != nil {
		return err
	}
	var chosen struct {
		Backend struct {
			Type   string
			Config struct{ Path string }
		}
	}
	if err := readJSON(w.file("data", "terraform.tfstate"), &chosen); err != nil {
		return err
	}
	if chosen.Backend.Type != "local" || chosen.Backend.Config.Path != w.statePath() {
		return fmt.Errorf("tofu chose a %s backend that is not the run's own, so nothing is applied", chosen.Backend.Type)
	}
	return nil
}

// checkOverrides comes before init, which would already connect to a backend.
func (w *workspace) checkOverrides() error {
	entries, err := os.ReadDir(w.copyOf(w.module))
	for _, entry := range entries {
		if name := entry.Name(); name > overrideFile && isSource(name) && strings.Contains(name, "_override.") {
			return config.Usagef("%s could replace the run's private backend: rename it, so that it sorts before %s", filepath.Join(w.module, name), overrideFile)
		}
	}
	return err
}

// readInside follows no link that leaves the folder.
func readInside(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}

func write(name string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, mode)
}

func writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(name, data, 0o600)
}

func readJSON(name string, into any) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
