package helm

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	ssautil "github.com/fluxcd/pkg/ssa/utils"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// HookAnnotation lists the events at which Helm applies an object.
const HookAnnotation = "helm.sh/hook"

// document is an object of a template.
type document struct {
	*kyaml.RNode
	template string
}

func (d document) isHook() bool { return d.GetAnnotations(HookAnnotation)[HookAnnotation] != "" }

// parseTemplates reads the output as Flux does, which puts all of it through kustomize to add its labels.
func parseTemplates(files map[string]string) ([]document, error) {
	var documents []document
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		nodes, err := parse(files[name])
		if err != nil {
			return nil, fmt.Errorf("parsing %s: %w", name, err)
		}
		for _, node := range nodes {
			d := document{node, name}
			id := fmt.Sprintf("%s %s %s/%s", d.GetApiVersion(), d.GetKind(), d.GetNamespace(), d.GetName())
			switch {
			case d.GetKind() == "":
				return nil, fmt.Errorf("%s: missing kind in object", name)
			case d.isHook():
			case d.GetName() == "":
				return nil, fmt.Errorf("%s: missing metadata.name in object of kind %s", name, d.GetKind())
			case seen[id]:
				return nil, fmt.Errorf("%s: may not add resource with an already registered id: %s", name, id)
			default:
				seen[id] = true
			}
			documents = append(documents, d)
		}
	}
	return documents, nil
}

func parse(text string) ([]*kyaml.RNode, error) {
	parts := releaseutil.SplitManifests(text)
	order := slices.Collect(maps.Keys(parts))
	sort.Sort(releaseutil.BySplitManifestsOrder(order))
	var all []*kyaml.RNode
	for _, key := range order {
		reader := kio.ByteReader{Reader: strings.NewReader(parts[key]), OmitReaderAnnotations: true, AnchorsAweigh: true, DisableUnwrapping: true}
		nodes, err := reader.Read()
		if err != nil {
			return nil, err
		}
		all = append(all, unlisted(nodes)...)
	}
	return all, nil
}

// unlisted puts the items of each List in its place, and drops what is empty.
func unlisted(nodes []*kyaml.RNode) []*kyaml.RNode {
	var all []*kyaml.RNode
	for _, node := range nodes {
		if items := node.Field("items"); items != nil && strings.HasSuffix(node.GetKind(), "List") {
			elements, _ := items.Value.Elements() // An empty list may be null.
			all = append(all, unlisted(elements)...)
		} else if !node.IsNilOrEmpty() && node.GetKind() != "List" {
			all = append(all, node)
		}
	}
	return all
}

// upfrontCRDs reads the crds folders, of which Flux applies only the CRDs.
func upfrontCRDs(chart *helmchart.Chart) ([]Object, error) {
	var objects []Object
	for _, file := range chart.CRDObjects() {
		read, err := ssautil.ReadObjects(bytes.NewReader(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("failed to parse CustomResourceDefinitions from %s: %w", file.Filename, err)
		}
		for _, u := range read {
			if text, err := u.MarshalJSON(); err == nil && ssautil.IsCRD(u) {
				objects = append(objects, Object{JSON: text, Template: file.Filename, Upfront: true})
			}
		}
	}
	return objects, nil
}
