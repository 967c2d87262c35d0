package build

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// survey follows a kustomization's paths before kustomize does. It keeps kustomize off the network and away from
// files beyond the limits, and can then explain a failed build by file and line.
type survey struct {
	source   *Source
	seen     map[string]bool
	replaced map[string][]byte
	problems []Problem
	remote   []string
	// inlined lists the patch files that kustomize gets as text.
	inlined []string
	// unsafe forbids the build.
	unsafe bool
	// ownSchema is set when a kustomization brings an OpenAPI schema.
	ownSchema bool
	// inclusions counts the folders that kustomize will build, and costs those behind each kustomization.
	inclusions int
	costs      map[string]int
	// crdFiles lists the manifests that hold only CRDs; patchesSchemas is set when the build may change their schemas.
	crdFiles       []string
	patchesSchemas bool
	// manifests lists the files of objects, and instructions holds each text that can change those.
	manifests    []string
	instructions [][]byte
	// kustomizations holds the text of each, and the spec of Flux's.
	kustomizations [][]byte
	// others holds the files that are read as anything but objects.
	others map[string]bool
	// values counts those that kustomize will hold.
	values int
}

// MaxInclusions bounds how often one build includes a folder. Bases that include each other twice double it at each level.
const MaxInclusions = 10_000

// MaxValues bounds the keys and values of one build, apart from files of CRDs. Kustomize takes several hundred bytes for each.
const MaxValues = 2_000_000

func newSurvey(source *Source) *survey {
	return &survey{source: source, seen: map[string]bool{}, replaced: map[string][]byte{}, costs: map[string]int{}, others: map[string]bool{}}
}

func (s *survey) include(file string, count int) {
	if s.inclusions <= MaxInclusions && s.inclusions+count > MaxInclusions {
		s.fault(file, &manifest.Fault{Line: 1, Limit: true, Reason: fmt.Sprintf("the build includes folders more often than the limit of %d times", MaxInclusions)})
	}
	s.inclusions = min(s.inclusions+count, MaxInclusions+1)
}

func (s *survey) folder(dir string, as role) {
	file := s.source.KustomizationIn(dir)
	if !s.first(file, as) {
		s.include(file, s.costs[file])
		return
	}
	defer func(before int) { s.costs[file] = s.inclusions - before }(s.inclusions)
	s.include(file, 1)
	content, _ := s.source.Get(file)
	s.noteInstructions(content.Data)
	s.kustomizations = append(s.kustomizations, content.Data)
	roots, fault := manifest.Parse(content.Data)
	if fault != nil {
		// Kustomize's parser may be more lenient, and nobody has seen the file's paths.
		s.unsafe = true
		s.fault(file, fault)
	}
	if len(roots) == 0 {
		return
	}
	s.ownSchema = s.ownSchema || len(nodesAt(roots[0], []string{"openapi"})) > 0
	before := len(s.remote)
	s.follow(file, dir, references(roots[0]), as)
	if len(s.remote) > before {
		s.dropRemote(file, content.Data)
	}
}

func (s *survey) first(file string, as role) bool {
	key := fmt.Sprint(as, file)
	seen := s.seen[key]
	s.seen[key] = true
	return !seen
}

// follow visits the paths that a file names, relative to dir. Inside a folder of plugins, resources are plugins too.
func (s *survey) follow(file, dir string, refs []reference, within role) {
	for _, ref := range refs {
		if ref.inline() {
			roots, fault := manifest.Parse([]byte(ref.path))
			if fault != nil && fault.Limit {
				fault.Line = ref.line
				s.fault(file, fault)
			}
			s.plugins(file, dir, roots)
			continue
		}
		target, as := path.Join(dir, ref.path), ref.role
		if as == resources {
			as = within
		}
		_, isFile := s.source.Get(target)
		switch {
		case remotePath.MatchString(ref.path) && (!isFile || !IsYAML(target) || path.Clean(ref.path) != ref.path):
			s.remote = append(s.remote, ref.path)
			s.unsafe = s.unsafe || ref.role != resources && ref.role != data
		case isFile:
			s.file(target, dir, as)
		case !s.source.IsDir(target):
			s.problems = append(s.problems, Problem{File: file, Line: ref.line, Missing: target, Message: ref.path + " is not there"})
		case s.source.KustomizationIn(target) == "":
			s.problems = append(s.problems, Problem{File: file, Line: ref.line,
				Message: ref.path + " is a folder with no kustomization.yaml", Fix: "Add a kustomization.yaml to it, or list its files."})
		default:
			s.folder(target, as)
		}
	}
}

func (s *survey) file(name, dir string, as role) {
	if content, _ := s.source.Get(name); as != resources {
		s.others[name] = true
		s.noteInstructions(content.Data)
	}
	if as == data || s.values > MaxValues || !s.first(name, as) {
		return
	}
	if content, _ := s.source.Get(name); bytes.Contains(content.Data, []byte("\r---")) {
		s.unsafe = true
		s.problems = append(s.problems, Problem{File: name, Line: 1,
			Message: "its lines end in CR alone, so Flux would drop every document but the first", Fix: "Save it with LF or CRLF line ends."})
	}
	index := s.source.Index(name)
	isOther := func(d *manifest.Document) bool { return d.Kind != object.CRD.Kind }
	if as == resources && len(index.Documents) > 0 && !slices.ContainsFunc(index.Documents, isOther) {
		s.crdFiles = append(s.crdFiles, name)
	} else if s.values += index.Values; s.values > MaxValues && !s.unsafe {
		s.fault(name, &manifest.Fault{Line: 1, Limit: true, Reason: fmt.Sprintf("with this file, the build has more than the limit of %d keys and values", MaxValues)})
	}
	if as == resources {
		s.manifests = append(s.manifests, name)
	}
	if index.Fault != nil {
		s.fault(name, index.Fault)
	}
	for _, d := range index.Documents {
		switch {
		case as == plugins:
			s.plugins(name, dir, []*yaml.Node{d.Root()})
		case as == resources && (d.APIVersion == "" || d.Kind == "" || d.Name == ""):
			s.problems = append(s.problems, Problem{File: name, Line: d.Line,
				Message: "this is no Kubernetes object: it needs apiVersion, kind and metadata.name",
				Fix:     "Add what is missing. If the file is no manifest, leave it out of the kustomization or add it to .sourceignore."})
		}
	}
}

func (s *survey) plugins(file, dir string, roots []*yaml.Node) {
	for _, root := range roots {
		if manifest.Text(root, "apiVersion") == "builtin" {
			before := len(s.remote)
			s.follow(file, dir, references(root), resources)
			s.unsafe = s.unsafe || len(s.remote) > before // Nothing takes a URL out of a plugin's settings.
		}
	}
}

func (s *survey) fault(file string, fault *manifest.Fault) {
	fix := "Correct the YAML at or just before this line."
	if fault.Limit {
		s.unsafe, fix = true, "Split or simplify the file."
	}
	s.problems = append(s.problems, Problem{File: file, Line: fault.Line, Message: fault.Reason, Fix: fix})
}

// scan lists what Flux includes from a folder that has no kustomization.
func (s *Source) scan(dir string) []string {
	var found []string
	for _, name := range s.Entries(dir) {
		switch entry := path.Join(dir, name); {
		case !s.IsDir(entry):
			if IsYAML(entry) {
				found = append(found, entry)
			}
		case s.KustomizationIn(entry) != "":
			found = append(found, entry)
		default:
			found = append(found, s.scan(entry)...)
		}
	}
	return found
}
