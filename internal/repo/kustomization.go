package repo

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/entry"
)

// The rules that this file finds.
var (
	BuildError  = rule.Define("build-error", "A Kustomization, ResourceSet, ArtifactGenerator or chart cannot be built.")
	MissingPath = rule.Define("missing-path", "A file or folder that is named is not in the source.")
)

// Two rules of package check, some of whose faults already show while the repository is read.
const (
	schemaRule  = "schema"
	mangledRule = "mangled-variable"
)

func (r *reader) readKustomization(u *Unit) outcome {
	out := outcome{known: true, encrypted: map[object.ID]string{}}
	dir := u.Spec().Path()
	if Unresolved(dir) {
		out.skip(u, "its path holds a variable whose value is not known")
		u.Unread = "its path holds a variable with no known value; bringup init writes a stand-in for that"
		return out
	}
	u.placeInComponent(build.Clean(dir))
	result := r.fetchBases(u, u.build(r.Patches), &out)
	objects := u.content.objects(result)
	if r.replaceEncrypted(u, objects, &out) {
		result = u.build(slices.Concat(r.Patches, u.Patches))
		objects = u.content.objects(result)
	}
	out.read, out.err = result.Read, result.Err
	for _, problem := range result.Problems {
		if inAny(problem.Missing+"/", u.content.foreign) {
			out.skip(u, "%s comes from a repository that its source includes, which is not local", problem.Missing)
			continue
		}
		out.known = false
		out.findings = append(out.findings, r.buildFinding(u, problem))
	}
	if result.Dropped != nil {
		f := r.buildFinding(u, *result.Dropped)
		f.Rule, f.Severity = schemaRule, finding.Warning
		out.findings = append(out.findings, f)
	}
	if len(result.Remote) > 0 && result.Stopped && len(result.Problems) == 0 {
		u.Unread = "it does not build without its remote bases, which were not fetched"
	}
	out.objects = r.substitute(u, result, objects, &out)
	for _, o := range out.objects {
		o.origin = &origin{u, result.Read}
		o.Ciphertext, o.Encrypted = out.encrypted[o.ID]
		if o.File == "" {
			o.File, o.Line = u.File, u.Line
		}
	}
	return out
}

// build builds the Kustomization with more patches, which admission appends in the same way.
func (u *Unit) build(patches []kustomize.Patch) *build.Result {
	spec := maps.Clone(object.Map(u.Object.Object, "spec"))
	if len(patches) > 0 {
		own, _ := spec["patches"].([]any)
		text, _ := json.Marshal(patches)
		var more []any
		_ = json.Unmarshal(text, &more)
		spec["patches"] = slices.Concat(own, more)
		return u.content.Build(spec).WithOriginsOf(u.build(nil))
	}
	return u.content.Build(spec)
}

func (s *source) objects(result *build.Result) []*Object {
	objects := make([]*Object, len(result.Objects))
	for i, built := range result.Objects {
		objects[i] = s.object(built)
	}
	return objects
}

func (s *source) object(built build.Object) *Object {
	var fields map[string]any
	_ = utiljson.Unmarshal(built.JSON, &fields) // Kustomize wrote it.
	o := newObject(fields)
	if o.fetched = s.outside || built.File != "" && s.locate(built.File) == ""; built.File != "" && !o.fetched {
		o.File = s.locate(built.File)
		o.document = built.Document
		if o.document != nil {
			o.Line = o.document.Line
		} else {
			o.Line = generatorLine(s.Index(built.File), o.ID)
		}
	}
	return o
}

func (u *Unit) placeInComponent(dir string) {
	files := u.content.Under(dir)
	if len(files) == 0 || u.content.outside {
		return
	}
	// Only files can be traced back through an artifact, so go by way of one.
	below := strings.TrimPrefix(files[0].Path, dir+"/")
	parts := strings.Split(strings.TrimSuffix(u.content.locate(files[0].Path), "/"+below), "/")
	for i := len(parts) - 1; i > 0 && i >= len(parts)-2; i-- {
		if slices.Contains(entry.Layers, parts[i]) && parts[i-1] != ".." {
			u.Component, u.Layer = parts[i-1], parts[i]
			return
		}
	}
}

func (r *reader) buildFinding(u *Unit, p build.Problem) finding.Finding {
	f := u.Finding(BuildError, p.Message, p.Fix, "spec", "path")
	if p.InPatches {
		f.File, f.Line = u.Place("spec", "patches")
	}
	if p.File != "" && u.content.locate(p.File) == "" {
		f.Message = fmt.Sprintf("%s:%d of what it downloads: %s", p.File, p.Line, f.Message)
	} else if p.File != "" {
		f.File, f.Line = u.content.locate(p.File), p.Line
	} else if f.File == "" {
		f.File = build.Clean(u.Spec().Path())
	}
	if p.Missing != "" {
		f.Rule, f.Fix = MissingPath, r.missingFix(u.content, p.Missing)
	}
	return f
}

// missingFix says why a source lacks a path.
func (r *reader) missingFix(s *source, name string) string {
	switch {
	case strings.HasPrefix(name, "../"):
		return "It lies outside the source, where Flux does not read. Move it inside."
	case s.locate(name) == "":
		return "Correct the path, or the ref of what is downloaded." + spelling.Hint(path.Base(name), s.Entries(path.Dir(name)))
	case s.folder == nil:
		return "Correct the path, or have the ArtifactGenerator copy it." + spelling.Hint(path.Base(name), s.Entries(path.Dir(name)))
	case s.folder.prefix != "" && !inAny(name+"/", []string{s.folder.prefix}):
		return besideFix
	case len(s.folder.whole.At(name)) > 0:
		return "It is in the repository, but not in Flux's artifact. See .sourceignore, and the source's ignore, sparseCheckout and recurseSubmodules."
	}
	if why := whyDropped(r.onDisk(s.locate(name))); why != "" {
		return why
	}
	return fmt.Sprintf("Create %s, or correct the path.%s", s.locate(name), spelling.Hint(path.Base(name), s.Entries(path.Dir(name))))
}
