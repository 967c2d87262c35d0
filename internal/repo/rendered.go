package repo

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo/helm"
)

// Release is what rendering tells of a HelmRelease, beside its objects.
type Release struct {
	// Chart, Version and AppVersion are as Chart.yaml gives them. Digest is that of the chart's content.
	Chart, Version, AppVersion, Digest string
	// Unversioned identifies the content of a chart in a Git source, if Flux only takes it anew when its version changes.
	Unversioned string
	// ChartFile is the Chart.yaml of one in the repository.
	ChartFile string
	// Values are those of the release, merged as Flux does. They may hold secrets.
	Values map[string]any
	// Ignored lists the keys of Values that the chart never reads.
	Ignored []helm.Ignored
	// Unmatched holds the path, below postRenderers, of each patch or image that finds nothing to change.
	Unmatched [][]string
	// KubeVersion is the chart's range of Kubernetes versions, if the environment's is outside it.
	KubeVersion string
	// Lacking names a file of values that only a cluster has. The objects are then those without it.
	Lacking string
	// Guessed is set when some of the values are placeholders, or lacking, and the chart does not render with them.
	Guessed bool
	// Demands lists the CRDs without which the chart refuses to render.
	Demands []object.ID
	// Later holds the hooks that an install does not run: those of upgrades, tests and deletion.
	Later []*Object
}

// Partial reports whether the chart was rendered without some of its values. The release may be nil.
func (r *Release) Partial() bool { return r != nil && r.Lacking != "" }

// AppliesServerSide reports whether Helm installs a release by server-side apply, which refuses a field that it does not know.
func (u *Unit) AppliesServerSide(b flux.Behaviour) bool {
	chosen, set := object.At(u.Object.Object, "spec", "install", "serverSideApply").(bool)
	return chosen || !set && !b.Helm3Wait
}

// Rendered says how a chart made an object.
type Rendered struct {
	// Release is the HelmRelease.
	Release *Unit
	// Template is its file, as Helm names it: CHART/templates/NAME.yaml.
	Template string
	// Hooks lists the events at which Helm applies it, such as pre-install, in the order of Weight.
	Hooks  []string
	Weight int
	// Upfront is set for a CRD of the crds folder, which Flux applies before the rest and never deletes.
	Upfront bool
	// Lookup is set when the template asks the cluster for objects. Here it found none.
	Lookup bool
	// Random lists the fields that hold a random value, a key or the time. Here these are the same in every run.
	Random [][]string
	// IfServed is set when the chart leaves the object out unless the cluster already has a CRD that it asks for.
	IfServed bool

	// locate finds a value of the release.
	locate func(path ...string) (string, int)
}

// The hooks that an install runs.
const (
	PreInstall  = "pre-install"
	PostInstall = "post-install"
)

var hookEvents = strings.Fields("pre-install post-install pre-delete post-delete pre-upgrade post-upgrade pre-rollback post-rollback test test-success")

// IsHook reports whether Helm applies the object at an event, and not with the rest of its release.
func (o *Object) IsHook() bool { return o.Rendered != nil && len(o.Rendered.Hooks) > 0 }

// IsOwn reports whether the object comes from the repository's own manifests, and not from a chart or a download.
func (o *Object) IsOwn() bool { return o.Rendered == nil && !o.fetched }

// renderedObjects makes the objects of a result as Helm would apply them. Later holds the hooks that no install runs.
func (r *reader) renderedObjects(u *Unit, job helm.Job, result *helm.Result) (objects, later []*Object) {
	for _, each := range result.Objects {
		var fields map[string]any
		_ = utiljson.Unmarshal(each.JSON, &fields) // The worker wrote it.
		o := newObject(fields)
		o.File, o.Line = u.File, u.Line
		o.Rendered = &Rendered{Release: u, Template: each.Template, Upfront: each.Upfront, Lookup: each.Lookup, Random: each.Random,
			locate: func(path ...string) (string, int) { return r.PlaceOfValue(u.Object, path...) }}
		// Once all CRDs are known, cluster-wide objects of theirs lose the namespace again.
		if kind := o.ID.GroupKind(); o.ID.Namespace == "" && !reference.ClusterWide(kind) && (r.Namespaced(kind) || !object.IsBuiltIn(kind.Group)) {
			o.ID.Namespace = job.Namespace
			o.SetNamespace(job.Namespace)
		}
		if hooks := object.String(fields, "metadata", "annotations", helm.HookAnnotation); hooks != "" && !each.Upfront {
			o.Rendered.Hooks = strings.FieldsFunc(strings.ToLower(hooks), func(c rune) bool { return c == ',' || c == ' ' })
			o.Rendered.Weight, _ = strconv.Atoi(object.String(fields, "metadata", "annotations", helm.HookAnnotation+"-weight"))
		}
		addMetadata(o, u, job)
		runs := slices.Contains(o.Rendered.Hooks, PreInstall) || slices.Contains(o.Rendered.Hooks, PostInstall)
		switch {
		// Helm drops an object with a hook that it does not know.
		case slices.ContainsFunc(o.Rendered.Hooks, func(event string) bool { return !slices.Contains(hookEvents, event) }):
		case !o.IsHook() || runs && !object.Bool(u.Object.Object, "spec", "install", "disableHooks"):
			objects = append(objects, o)
		default:
			later = append(later, o)
		}
	}
	return objects, later
}

// addMetadata adds the labels and annotations by which Flux and Helm mark what is theirs.
func addMetadata(o *Object, u *Unit, job helm.Job) {
	add := func(field string, entries map[string]any) {
		if metadata := object.Map(o.Object, "metadata"); metadata != nil && len(entries) > 0 {
			all := map[string]any{}
			maps.Copy(all, object.Map(metadata, field))
			maps.Copy(all, entries)
			metadata[field] = all
		}
	}
	if o.IsHook() && job.PlainHooks {
		return
	}
	if !o.Rendered.Upfront {
		add("labels", object.Map(u.Object.Object, "spec", "commonMetadata", "labels"))
		add("annotations", object.Map(u.Object.Object, "spec", "commonMetadata", "annotations"))
	}
	add("labels", map[string]any{object.HelmGroup + "/name": u.ID.Name, object.HelmGroup + "/namespace": u.ID.Namespace})
	if !o.Rendered.Upfront && !o.IsHook() {
		add("labels", map[string]any{"app.kubernetes.io/managed-by": "Helm"})
		add("annotations", map[string]any{"meta.helm.sh/release-name": job.Name, "meta.helm.sh/release-namespace": job.Namespace})
	}
}

// FromValues reports whether a field of a rendered object seems to come from the release's values.
func (o *Object) FromValues(field ...string) bool { return o.Rendered.valueBehind(o, field) != nil }

// place finds the line that gave a field of a rendered object its value: in a post-renderer, in the values, or else the release's own.
func (r *Rendered) place(o *Object, field []string) (file string, line int) {
	release := r.Release
	if path := r.valueBehind(o, field); path != nil {
		return r.locate(path...)
	}
	text, isText := object.At(o.Object, field...).(string)
	if patch := object.PathTo(object.At(release.Object.Object, "spec", "postRenderers"), text); isText && len(text) > 3 && patch != nil {
		return release.Place(append([]string{"spec", "postRenderers"}, patch...)...)
	}
	return release.Place()
}

// valueBehind returns the value that is equal to a field, or a part of it, and whose keys end most like the field's.
func (r *Rendered) valueBehind(o *Object, field []string) (best []string) {
	if r.Release.Release == nil || len(field) == 0 {
		return nil
	}
	bestScore := 0
	for below, wanted := range object.Leaves(object.At(o.Object, field...)) {
		whole := slices.Concat(field, below)
		if decoded, err := base64.StdEncoding.DecodeString(wanted); err == nil && o.ID.Is(object.Secret) {
			wanted = cmp.Or(string(decoded), wanted)
		}
		for path, value := range object.Leaves(r.Release.Release.Values) {
			shared := 0
			for shared < min(len(path), len(whole)) && path[len(path)-1-shared] == whole[len(whole)-1-shared] {
				shared++
			}
			score := 0
			switch {
			case value == wanted && (shared > 0 || len(below) == 0 && value != "true" && value != "false" && len(value) > 1):
				score = 2 + shared
			case len(below) == 0 && len(value) > 3 && strings.Contains(wanted, value):
				score = 1
			}
			if score > bestScore && shared >= len(below) {
				best, bestScore = path[:len(path)-len(below)], score
			}
		}
	}
	return best
}
