package programs

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/bringup-dev/bringup/internal/pins"
)

const (
	operatorFolder = "flux-operator"
	// Admission learns of a new CRD only at a poll that this file times, and until then refuses what a policy would change.
	schemaPollFile = "apiserver/pkg/admission/plugin/policy/mutating/patch/typeconverter.go"
)

// copied is a module that is built from a changed copy, so that go.sum does not cover it.
type copied struct{ module, sum, folder string }

var copies = []copied{
	{"github.com/controlplaneio-fluxcd/flux-operator@v" + pins.Operator, "h1:jByuiWYtjSJxucGHuz68tV0DeVFz5CYrKQYfxAwE7lE=", operatorFolder},
	{"k8s.io/apiserver@v0" + strings.TrimPrefix(pins.EmbeddedKubernetes, "1"), "h1:MGSg2SkdfuytiDEcRylT5mQFmmSsbx90XFUO67Y4bsQ=", "apiserver"},
}

// patch is a change to a copied module, which has to fit in exactly one place.
type patch struct{ file, pattern, replacement string }

var patches = []patch{
	// The operator asks for a newer Go than it needs.
	{operatorFolder + "/go.mod", `(?m)^go 1\.\S+$`, "go 1.26.0"},
	{schemaPollFile, `5\*time\.Second`, "SchemaPollPeriod"},
	{schemaPollFile, `\z`, "\nvar SchemaPollPeriod = 5 * time.Second\n"},
}

func (p patch) apply(dir string) error {
	path, pattern := filepath.Join(dir, p.file), regexp.MustCompile(p.pattern)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if places := len(pattern.FindAll(text, -1)); places != 1 {
		return fmt.Errorf("the patch to %s no longer applies: %s is in %d places, not one", p.file, p.pattern, places)
	}
	return os.WriteFile(path, pattern.ReplaceAllLiteral(text, []byte(p.replacement)), 0o644)
}

func writeModule(ctx context.Context, goTool *toolchain) error {
	if err := os.MkdirAll(goTool.dir, 0o755); err != nil {
		return err
	}
	for _, module := range copies {
		if err := module.write(ctx, goTool); err != nil {
			return err
		}
	}
	for _, change := range patches {
		if err := change.apply(goTool.dir); err != nil {
			return err
		}
	}
	return writeFiles(goTool.dir, map[string]string{
		"go.mod":               goMod,
		"go.sum":               goSum,
		"controlplane/main.go": controlPlaneMain,
		// The operator embeds a web interface that its module lacks.
		operatorFolder + "/web/dist/index.html": "",
	})
}

func (c copied) write(ctx context.Context, goTool *toolchain) error {
	// The command fails on the operator's go line, after it has fetched the module.
	out, runErr := goTool.output(ctx, "mod", "download", "-json", c.module)
	var module struct{ Zip, Sum, Error string }
	if err := json.Unmarshal(out, &module); err != nil || module.Zip == "" {
		return fmt.Errorf("downloading %s: %s %w", c.module, module.Error, errors.Join(runErr, err))
	}
	if module.Sum != c.sum {
		return fmt.Errorf("%s has checksum %s, not the pinned %s", c.module, module.Sum, c.sum)
	}
	archive, err := zip.OpenReader(module.Zip)
	if err != nil {
		return err
	}
	defer archive.Close()
	files, err := fs.Sub(archive, c.module)
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(goTool.dir, c.folder), files)
}

// writeManifests gives the operator's config the layout that its releases publish.
func writeManifests(set Set) error {
	install, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).
		Run(filesys.MakeFsOnDisk(), filepath.Join(set.OperatorConfig(), "default"))
	if err != nil {
		return err
	}
	text, err := install.AsYaml()
	if err != nil {
		return err
	}
	data := filepath.Join(set.OperatorConfig(), "data")
	flux := filepath.Join("flux", "v"+pins.Flux)
	return errors.Join(
		os.CopyFS(filepath.Join(set.Manifests(), flux), os.DirFS(filepath.Join(data, flux))),
		os.CopyFS(filepath.Join(set.Manifests(), "flux-images"), os.DirFS(filepath.Join(data, "flux-images"))),
		writeFiles(set.Manifests(), map[string]string{"flux-operator/install.yaml": string(text)}),
	)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
