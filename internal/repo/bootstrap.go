package repo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
)

// EntryMismatch is a rule.
var EntryMismatch = rule.Define("entry-mismatch", "An environment's root syncs another folder than its own.")

const (
	fluxSystem = "flux-system"
	// suppliedURL never resolves; the source is pointed at the working tree.
	suppliedURL = "bringup.invalid/repository"
)

// entryInSource returns the entry as the root's spec.path gives it.
func (r *reader) entryInSource() string { return r.entry.Root.InSource(r.entry.Path) }

// bootstrap works out what starts the reconciliation. Deeper holds the objects that an earlier pass found.
func (r *reader) bootstrap(deeper []*Object) {
	content := r.home.view(nil)
	declared := slices.Concat(content.objects(content.Plain(r.entryInSource())), deeper)
	byHand := r.declaration()
	r.Bootstrap.Namespace = fluxSystem
	if r.Bootstrap.Instance = first(declared, isInstance); r.Bootstrap.Instance == nil {
		r.Bootstrap.Instance, r.provisional = r.declaredInstance(byHand), true
	}

	var instance *Unit
	var root *Object
	if o := r.Bootstrap.Instance; o != nil {
		r.Bootstrap.Namespace = cmp.Or(o.ID.Namespace, fluxSystem)
		r.index(o)
		if object.Map(o.Object, "spec", "sync") != nil {
			instance = r.addUnit(o, nil)
			r.rootSource, root = r.syncOf(o)
			instance.Objects = []*Object{r.rootSource, root}
			r.owners[r.rootSource.ID], r.owners[root.ID] = instance, instance
		}
	}
	if root == nil {
		r.rootSource, root = r.classicSync(slices.Concat(declared, byHand))
		r.Bootstrap.Namespace, r.Bootstrap.Sync = root.ID.Namespace, []*Object{r.rootSource, root}
	}
	r.index(r.rootSource)
	r.index(root)
	r.root = r.addUnit(root, instance)
	if synced := PathOf(r.root); synced != r.entryInSource() {
		f := root.Finding(EntryMismatch, fmt.Sprintf("the environment %s starts in %s, but its root syncs %s", r.Env, r.entry.Path, synced),
			"Correct the path, unless that is meant. bringup reads what Flux would sync.", "spec", "path")
		f.Severity = finding.Warning
		r.Findings = append(r.Findings, f)
	}
}

// declaration returns the objects of the files that declare the entry, which no unit may apply.
func (r *reader) declaration() []*Object {
	whole := r.folders["."].whole
	var objects []*Object
	for _, file := range r.entry.Declaration {
		r.noteInputs(whole, whole.At(file))
		objects = append(objects, whole.objects(whole.Plain(file))...)
	}
	return objects
}

func first(objects []*Object, wanted func(*Object) bool) *Object {
	if i := slices.IndexFunc(objects, wanted); i >= 0 {
		return objects[i]
	}
	return nil
}

// classicSync returns the declared root source and Kustomization, and supplies whichever is missing.
func (r *reader) classicSync(declared []*Object) (source, root *Object) {
	root = r.declaredRoot(declared)
	var id object.ID
	if root != nil {
		id = root.Spec().Source().ID
		if spec := object.Map(root.Object, "spec"); Unresolved(object.String(spec, "path")) {
			spec["path"] = "./" + r.entryInSource() // Whatever applies it first fills the variable in.
		}
	} else {
		id = r.likelySource(declared)
		name := fluxSystem
		if first(declared, func(o *Object) bool { return o.ID == object.New(object.Kustomization, id.Namespace, name) }) != nil {
			name = "bringup-root"
		}
		root = suppliedKustomization(name, "./"+r.entryInSource(), id)
		r.standIn(fmt.Sprintf("%s is supplied, and syncs %s", root.ID, r.entry.Path), "the repository leaves it to the bootstrap")
	}
	if source = first(declared, func(o *Object) bool { return o.ID == id }); source == nil {
		source = r.suppliedSource(id)
	}
	return source, root
}

// declaredRoot returns the Kustomization that syncs the entry from this repository, whatever its name, or nil.
func (r *reader) declaredRoot(declared []*Object) *Object {
	var best *Object
	top := 0
	for _, o := range declared {
		id := o.Spec().Source().ID
		if !o.ID.Is(object.Kustomization) || o.File == "" || o.ID.Namespace == "" || !id.Is(object.GitRepository, object.OCIRepository, object.Bucket) ||
			o.Spec().Suspended() || o.Spec().Remote() {
			continue
		}
		dir := build.Clean(o.Spec().Path())
		usual := o.ID.Name == fluxSystem && o.ID.Namespace == r.Bootstrap.Namespace
		// A private twin of the repository may have the same paths, so the signs of being the root add up.
		score := count(usual, usual, o.ID.Name == id.Name, slices.Contains(r.entry.Declaration, o.File),
			r.isOrigin(first(declared, func(source *Object) bool { return source.ID == id })))
		switch {
		case dir == r.entryInSource() && (dir != "." || score > 0):
			score += 10
		case !usual || id.Name != fluxSystem && !Unresolved(dir):
			continue
		}
		if score > top {
			best, top = o, score
		}
	}
	return best
}

func count(signs ...bool) int {
	return len(slices.DeleteFunc(signs, func(sign bool) bool { return !sign }))
}

// isOrigin reports whether a source, which may be nil, has the URL of the checkout.
func (r *reader) isOrigin(source *Object) bool {
	return source != nil && r.isRemote(source.Spec().URL())
}

// likelySource names the source that the bootstrap must have made, going by what the entry's Kustomizations read.
func (r *reader) likelySource(declared []*Object) object.ID {
	usual := object.New(object.GitRepository, r.Bootstrap.Namespace, fluxSystem)
	// fits counts, for each source, the Kustomizations whose paths are folders of this repository.
	fits := map[object.ID]int{}
	for _, o := range declared {
		id, dir := o.Spec().Source().ID, build.Clean(o.Spec().Path())
		if id == usual {
			return usual
		}
		if o.ID.Is(object.Kustomization) && id.Is(object.GitRepository, object.OCIRepository) && dir != "." && r.home.whole.IsDir(dir) {
			fits[id]++
		}
	}
	if oci := object.New(object.OCIRepository, usual.Namespace, usual.Name); first(declared, func(o *Object) bool { return o.Spec().Source().ID == oci }) != nil {
		return oci
	}
	best := usual
	for _, id := range slices.SortedFunc(maps.Keys(fits), object.Compare) {
		// A name that is nearly the usual one is a typing error.
		if fits[id] > fits[best] && id.Namespace != "" && spelling.Hint(id.Name, []string{fluxSystem}) == "" {
			best = id
		}
	}
	return best
}

func (r *reader) suppliedSource(id object.ID) *Object {
	spec := map[string]any{"interval": "1m", "url": "https://" + suppliedURL, "ref": map[string]any{"branch": "main"}}
	if id.Is(object.OCIRepository) {
		spec["url"], spec["ref"] = "oci://"+suppliedURL, map[string]any{"tag": "latest"}
	}
	r.standIn(id.String()+" is supplied", "the repository leaves it to the bootstrap")
	return supply(id.GroupKind(), id.Namespace, id.Name, map[string]any{"spec": spec})
}

func suppliedKustomization(name, dir string, source object.ID) *Object {
	return supply(object.Kustomization, source.Namespace, name, map[string]any{"spec": map[string]any{
		"interval": "10m", "path": dir, "prune": true, "sourceRef": map[string]any{"kind": source.Kind, "name": source.Name}}})
}

// missedBootstrap returns all objects if a unit makes a FluxInstance, or a part of the root, that the pass did without.
func (r *reader) missedBootstrap() []*Object {
	if r.Wrapped {
		return nil
	}
	var applied []*Object
	release := r.releaseOf(instanceChart)
	for _, u := range r.Units {
		if !u.ID.Is(object.FluxInstance) {
			// The FluxInstance of its own chart is added below, whether or not that could be fetched.
			applied = append(applied, slices.DeleteFunc(slices.Clone(u.Objects), func(o *Object) bool { return u.Object == release && isInstance(o) })...)
		}
	}
	if release != nil {
		applied = append(applied, r.instanceOf(release))
	}
	supplied := func(o *Object) bool { return o.File == "" && r.owners[o.ID] != nil }
	if r.provisional && first(applied, isInstance) != nil || slices.ContainsFunc(r.Bootstrap.Sync, supplied) || r.appliesOwnRoot() {
		return applied
	}
	return nil
}

// appliesOwnRoot reports whether a unit further down syncs the entry, for which the pass supplied a root.
func (r *reader) appliesOwnRoot() bool {
	return r.root.File == "" && slices.ContainsFunc(r.Units, func(u *Unit) bool {
		return u != r.root && u.content != nil && u.content.folder == r.home && PathOf(u) == r.entryInSource()
	})
}

// completeBootstrap fills in what only the whole repository tells.
func (r *reader) completeBootstrap() {
	b := &r.Bootstrap
	for _, o := range slices.Concat(b.Sync, []*Object{b.Instance}) {
		if o != nil && r.owners[o.ID] != nil {
			o.Unstructured = r.objects[o.ID].Unstructured // As built: patched and substituted.
		}
	}
	isPartOfFlux := func(o *Object) bool {
		return object.String(o.Object, "metadata", "labels", "app.kubernetes.io/part-of") == "flux"
	}
	if controller := first(r.Objects(), isKustomizeController); controller != nil && controller.IsOwn() && r.owners[controller.ID] != nil {
		b.Components = slices.DeleteFunc(slices.Clone(r.owners[controller.ID].Objects), func(o *Object) bool {
			return o.File != controller.File && !isPartOfFlux(o) || object.IsFlux(o.ID.Group) || !object.IsBuiltIn(o.ID.Group)
		})
	}
	r.completeInstance()
	r.Flux = r.pin()
}

func isKustomizeController(o *Object) bool {
	return o.ID.Is(object.Deployment) && o.ID.Name == "kustomize-controller"
}
