package repo

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/internal/repo/helm"
)

// rendering is the state of a HelmRelease between its reads. It is read again when more of the cluster is known.
type rendering struct {
	source ChartSource
	// unlocated says why the chart's place is not known.
	unlocated error
	chart     *helm.Chart
	// asked lists the APIs that the chart has asked for, and job is what it last got.
	asked []string
	job   helm.Job
	// bare is what it gave with none of those APIs.
	bare *helm.Result
	out  outcome
}

func (r *reader) releaseReadiness(u *Unit) readiness {
	u.rendering = &rendering{}
	if u.rendering.source, u.rendering.unlocated = r.chartSource(u.Object); u.rendering.unlocated != nil {
		return lacksSource
	}
	for _, from := range u.Spec().Values() {
		if id := r.original(from.ID); r.owners[id] == nil && r.Maker(id) == nil {
			return chartLacksValues
		}
	}
	return chartComplete
}

// Kubernetes returns the environment's version, with all three parts.
func (r *Repository) Kubernetes() string {
	version := strings.TrimPrefix(cmp.Or(r.settings.KubernetesVersion, pins.KindKubernetes), "v")
	if strings.Count(version, ".") == 1 {
		version += ".0"
	}
	return version
}

// jobOf gathers what the cluster and a release's spec give its chart, apart from the values.
func (r *reader) jobOf(u *Unit) helm.Job {
	spec := object.Map(u.Object.Object, "spec")
	job := helm.Job{
		Name: u.Spec().ReleaseName(), Namespace: u.Spec().TargetNamespace(), Kubernetes: "v" + r.Kubernetes(),
		SkipCRDs: u.Spec().InstallCRDs() == "Skip", SkipSchema: object.Bool(spec, "install", "disableSchemaValidation"),
		PlainHooks: spec["postRenderStrategy"] == "nohooks" || spec["postRenderStrategy"] == nil && r.Flux.Helm3Wait,
	}
	text, _ := json.Marshal(spec["postRenderers"])
	_ = json.Unmarshal(text, &job.PostRenderers) // The rule schema reports a wrong type.
	u.rendering.source.Defaults(&job)
	job.Revised = job.Revised && (!r.Flux.PlainChartVersion || !u.Source.Is(object.OCIRepository))
	for _, api := range u.rendering.asked {
		if _, served := r.serverOf(api, u); served {
			job.Served = append(job.Served, api)
		}
	}
	return job
}

// serverOf finds what serves group/version or group/version/Kind when a release is installed. Flux's own APIs have no CRD here.
func (r *reader) serverOf(api string, release *Unit) (crd object.ID, served bool) {
	parts := append(strings.Split(api, "/"), "", "")
	group, version, kind := parts[0], parts[1], parts[2]
	if object.IsFlux(group) {
		return crd, kind == "" || group == object.OperatorGroup || flux.Newest.Serves(schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	}
	for defined, o := range r.definitions {
		ownTemplate := o.Rendered != nil && o.Rendered.Release == release && !o.Rendered.Upfront
		hasVersion := func(v map[string]any) bool { return v["name"] == version && v["served"] != false }
		if defined.Group == group && cmp.Or(kind, defined.Kind) == defined.Kind && !ownTemplate &&
			slices.ContainsFunc(object.Maps(o.Object, "spec", "versions"), hasVersion) && (!served || o.ID.Name < crd.Name) {
			crd, served = o.ID, true
		}
	}
	service := r.objects[object.ID{Group: "apiregistration.k8s.io", Kind: "APIService", Name: version + "." + group}]
	return crd, served || service != nil && r.owners[service.ID] != release
}

func (r *reader) readRelease(u *Unit) outcome {
	var out outcome
	state := u.rendering
	if holder := r.chartHolder(u.Object); state.unlocated != nil && r.outside[holder] != nil {
		r.withoutSource(u, holder, &out)
		return out
	} else if state.unlocated != nil {
		out.skip(u, "%v", state.unlocated)
		return out
	}
	merged := r.mergeValues(u.Object, func(id object.ID) (map[string]string, bool) { return r.data(id, nil) })
	if merged.fault != nil {
		out.findings = append(out.findings, *merged.fault)
		return out
	}
	if state.chart == nil && !r.fetchChart(u, &out) {
		return out
	}
	state.job = r.jobOf(u)
	job := state.job
	job.Values = merged.values
	result, err := helm.Render(r.ctx, r.opts.Cache, state.chart, job)
	if out.err = err; err != nil {
		return out
	}
	state.asked = slices.Compact(slices.Sorted(slices.Values(append(state.asked, result.Asked...))))
	state.bare = cmp.Or(state.bare, result)
	u.Release = &Release{Chart: result.Chart, Version: result.Version, AppVersion: result.AppVersion, Digest: state.chart.Digest, Values: merged.values,
		Ignored: result.Ignored, Unmatched: result.Unmatched, KubeVersion: result.KubeVersion, Lacking: merged.lacking}
	r.noteLocalChart(u)
	if result.Fault != nil {
		r.explainFault(u, job, result, &out)
		return out
	}
	out.known = true
	out.objects, u.Release.Later = r.renderedObjects(u, job, result)
	r.compareWithBare(u, job, out.objects)
	if merged.lacking != "" {
		out.skip(u, "%s, so its chart was rendered without them", merged.lacking)
	}
	if result.SchemaGap != "" {
		out.note("the values of "+u.ID.String(), "its chart's schema was not applied: "+result.SchemaGap)
	}
	return out
}

func (r *reader) fetchChart(u *Unit, out *outcome) bool {
	source := u.rendering.source
	err := r.unaskable(source.URL + "?" + source.Chart)
	var chart *helm.Chart
	if err == nil {
		chart, err = source.Fetch(r.ctx, r.opts.Fetcher)
	}
	if err == nil {
		u.rendering.chart = chart
		return true
	}
	r.unfetched(u, out, err, func(message string) {
		// What a local source lacks is a missing-path.
		if source.Files != nil && r.outside[r.chartHolder(u.Object)] == nil && !strings.HasPrefix(message, "its dependency") {
			return
		}
		at, field := u.Object, []string{"spec", "chart", "spec", "version"}
		if named := r.objects[u.Source]; named != nil && named.ID.Is(object.OCIRepository) {
			at, field = named, []string{"spec", "ref"}
		} else if named != nil && named.ID.Is(object.HelmChart) {
			at, field = named, []string{"spec", "version"}
		}
		f := u.Finding(ChartNotFound, message, "Correct the chart's name or version, or the URL of its source.")
		f.File, f.Line = at.Place(field...)
		out.findings = append(out.findings, f)
	})
	return false
}

// compareWithBare notes what a release only has because of the CRDs that its chart asks for.
func (r *reader) compareWithBare(u *Unit, job helm.Job, objects []*Object) {
	bare := u.rendering.bare
	if len(job.Served) == 0 {
		return
	}
	if bare.Fault != nil {
		u.Release.Demands = r.demands(u, job)
		return
	}
	always := map[object.ID]bool{}
	before, _ := r.renderedObjects(u, job, bare)
	for _, o := range before {
		always[o.ID] = true
	}
	for _, o := range objects {
		o.Rendered.IfServed = !always[o.ID]
	}
}

// demands finds the CRDs that a chart cannot do without, by leaving each out.
func (r *reader) demands(u *Unit, job helm.Job) (crds []object.ID) {
	for i, api := range job.Served {
		without := job
		without.Served = slices.Delete(slices.Clone(job.Served), i, i+1)
		if crd, _ := r.serverOf(api, u); crd.Name != "" {
			if result, err := helm.Render(r.ctx, r.opts.Cache, u.rendering.chart, without); err == nil && result.Fault != nil {
				crds = append(crds, crd)
			}
		}
	}
	return crds
}

// maxSettling bounds how often a release is read again, since two charts may each undo what the other asks for.
const maxSettling = 4

// settle reads the releases again whose chart would now see another cluster: with more CRDs, or another Flux.
func (r *reader) settle() {
	for range maxSettling {
		stale := slices.DeleteFunc(slices.Clone(r.Units), func(u *Unit) bool {
			return u.rendering == nil || u.rendering.chart == nil || reflect.DeepEqual(u.rendering.job, r.jobOf(u))
		})
		if len(stale) == 0 || r.err != nil || r.ctx.Err() != nil {
			return
		}
		r.readWave(stale)
		r.expand()
	}
}

// forget takes back the objects of a release that has been read again.
func (r *reader) forget(u *Unit) {
	for _, o := range u.Objects {
		if r.objects[o.ID] == o {
			delete(r.objects, o.ID)
			delete(r.owners, o.ID)
		}
	}
}
