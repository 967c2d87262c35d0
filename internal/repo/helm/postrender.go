package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/krusty"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// templateAnnotation carries an object's template through kustomize.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

// postRender applies the post-renderers. It takes each patch and image alone, to tell which one fails or changes nothing.
func postRender(documents []document, job Job) (result []document, unmatched [][]string, failure *Fault) {
	if len(job.PostRenderers) == 0 {
		return documents, nil, nil
	}
	var current []*kyaml.RNode
	seen := map[string]bool{}
	for _, d := range documents {
		// Kustomize takes no two objects of one name, which hooks may have.
		id := d.GetKind() + "/" + d.GetNamespace() + "/" + d.GetName()
		if d.isHook() && (job.PlainHooks || seen[id] || d.GetName() == "") {
			result = append(result, d)
			continue
		}
		seen[id] = true
		_ = d.PipeE(kyaml.SetAnnotation(templateAnnotation, d.template))
		current = append(current, d.RNode)
	}
	for _, step := range steps(job.PostRenderers) {
		next, matched, err := step.apply(current)
		if err != nil {
			return nil, nil, &Fault{Stage: PostRendering, Message: "error while running post render on files: " + err.Error(), Field: step.field}
		}
		if current = next; !matched {
			unmatched = append(unmatched, step.field)
		}
	}
	for _, node := range current {
		template := node.GetAnnotations(templateAnnotation)[templateAnnotation]
		_ = errors.Join(node.PipeE(kyaml.ClearAnnotation(templateAnnotation)), kyaml.ClearEmptyAnnotations(node))
		result = append(result, document{node, template})
	}
	return result, unmatched, nil
}

// step is one patch or image, as a kustomization.
type step struct {
	field         []string
	kustomization map[string]any
	target        *kustypes.Selector
}

func steps(renderers []PostRenderer) []step {
	var all []step
	for i, renderer := range renderers {
		add := func(list string, j int, entry any) *step {
			all = append(all, step{field: []string{strconv.Itoa(i), "kustomize", list, strconv.Itoa(j)},
				kustomization: map[string]any{"resources": []string{"helm-output.yaml"}, list: []any{entry}}})
			return &all[len(all)-1]
		}
		for j, patch := range renderer.Kustomize.Patches {
			text, _ := json.Marshal(patch.Target)
			_ = json.Unmarshal(text, &add("patches", j, patch).target) // The two types have the same fields.
		}
		for j, image := range renderer.Kustomize.Images {
			add("images", j, image)
		}
	}
	return all
}

// apply gives kustomize only the objects that the step can reach, since CRDs are slow to read.
func (s step) apply(nodes []*kyaml.RNode) (result []*kyaml.RNode, matched bool, err error) {
	var input []byte
	var before []string
	for _, node := range nodes {
		if !s.mayReach(node) {
			result = append(result, node)
			continue
		}
		text, err := node.String()
		if err != nil {
			return nil, false, err
		}
		input, before = fmt.Appendf(input, "---\n%s", text), append(before, canonical(node))
	}
	top, _ := json.Marshal(s.kustomization)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile("helm-output.yaml", input), files.WriteFile("kustomization.yaml", top)); err != nil {
		return nil, false, err
	}
	built, err := krusty.MakeKustomizer(&krusty.Options{LoadRestrictions: kustypes.LoadRestrictionsNone, PluginConfig: kustypes.DisabledPluginConfig()}).Run(files, ".")
	if err != nil {
		return nil, false, err
	}
	matched = built.Size() != len(before) || s.kustomization["patches"] != nil && s.target == nil
	for _, node := range built.ToRNodeSlice() {
		result, matched = append(result, node), matched || !slices.Contains(before, canonical(node))
	}
	if s.target != nil && !matched {
		selected, _ := built.Select(*s.target) // The build has used it.
		matched = len(selected) > 0
	}
	return result, matched, nil
}

func (s step) mayReach(node *kyaml.RNode) bool {
	const crd = "CustomResourceDefinition"
	if s.target == nil {
		return node.GetKind() != crd || s.kustomization["patches"] != nil
	}
	fits, err := regexp.MatchString("^(?:"+s.target.Kind+")$", node.GetKind())
	return fits || err != nil || s.target.Kind == ""
}

func canonical(node *kyaml.RNode) string {
	text, _ := node.MarshalJSON() // One that does not is reported later.
	return string(text)
}
