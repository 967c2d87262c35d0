package chart

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// valuesOf returns those of a chart's entry, or else what Flux would make of its HelmRelease.
func valuesOf(ctx context.Context, r *repo.Repository, c *repo.Chart) (map[string]any, error) {
	if c.Values != "" || c.HelmRelease == nil {
		return runtime.DeepCopyJSON(c.Overrides), nil
	}
	spec := object.Map(c.HelmRelease.DeepCopy().Object, "spec")
	var references []meta.ValuesReference
	for _, fields := range object.Maps(spec, "valuesFrom") {
		var reference meta.ValuesReference
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &reference); err != nil {
			return nil, err
		}
		references = append(references, reference)
	}
	values, err := chartutil.ChartValuesFromReferences(ctx, logr.Discard(), manifests{r: r}, c.HelmRelease.ID.Namespace, object.Map(spec, "values"), references...)
	if err != nil {
		return nil, fmt.Errorf("%w. Declare it under standIns, or give this entry a file of values", err)
	}
	return values, nil
}

// manifests answers for a cluster that has the repository's ConfigMaps and Secrets. Only Get is ever called.
type manifests struct {
	client.Client
	r *repo.Repository
}

func (m manifests) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := object.ConfigMap
	secret, isSecret := into.(*corev1.Secret)
	if isSecret {
		kind = object.Secret
	}
	found := m.r.Find(object.New(kind, key.Namespace, key.Name))
	if found == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, into); err != nil || !isSecret {
		return err
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for name, value := range secret.StringData {
		secret.Data[name] = []byte(value)
	}
	return nil
}

// replaceValues does what a HelmChart's valuesFiles do. They are paths of a local source, or else of the chart.
func replaceValues(chart *helmchart.Chart, source repo.ChartSource) error {
	if len(source.ValuesFiles) == 0 {
		return nil
	}
	files := slices.Clone(chart.Raw)
	if source.Files != nil && source.Files.IsDir(source.Chart) {
		files = nil
		for _, file := range source.Files.Files {
			files = append(files, &common.File{Name: file.Path, Data: file.Data})
		}
	}
	chart.Values = map[string]any{}
	for _, name := range source.ValuesFiles {
		i := slices.IndexFunc(files, func(file *common.File) bool { return file.Name == path.Clean(name) })
		if i < 0 && source.Lenient {
			continue
		} else if i < 0 {
			return fmt.Errorf("it has no file %s, which valuesFiles lists", name)
		}
		values, err := loader.LoadValues(bytes.NewReader(files[i].Data))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		chart.Values = loader.MergeMaps(chart.Values, values)
	}
	return nil
}
