package helm

import (
	"encoding/json"

	"github.com/fluxcd/pkg/apis/kustomize"
)

// Job is all that decides what a chart renders, beside the chart.
type Job struct {
	Name, Namespace string
	Values          map[string]any
	// Defaults, if set, replace the chart's values.yaml. So do ValuesFiles, which are files of the chart;
	// one that is missing is no fault if Lenient is set.
	Defaults    [][]byte
	ValuesFiles []string
	Lenient     bool
	// Revised is set when Flux adds the revision of the source to the chart's version.
	Revised bool
	// Kubernetes is the cluster's version. Served lists its APIs beyond those of Kubernetes, as group/version
	// or group/version/Kind.
	Kubernetes string
	Served     []string

	SkipCRDs, SkipSchema bool
	PostRenderers        []PostRenderer
	// PlainHooks keeps hooks from the post-renderers.
	PlainHooks bool
}

// PostRenderer is an entry of a HelmRelease's postRenderers.
type PostRenderer struct {
	Kustomize struct {
		Patches []kustomize.Patch `json:"patches"`
		Images  []kustomize.Image `json:"images"`
	} `json:"kustomize"`
}

// Result is what a job gave. With a Fault it has no objects.
type Result struct {
	// Chart, Version and AppVersion are as Chart.yaml gives them.
	Chart, Version, AppVersion string
	// KubeVersion is the chart's range of Kubernetes versions, if the cluster's is outside it.
	KubeVersion string
	Objects     []Object
	Fault       *Fault
	// Asked lists the APIs that the chart asked for, beyond those of Kubernetes.
	Asked []string
	// Lookup is set when the chart asked the cluster for an object.
	Lookup  bool
	Ignored []Ignored
	// Unmatched holds the path, below postRenderers, of each patch or image that changes nothing.
	Unmatched [][]string
	// SchemaGap says why the values were not compared with all of the chart's schema.
	SchemaGap string
}

// Object is a rendered object.
type Object struct {
	JSON json.RawMessage
	// Template is its file, as Helm names it.
	Template string
	// Upfront is set for a CRD of the crds folder.
	Upfront bool
	// Lookup is set when its template asks the cluster for an object.
	Lookup bool
	// Random lists the fields that hold a random value, a key or the time.
	Random [][]string
}

// Stage is a step of rendering.
type Stage int

// The stages.
const (
	Loading Stage = iota
	Templating
	Parsing
	PostRendering
	// Limit is no step: the chart went beyond a limit in one of them.
	Limit
)

// Fault is a reason why a chart does not render. Its message is Helm's, where Helm has one.
type Fault struct {
	Stage   Stage
	Message string
	// Field is the path, below postRenderers, of the patch that failed.
	Field []string
}

func (f *Fault) Error() string { return f.Message }

func fault(stage Stage, err error) *Fault { return &Fault{Stage: stage, Message: err.Error()} }

// Ignored is a key of a release's values that its chart never reads.
type Ignored struct {
	Path []string
	// Nearest is the key that was probably meant, if there is one.
	Nearest []string
	// Typo is set when Nearest stands beside the key, is not set itself, and differs by a slip of the hand.
	Typo bool
}
