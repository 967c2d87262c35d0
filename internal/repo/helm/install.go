package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/bringup-dev/bringup/internal/object"
)

// pass is one run of a chart's templates.
type pass struct {
	job Job
	// validate is set to compare the values with the schema first, and trace to learn which templates use lookup.
	validate, trace bool
	*world
	// chart is the one that ran, without the subcharts that the values switch off.
	chart     *helmchart.Chart
	files     map[string]string
	schemaGap string
}

// install does the steps of Helm's install, in its order, up to where that would write to the cluster.
func install(opened *helmchart.Chart, job Job) *Result {
	result := &Result{Chart: opened.Name(), Version: opened.Metadata.Version, AppVersion: opened.Metadata.AppVersion}
	chart, err := prepare(opened, job)
	if err != nil {
		result.Fault = fault(Loading, err)
		return result
	}
	if wanted := chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, job.Kubernetes) {
		result.KubeVersion = wanted
	}
	first := &pass{job: job, validate: !job.SkipSchema, world: newWorld(job, 1)}
	result.Fault = first.run(chart, job.Values)
	result.Asked, result.Lookup, result.SchemaGap = slices.Sorted(maps.Keys(first.asked)), first.lookups > 0, first.schemaGap
	if result.Fault == nil {
		result.Objects, result.Unmatched, result.Fault = first.objects()
	}
	if result.Fault != nil {
		return result
	}
	if first.lookups+first.draws > 0 {
		markUnsteady(result.Objects, chart, job)
	}
	result.Ignored = ignored(chart, job.Values, func(values map[string]any) bool {
		probe := &pass{job: job, world: newWorld(job, 1)}
		return probe.run(chart, values) == nil && maps.Equal(probe.files, first.files)
	})
	return result
}

func (p *pass) run(chart *helmchart.Chart, values map[string]any) *Fault {
	p.chart, values = clone(chart), copyValues(values)
	if err := chartutil.ProcessDependencies(p.chart, values); err != nil {
		return fault(Templating, fmt.Errorf("chart dependencies processing failed: %w", err))
	}
	release := common.ReleaseOptions{Name: p.job.Name, Namespace: p.job.Namespace, Revision: 1, IsInstall: true}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(p.chart, values, release, nil, true)
	if err != nil {
		return fault(Templating, err)
	}
	if p.validate {
		if breaches := p.breaches(p.chart, top["Values"].(common.Values)); breaches != "" {
			return &Fault{Stage: Templating, Message: "values don't meet the specifications of the schema(s) in the following chart(s):\n" + strings.TrimSpace(breaches)}
		}
	}
	if p.trace {
		traceTemplates(p.chart)
	}
	top["Capabilities"] = p.capabilities()
	if p.files, err = (engine.Engine{CustomTemplateFuncs: p.functions()}).Render(p.chart, top); err != nil {
		return fault(Templating, err)
	}
	size := 0
	for _, text := range p.files {
		size += len(text)
	}
	if size > maxOutput {
		return &Fault{Stage: Limit, Message: "the chart goes beyond the limit of 64 MiB of output"}
	}
	return nil
}

// objects returns what the pass rendered, as the post-renderers leave it, after the CRDs of the crds folders.
func (p *pass) objects() (objects []Object, unmatched [][]string, failure *Fault) {
	documents, err := parseTemplates(p.files)
	if err != nil {
		return nil, nil, fault(Parsing, fmt.Errorf("error while running post render on files: %w", err))
	}
	if documents, unmatched, failure = postRender(documents, p.job); failure != nil {
		return nil, nil, failure
	}
	if !p.job.SkipCRDs {
		if objects, err = upfrontCRDs(p.chart); err != nil {
			return nil, nil, fault(Parsing, err)
		}
	}
	for _, d := range documents {
		text, err := d.MarshalJSON()
		if err != nil {
			return nil, nil, fault(Parsing, fmt.Errorf("error while running post render on files: %s: %w", d.template, err))
		}
		objects = append(objects, Object{JSON: text, Template: d.template})
	}
	return objects, unmatched, nil
}

// markUnsteady renders once more, with other random values, to learn what a cluster would render differently.
func markUnsteady(objects []Object, chart *helmchart.Chart, job Job) {
	job.SkipCRDs = true
	second := &pass{job: job, trace: true, world: newWorld(job, 2)}
	var others []Object
	if second.run(chart, job.Values) == nil && second.draws > 0 {
		others, _, _ = second.objects()
	}
	for i := range objects {
		o := &objects[i]
		o.Lookup = second.lookedUp[o.Template]
		if j := slices.IndexFunc(others, func(other Object) bool { return other.Template == o.Template }); j >= 0 {
			o.Random = differences(o.JSON, others[j].JSON)
			others = slices.Delete(others, j, j+1)
		}
	}
}

func differences(a, b json.RawMessage) (paths [][]string) {
	if slices.Equal(a, b) {
		return nil
	}
	var mine, theirs any
	_, _ = json.Unmarshal(a, &mine), json.Unmarshal(b, &theirs)
	for path := range object.Leaves(mine) {
		if fmt.Sprint(object.At(mine, path...)) != fmt.Sprint(object.At(theirs, path...)) {
			paths = append(paths, slices.Clone(path))
		}
	}
	return paths
}
