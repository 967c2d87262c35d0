// Package charts packs the components' Helm charts from their Go modules, as their releases do.
package charts

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/scripts/internal/module"
	"github.com/bringup-dev/bringup/scripts/internal/oci"
)

//go:embed charts.go
var source string

// externalSecretsPinned is the release that the bundled repository names. It cannot be built from its Go module,
// so an older one is served under its tag, with an annotation that says so.
const externalSecretsPinned = "2.9.0"

type chart struct {
	repository string
	version    string
	module     module.Pin
	dir        string
	// finish does what the project's release scripts do beyond setting the versions.
	finish func(c *contents) error
}

type contents struct {
	moduleDir string
	metadata  map[string]any
	files     oci.Files
	// annotations are those of its OCI manifest.
	annotations map[string]string
}

func all() []chart {
	return []chart{
		{"quay.io/jetstack/charts/cert-manager", module.CertManager.Version, module.CertManager, "deploy/charts/cert-manager", nil},
		{"quay.io/jetstack/charts/cert-manager", module.PreviousCertManager.Version, module.PreviousCertManager, "deploy/charts/cert-manager", nil},
		{"quay.io/jetstack/charts/trust-manager", module.TrustManager.Version, module.TrustManager, "deploy/charts/trust-manager", nil},
		{"docker.io/envoyproxy/gateway-helm", module.EnvoyGateway.Version, module.EnvoyGateway, "charts/gateway-helm", fillGatewayImage},
		{
			"ghcr.io/external-secrets/charts/external-secrets", externalSecretsPinned,
			module.ExternalSecrets, "deploy/charts/external-secrets", finishExternalSecrets,
		},
	}
}

// Layout returns the folder of an OCI layout with every chart.
func Layout(ctx context.Context) (string, error) {
	inputs := []any{source}
	for _, c := range all() {
		inputs = append(inputs, c.module)
	}
	return oci.Cached(ctx, "charts", inputs, func(layout *oci.Layout) error {
		for _, c := range all() {
			if err := c.pack(ctx, layout); err != nil {
				return fmt.Errorf("%s: %w", c.repository, err)
			}
		}
		return nil
	})
}

func (c chart) pack(ctx context.Context, layout *oci.Layout) error {
	read, err := c.read(ctx)
	if err != nil {
		return err
	}
	read.metadata["version"], read.metadata["appVersion"] = c.version, c.module.Version
	if c.finish != nil {
		if err := c.finish(read); err != nil {
			return err
		}
	}
	metadata, err := yaml.Marshal(read.metadata)
	if err != nil {
		return err
	}
	read.files["Chart.yaml"] = oci.Text(string(metadata))
	archive := oci.Files{}
	for name, file := range read.files {
		archive[path.Join(path.Base(c.repository), name)] = file
	}
	return layout.AddArtifact(c.repository+":"+c.version, oci.Artifact{
		ConfigType:  "application/vnd.cncf.helm.config.v1+json",
		LayerType:   "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
		Config:      read.metadata,
		Annotations: read.annotations,
		Files:       archive,
	})
}

func (c chart) read(ctx context.Context) (*contents, error) {
	moduleDir, err := c.module.Download(ctx)
	if err != nil {
		return nil, err
	}
	read := &contents{moduleDir: moduleDir, files: oci.Files{}}
	if err := read.files.AddTree("", filepath.Join(moduleDir, c.dir), "tests", "ci", "README*", "Chart.lock", "templates/crds/README.md"); err != nil {
		return nil, err
	}
	return read, yaml.Unmarshal(read.files["Chart.yaml"].Content, &read.metadata)
}

func fillGatewayImage(c *contents) error {
	fill := strings.NewReplacer(
		"${GatewayImage}", "docker.io/envoyproxy/gateway:"+module.EnvoyGateway.Version,
		"${GatewayImagePullPolicy}", "IfNotPresent",
	)
	c.files["values.yaml"] = oci.Text(fill.Replace(string(c.files["values.tmpl.yaml"].Content)))
	delete(c.files, "values.tmpl.yaml")
	return nil
}

// finishExternalSecrets adds the CRDs, and drops the optional Bitwarden subchart, which is not in the module.
func finishExternalSecrets(c *contents) error {
	c.annotations = map[string]string{
		"dev.bringup.stand-in": fmt.Sprintf("External Secrets %s ran in place of %s", strings.TrimPrefix(module.ExternalSecrets.Version, "v"), externalSecretsPinned),
	}
	delete(c.metadata, "dependencies")
	crds, err := os.ReadFile(filepath.Join(c.moduleDir, "deploy/crds/bundle.yaml"))
	literal := strings.ReplaceAll(string(crds), "{{", `{{ "{{" }}`)
	c.files["templates/crds/bundle.yaml"] = oci.Text("{{- if .Values.installCRDs }}\n" + literal + "{{- end }}\n")
	return err
}
