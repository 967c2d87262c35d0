package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	ssautil "github.com/fluxcd/pkg/ssa/utils"
	"helm.sh/helm/v4/pkg/action"
	helmloader "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// usualTimeout is Helm's and Flux's.
const usualTimeout = 5 * time.Minute

// silenceHelm keeps Helm's warnings, which quote values, out of the output.
var silenceHelm = sync.OnceFunc(func() { slog.SetDefault(slog.New(slog.DiscardHandler)) })

// Release is a fetched chart with its values, and the names under which Flux will look for it.
type Release struct {
	fetched                  Package
	chart                    *helmchart.Chart
	values                   map[string]any
	name, namespace, storage string
	timeout                  time.Duration
	// managed is set when Flux takes it over.
	managed bool
}

// NewRelease joins a chart to its entry in the settings.
func NewRelease(r *repo.Repository, c *repo.Chart, fetched Package) (*Release, error) {
	chart, err := fetched.load()
	if err != nil {
		return nil, err
	}
	values, err := valuesOf(r, c)
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	var needed []helmloader.Dependency
	for _, dependency := range chart.Metadata.Dependencies {
		needed = append(needed, dependency)
	}
	if err := action.CheckDependencies(chart, needed); err != nil {
		return nil, config.Usagef("its dependencies are %w. Keep them in the chart, or name a packaged one", err)
	}
	namespace := cmp.Or(c.Namespace, metav1.NamespaceDefault)
	release := &Release{
		fetched: fetched, chart: chart, values: values,
		name: cmp.Or(c.Name, chart.Name()), namespace: namespace, storage: namespace, timeout: usualTimeout,
	}
	if c.HelmRelease != nil {
		spec := c.HelmRelease.Spec()
		release.name, release.namespace, release.storage = spec.ReleaseName(), spec.TargetNamespace(), spec.StorageNamespace()
		release.timeout, release.managed = max(spec.Timeout("install"), usualTimeout), true
	}
	return release, nil
}

// Version is that of the chart.
func (r *Release) Version() string { return r.chart.Metadata.Version }

// Namespaces lists those that Install needs.
func (r *Release) Namespaces() []string { return slices.Compact([]string{r.namespace, r.storage}) }

func (r *Release) newInstall(helm *action.Configuration) *action.Install {
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace = r.name, r.namespace
	// A chart's schema may refer to any URL or file, which Helm would read from the user's machine.
	install.SkipSchemaValidation = true
	return install
}

// capabilities are what a chart may know of the cluster.
type capabilities struct {
	version *common.KubeVersion
	apis    common.VersionSet
}

// CRDs returns those of the chart's crds folders and templates, as `helm template --include-crds` shows them.
func (r *Release) CRDs(ctx context.Context, client *kube.Client) ([]*unstructured.Unstructured, error) {
	version, versionErr := client.Discovery().ServerVersion()
	apis, apisErr := action.GetVersionSet(client.Discovery())
	if err := errors.Join(versionErr, apisErr); err != nil {
		return nil, err
	}
	return r.render(ctx, capabilities{&common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}, apis})
}

// render takes the chart's own values where those of a HelmRelease give no CRD: it often switches off what its bootstrap brings.
func (r *Release) render(ctx context.Context, cluster capabilities) ([]*unstructured.Unstructured, error) {
	crds, err := r.renderWith(ctx, cluster, r.values)
	if err != nil && r.managed {
		if usual, usualErr := r.renderWith(ctx, cluster, nil); usualErr == nil {
			return usual, nil
		}
	}
	return crds, err
}

func (r *Release) renderWith(ctx context.Context, cluster capabilities, values map[string]any) ([]*unstructured.Unstructured, error) {
	chart, err := r.fetched.load()
	if err != nil {
		return nil, err
	}
	install := r.newInstall(action.NewConfiguration())
	install.DryRunStrategy, install.IncludeCRDs = action.DryRunClient, true
	install.KubeVersion, install.APIVersions = cluster.version, cluster.apis
	rendered, err := install.RunWithContext(ctx, chart, values)
	if err != nil {
		return nil, config.Usagef("%w. If the values need more than the cluster has before Flux, give this entry a file of values", err)
	}
	objects, err := ssautil.ReadObjects(strings.NewReader(rendered.(*releasev1.Release).Manifest))
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	objects = slices.DeleteFunc(objects, func(u *unstructured.Unstructured) bool { return !object.Of(u).Is(object.CRD) })
	if len(objects) == 0 {
		return nil, config.Usagef("with these values, version %s has no CRD. Switch them on in the values, or remove this entry", r.Version())
	}
	return objects, nil
}

// Install does what `helm upgrade --install --wait --wait-for-jobs` does, but leaves a release alone that Flux has installed.
func (r *Release) Install(ctx context.Context, client *kube.Client) error {
	helm := action.NewConfiguration()
	if err := helm.Init(connection{client, r.namespace}, r.storage, "secret"); err != nil {
		return err
	}
	wait := []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	_, err := helm.Releases.History(r.name)
	if err == nil && !r.managed {
		upgrade := action.NewUpgrade(helm)
		upgrade.Namespace, upgrade.SkipSchemaValidation, upgrade.ForceConflicts = r.namespace, true, true
		upgrade.WaitStrategy, upgrade.WaitOptions, upgrade.WaitForJobs, upgrade.Timeout = helmkube.StatusWatcherStrategy, wait, true, r.timeout
		_, err = upgrade.RunWithContext(ctx, r.name, r.chart, r.values)
	}
	if !errors.Is(err, driver.ErrReleaseNotFound) {
		return err
	}
	install := r.newInstall(helm)
	install.TakeOwnership, install.ForceConflicts = true, true
	install.WaitStrategy, install.WaitOptions, install.WaitForJobs, install.Timeout = helmkube.StatusWatcherStrategy, wait, true, r.timeout
	if _, err = install.RunWithContext(ctx, r.chart, r.values); err == nil {
		return nil
	}
	// Helm stores a release once it has rendered the chart, and the cluster has its kinds.
	if _, stored := helm.Releases.History(r.name); errors.Is(stored, driver.ErrReleaseNotFound) {
		return config.Usagef("%w. Correct the values, or list what the chart needs before it", err)
	}
	return fmt.Errorf("it did not come up: %w", err)
}

// connection gives Helm the test cluster, and never the user's kubeconfig.
type connection struct {
	client    *kube.Client
	namespace string
}

func (c connection) ToRESTConfig() (*rest.Config, error) {
	return rest.CopyConfig(c.client.Config), nil
}

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return memory.NewMemCacheClient(c.client.Discovery()), nil
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) {
	c.client.Mapper.Reset()
	return c.client.Mapper, nil
}

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}
