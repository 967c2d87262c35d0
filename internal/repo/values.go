package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// MissingValues is a rule.
var MissingValues = rule.Define("missing-values", "valuesFrom names a ConfigMap, Secret or key that does not exist.")

// mergedValues are those of a release, as far as they are known offline.
type mergedValues struct {
	values map[string]any
	// lacking names a whole file of values that only a cluster has.
	lacking string
	fault   *finding.Finding
}

// mergeValues has Flux's own code merge valuesFrom and values. Data gives what a ConfigMap or Secret will hold.
func (r *Repository) mergeValues(release *Object, data func(object.ID) (map[string]string, bool)) mergedValues {
	var merged mergedValues
	var references []meta.ValuesReference
	held := holders{data: map[object.ID]map[string]string{}}
	for _, ref := range release.Spec().Values() {
		var parsed meta.ValuesReference
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(ref.Entry, &parsed) // The rule schema reports a wrong type.
		content, found := data(ref.ID)
		text, hasKey := content[parsed.GetValuesKey()]
		hidden := hasKey && parsed.TargetPath == "" && (parseValues([]byte(text)) == nil && Unresolved(text) || text == "{}" && r.Find(ref.ID) != nil && r.Find(ref.ID).Encrypted)
		if !hidden && (hasKey || found && r.holdsAllKeys(ref.ID) || !found && ref.Optional && r.Maker(ref.ID) == nil) {
			references = append(references, parsed)
			if found {
				held.data[ref.ID] = config.Overlaid(held.data[ref.ID], content)
			}
			continue
		}
		if parsed.TargetPath == "" {
			merged.lacking = fmt.Sprintf("the values in %s are not known offline", ref.ID)
			continue
		}
		references, held.data[ref.ID] = append(references, parsed), config.Overlaid(held.data[ref.ID], map[string]string{parsed.GetValuesKey(): Placeholder})
	}
	own := runtime.DeepCopyJSON(object.Map(release.Object, "spec", "values"))
	values, err := chartutil.ChartValuesFromReferences(context.Background(), logr.Discard(), held, release.ID.Namespace, own, references...)
	if merged.values = values; err != nil {
		merged.values, merged.fault = own, new(valuesFinding(release, held, err))
	}
	return merged
}

// holdsAllKeys reports whether a ConfigMap or Secret will have no other keys than those of its manifest.
func (r *Repository) holdsAllKeys(id object.ID) bool {
	if r.objects[id] == nil || r.owners[id] == nil || r.Maker(id) != nil {
		return false
	}
	_, exact := reference.Keys(r.objects[id].Unstructured)
	return exact
}

func valuesFinding(release *Object, held holders, err error) finding.Finding {
	f := release.Finding(MissingValues, "Flux cannot merge the values of valuesFrom", "Give each entry a key that holds a YAML mapping, or a targetPath that fits.", "spec", "valuesFrom")
	failed, ok := errors.AsType[*chartutil.ErrValuesReference](err)
	if !ok {
		return f
	}
	id := object.New(schema.GroupKind{Kind: failed.Kind}, failed.Name.Namespace, failed.Name.Name)
	for i, ref := range release.Spec().Values() {
		if ref.ID == id && cmp.Or(object.String(ref.Entry, "valuesKey"), "values.yaml") == failed.Key {
			f.File, f.Line = release.Place("spec", "valuesFrom", strconv.Itoa(i), "valuesKey")
		}
	}
	// The parser's own words may quote a Secret.
	f.Message = fmt.Sprintf("the key %s of %s holds no values that Flux can merge", failed.Key, id)
	if errors.Is(err, chartutil.ErrKeyNotFound) {
		var keys []string
		for key := range held.data[id] {
			keys = append(keys, key)
		}
		f.Message = fmt.Sprintf("valuesFrom reads the key %s of %s, which has no such key", failed.Key, id)
		f.Fix = fmt.Sprintf("Set valuesKey to one that it has, such as %s, or add the key.", spelling.Nearest(failed.Key, keys))
	}
	return f
}

// holders answers for a cluster that has some ConfigMaps and Secrets. Only Get is ever called.
type holders struct {
	client.Client
	data map[object.ID]map[string]string
}

func (h holders) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := object.ConfigMap
	secret, isSecret := into.(*corev1.Secret)
	if isSecret {
		kind = object.Secret
	}
	data, found := h.data[object.New(kind, key.Namespace, key.Name)]
	switch {
	case !found:
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name)
	case isSecret:
		secret.Data = map[string][]byte{}
		for name, value := range data {
			secret.Data[name] = []byte(value)
		}
	default:
		into.(*corev1.ConfigMap).Data = data
	}
	return nil
}

// Values merges the values of a HelmRelease as Flux does. It leaves out those that no manifest or stand-in holds.
func (r *Repository) Values(release *Object) map[string]any { return r.valuesOf(release).values }

// WholeValues is Values for a caller that cannot do without any.
func (r *Repository) WholeValues(release *Object) (map[string]any, error) {
	for _, ref := range release.Spec().Values() {
		if r.Find(ref.ID) == nil && !ref.Optional {
			return nil, fmt.Errorf("no manifest holds %s, which its valuesFrom names", ref.ID)
		}
	}
	merged := r.valuesOf(release)
	if merged.fault != nil {
		return nil, errors.New(merged.fault.Message)
	} else if merged.lacking != "" {
		return nil, errors.New(merged.lacking)
	}
	return merged.values, nil
}

func (r *Repository) valuesOf(release *Object) mergedValues {
	return r.mergeValues(release, func(id object.ID) (map[string]string, bool) {
		if holder := r.Find(id); holder != nil {
			return plainData(holder), true
		}
		return nil, false
	})
}

// PlaceOfValue returns where a release's value is written: in its spec.values, or in what valuesFrom names.
func (r *Repository) PlaceOfValue(release *Object, path ...string) (file string, line int) {
	inline := append([]string{"spec", "values"}, path...)
	if object.At(release.Object, inline...) != nil {
		return release.Place(inline...)
	}
	for _, ref := range slices.Backward(release.Spec().Values()) {
		holder, key := r.Find(ref.ID), cmp.Or(object.String(ref.Entry, "valuesKey"), "values.yaml")
		if target := object.String(ref.Entry, "targetPath"); target != "" || holder == nil {
			if target == strings.Join(path, ".") && target != "" {
				return release.Place(ref.Field...)
			}
		} else if file, line := holder.placeInText(key, path); line > 0 {
			return file, line
		}
	}
	return release.Place(inline...)
}

// placeInText finds a field of the YAML that a ConfigMap or Secret holds under a key. The line is 0 if there is none.
func (o *Object) placeInText(key string, path []string) (file string, line int) {
	written := *o
	if o.Unsubstituted != nil {
		written = *newObject(o.Unsubstituted)
	}
	text := []byte(plainData(&written)[key])
	roots, _ := manifest.Parse(text)
	if len(roots) == 0 || len(path) == 0 || manifest.Field(roots[0], path...) == nil {
		return "", 0
	}
	name, _ := manifest.Child(manifest.Field(roots[0], path[:len(path)-1]...), path[len(path)-1])
	if o.document == nil && o.origin != nil {
		for _, read := range o.origin.read {
			if content, _ := o.origin.unit.content.Get(read); bytes.Equal(content.Data, text) {
				return o.origin.unit.content.locate(read), name.Line
			}
		}
	}
	field := "stringData"
	if o.ID.Is(object.ConfigMap) {
		field = "data"
	}
	if o.document == nil || object.At(o.Object, field, key) == nil {
		return o.File, o.Line
	}
	// Only a block keeps the lines of its text.
	if node := manifest.Field(o.document.Root(), slices.Concat(o.within, []string{field, key})...); node != nil && node.Style == yaml.LiteralStyle {
		return o.File, node.Line + name.Line
	}
	return o.File, o.LineOf(field, key)
}
