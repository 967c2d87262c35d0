package build

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// dropRemote lets the rest of a kustomization be built without the bases and files that are URLs.
func (s *survey) dropRemote(file string, content []byte) {
	var k kustypes.Kustomization
	if err := k.Unmarshal(content); err != nil {
		s.unsafe = true // Flux's generator is more lenient than this, and would keep the URLs.
		return
	}
	k.FixKustomization()
	drop := func(entries []string) []string {
		return slices.DeleteFunc(entries, func(entry string) bool {
			_, afterKey, _ := strings.Cut(entry, "=")
			return slices.Contains(s.remote, entry) || slices.Contains(s.remote, afterKey)
		})
	}
	k.Resources, k.Components = drop(k.Resources), drop(k.Components)
	for i, g := range k.ConfigMapGenerator {
		k.ConfigMapGenerator[i].FileSources, k.ConfigMapGenerator[i].EnvSources = drop(g.FileSources), drop(g.EnvSources)
	}
	for i, g := range k.SecretGenerator {
		k.SecretGenerator[i].FileSources, k.SecretGenerator[i].EnvSources = drop(g.FileSources), drop(g.EnvSources)
	}
	s.targetPatches(path.Dir(file), &k)
	k.BuildMetadata = append(k.BuildMetadata, kustypes.OriginAnnotations) // Kustomize refuses an empty file.
	var err error
	if s.replaced[file], err = sigsyaml.Marshal(k); err != nil {
		s.unsafe = true
	}
}

// targetPatches gives each strategic merge a target. Without one, kustomize fails when its object is in a dropped base.
func (s *survey) targetPatches(dir string, k *kustypes.Kustomization) {
	var all []kustypes.Patch
	for _, entry := range k.PatchesStrategicMerge { //nolint:staticcheck // Repositories still use it.
		if (reference{path: string(entry), role: settings}).inline() {
			all = append(all, kustypes.Patch{Patch: string(entry)})
		} else {
			all = append(all, kustypes.Patch{Path: string(entry)})
		}
	}
	all = append(all, k.Patches...)
	k.PatchesStrategicMerge, k.Patches = nil, nil //nolint:staticcheck // As above.
	for _, patch := range all {
		file, isFile := s.source.Get(path.Join(dir, patch.Path))
		if !isFile {
			file.Data = []byte(patch.Patch)
		}
		roots, fault := manifest.Parse(file.Data)
		if patch.Target != nil || fault != nil || len(roots) == 0 {
			k.Patches = append(k.Patches, patch)
			continue
		}
		if isFile {
			s.inlined = append(s.inlined, file.Path)
		}
		for _, root := range roots {
			text, _ := yaml.Marshal(root) // It has just been parsed.
			id := resid.ResId{Gvk: resid.Gvk{Kind: manifest.Text(root, "kind")},
				Name: regexp.QuoteMeta(manifest.Text(root, "metadata", "name")), Namespace: regexp.QuoteMeta(manifest.Text(root, "metadata", "namespace"))}
			k.Patches = append(k.Patches, kustypes.Patch{Patch: string(text), Target: &kustypes.Selector{ResId: id}, Options: patch.Options})
		}
	}
}
