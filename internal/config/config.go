// Package config reads bringup.yaml.
//
// The structs below are the whole definition of the file. A field's key is its name in lowerCamel, or its `key` tag.
// `doc` describes it in the JSON Schema, `is:"required"` demands it, `format` names an entry of formats, and
// `merge:"replace"` lets an environment replace a list. A single value may stand for a mapping whose only key is the
// field with `is:"short"`. A field named Line receives the line of its mapping.
package config

import "time"

// FileName is the optional settings file at the root of a repository.
const FileName = "bringup.yaml"

// Settings are what bringup.yaml says for one environment: the top level, overlaid with environments.NAME.
// Paths are relative to the repository.
type Settings struct {
	Path               string            `format:"path" doc:"The entry path: the folder that Flux syncs first."`
	Provider           string            `format:"provider" doc:"Where the cluster comes from."`
	KubernetesVersion  string            `format:"version" doc:"The Kubernetes version of the test cluster."`
	KubernetesVersions []string          `format:"version" merge:"replace" doc:"The Kubernetes versions that matrix lists."`
	NodeImage          string            `doc:"The node image of a kind cluster."`
	CNI                string            `key:"cni" format:"cni" doc:"none makes the cluster without a CNI, for a repository that installs its own."`
	KubeProxy          *bool             `doc:"false, with cni: none, also leaves out kube-proxy."`
	Workers            *int              `doc:"The number of nodes that a kind cluster has beside its control plane; by default, none."`
	EKS                EKS               `key:"eks" doc:"The cluster of the eks provider."`
	Tofu               Tofu              `doc:"The cluster of the tofu provider."`
	Timeout            time.Duration     `doc:"How long a run may take, such as 10m."`
	Features           string            `format:"path" doc:"The folder of the Gherkin scenarios."`
	SkipTags           map[string]string `doc:"Maps a scenario tag to the reason for skipping it."`
	Mirrors            Mirrors           `doc:"Replacements for public registries and chart repositories."`
	Sources            []Source          `doc:"Git repositories and OCI artifacts to serve from local folders."`
	BeforeFlux         []Early           `doc:"Files, kustomize folders and charts that real clusters get before Flux, in their order."`
	StandIns           StandIns          `doc:"Replacements for what a test cluster cannot have."`
	Assume             []string          `doc:"Components and units whose objects are applied, and whose pods do not run."`
	Waivers            []Waiver          `doc:"Findings that are accepted, each with a reason."`
	Rules              map[string]string `keys:"rule" format:"severity" doc:"Maps a rule id to warning or error."`

	// Cloud is what the command line grants.
	Cloud CloudGrants `key:"-" json:"-"`
	// Lines maps a dotted key, such as "standIns.variables.DOMAIN" or "beforeFlux.0", to its line in the file.
	Lines map[string]int `key:"-" json:"-"`
	// Untuned comes from the command line alone.
	Untuned bool `key:"-" json:"-"`
	// Named lists the environments that the file names.
	Named []string `key:"-" json:"-"`
}

// Mirrors replace public registries and chart repositories.
type Mirrors struct {
	Registries map[string]string `doc:"Maps a registry host, or *, to the URL that serves its images, charts and artifacts."`
	Charts     map[string]string `doc:"Maps a URL prefix of a Helm or Git repository to its replacement. With *, https://HOST/PATH of a Helm repository becomes MIRROR/HOST/PATH."`
}

// Source serves a Git repository or OCI artifact from a local folder.
type Source struct {
	URL  string `key:"url" is:"required" doc:"The URL in the manifests. What a * matches carries over to path."`
	Path string `is:"required" doc:"The folder, which may lie outside the repository."`
	Line int    `json:"-"`
}

// StandIns replace what a test cluster cannot have.
type StandIns struct {
	Variables    map[string]string  `keys:"variable" doc:"Values that beat every other in each Kustomization that substitutes."`
	ConfigMaps   []Data             `doc:"ConfigMaps that appear as soon as their namespace exists."`
	Secrets      []Data             `doc:"Secrets that appear as soon as their namespace exists. Use test values only."`
	Manifests    []Manifest         `doc:"Files of objects that exist without Flux."`
	Patches      []Patch            `doc:"Kustomize patches that every Flux Kustomization gets."`
	LoadBalancer LoadBalancer       `doc:"What LoadBalancer Services get where nothing assigns an address."`
	Terraform    []TerraformOutputs `doc:"Outputs of tofu-controller Terraform objects."`
	Off          []string           `format:"standIn" doc:"Kinds of stand-in that bringup is not to supply by itself."`
}

// StandInKinds names the stand-ins that bringup works out by itself.
var StandInKinds = []string{"assumed", "issuers", "stores", "values", "bootstrap", "storage", "nodes", "network"}

// Data is a ConfigMap or Secret that appears as soon as its namespace exists.
type Data struct {
	Name      string            `is:"required" format:"name" doc:"The object's name."`
	Namespace string            `format:"name" doc:"Its namespace; by default, that of Flux."`
	Type      string            `doc:"The type of a Secret."`
	Why       string            `doc:"The reason, for the report."`
	Data      map[string]string `doc:"Keys and their values, as plain text."`
	Line      int               `json:"-"`
}

// Manifest names a file of stand-in objects.
type Manifest struct {
	Path string `is:"required" format:"path" doc:"The file, or a kustomize folder."`
	Why  string `doc:"The reason, for the report."`
	Line int    `json:"-"`
}

// Patch is a kustomize patch, given inline or as a file, that every Flux Kustomization gets.
type Patch struct {
	Path   string `format:"path" doc:"The file that holds the patch."`
	Patch  string `doc:"The patch itself: a strategic merge or a JSON patch."`
	Why    string `doc:"The reason, for the report."`
	Target Target `doc:"The objects to patch; by default, the one that a strategic merge names."`
	Line   int    `json:"-"`
}

// Target selects the objects of a patch, as in kustomize.
type Target struct {
	Group, Version, Kind, Name, Namespace, LabelSelector, AnnotationSelector string
}

// LoadBalancer is the address that LoadBalancer Services get where nothing assigns one.
type LoadBalancer struct {
	Address string `doc:"Empty for each Service's own cluster IP, or none to assign nothing."`
	Line    int    `json:"-"`
}

// TerraformOutputs are written to the output Secret of a tofu-controller Terraform object.
type TerraformOutputs struct {
	Name      string            `is:"required" format:"name" doc:"The name of the Terraform object."`
	Namespace string            `format:"name" doc:"Its namespace; by default, any."`
	Outputs   map[string]string `doc:"The outputs and their values."`
	Line      int               `json:"-"`
}

// Waiver accepts the findings of a rule, on one object or file or on all.
type Waiver struct {
	Rule   string `is:"required" format:"rule" doc:"The rule id."`
	Object string `format:"glob" doc:"Only for this object, as Kind/namespace/name; * matches within a part."`
	File   string `format:"glob" doc:"Only for this file or folder; * and ** match as in a shell."`
	Reason string `is:"required" doc:"Why the finding is accepted."`
	Line   int    `json:"-"`
}
