package build

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kustypes "sigs.k8s.io/kustomize/api/types"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// Kustomize compares each object with every other, several times over. So a large build is run in batches. One object
// affects another only by its name, so those that something names are in every batch, and the rest in one each.

// batchSize is about where the comparisons cost as much as the rest.
const batchSize = 64

var (
	// linksAny matches the instructions that can link objects without naming them, or that reorder them.
	linksAny = regexp.MustCompile(`\b(replacements|vars|transformers|generators|validators|sortOptions)"?\s*:`)
	// renames matches those after which kustomize mends the references to an object.
	renames = regexp.MustCompile(`(?i)name(space|Prefix|Suffix|Change)|/metadata|kindChange`)
)

// piece is the text of a document.
type piece struct {
	text []byte
	// name is that of its object. It is empty for one that is in every batch.
	name string
}

// kustomizeInBatches gives the objects that kustomize does, in the order of their files.
func (v *view) kustomizeInBatches(sv *survey, dir string, k *kustypes.Kustomization) ([]Object, error) {
	batches := v.batches(sv)
	if len(batches) < 2 {
		return v.kustomize(dir, k)
	}
	whole := v.replaced
	var all []Object
	seen := map[string]Object{}
	for _, batch := range batches {
		v.replaced = maps.Clone(whole)
		part := *k
		part.Resources = slices.DeleteFunc(slices.Clone(k.Resources), func(name string) bool {
			text, isCut := batch.lookup(path.Join(dir, name))
			return isCut && text == nil
		})
		v.batch = batch
		objects, err := v.kustomize(dir, &part)
		if v.replaced, v.batch = whole, nil; err != nil {
			return nil, err
		}
		for _, o := range objects {
			if other, found := seen[o.id]; !found {
				seen[o.id], all = o, append(all, o)
			} else if other.Document != o.Document || !bytes.Equal(other.JSON, o.JSON) {
				return v.kustomize(dir, k) // Two objects have got one name, of which kustomize is to tell.
			}
		}
	}
	v.read = slices.Compact(slices.Sorted(slices.Values(append(v.read, sv.manifests...))))
	place := map[string]int{}
	for i, name := range sv.manifests {
		place[name] = i - len(sv.manifests)
	}
	slices.SortStableFunc(all, func(a, b Object) int {
		return cmp.Or(place[a.File]-place[b.File], cmp.Or(a.Document, &manifest.Document{}).Line-cmp.Or(b.Document, &manifest.Document{}).Line)
	})
	return all, nil
}

// batch has what is left of each file of objects.
type batch struct {
	texts map[string][]byte
	files map[string][]piece
}

func (b *batch) lookup(name string) (text []byte, isCut bool) {
	if b == nil {
		return nil, false
	}
	_, isCut = b.files[name]
	return b.texts[name], isCut
}

// batches returns none for a build that is small, or that cannot be cut.
func (v *view) batches(sv *survey) []*batch {
	documents := 0
	for _, name := range sv.manifests {
		documents += len(v.source.Index(name).Documents)
	}
	if documents < 2*batchSize || len(sv.problems) > 0 || slices.ContainsFunc(sv.instructions, linksAny.Match) {
		return nil
	}
	named, files, shared := v.named(sv), map[string][]piece{}, 0
	for _, name := range sv.manifests {
		if sv.others[name] {
			return nil
		}
		text, _ := v.file(path.Join(mount, name))
		files[name] = pieces(text, named)
		for _, p := range files[name] {
			if p.name == "" && bytes.Contains(p.text, []byte("kind")) {
				shared++
			}
		}
	}
	// Each batch pays for the shared objects and for all the folders.
	batches := make([]*batch, (documents-min(shared, documents))/max(batchSize, shared, sv.inclusions))
	for i := range batches {
		batches[i] = &batch{texts: map[string][]byte{}, files: files}
	}
	for name, all := range files {
		for _, p := range all {
			takers := batches
			// Objects of one name stay together, since they may refer to each other, or clash.
			if p.name != "" && len(batches) > 0 {
				takers = batches[int(crc32.ChecksumIEEE([]byte(p.name)))%len(batches):][:1]
			}
			for _, b := range takers {
				b.texts[name] = append(b.texts[name], p.text...)
			}
		}
	}
	return batches
}

// named holds each word of the instructions, and each text by which an object may refer to one of another name.
func (v *view) named(sv *survey) map[string]bool {
	named := map[string]bool{}
	for _, text := range sv.instructions {
		for word := range bytes.FieldsFuncSeq(text, endsName) {
			named[string(word)] = true
		}
	}
	if !slices.ContainsFunc(sv.instructions, renames.Match) {
		return named
	}
	for _, name := range sv.manifests {
		text, _ := v.file(path.Join(mount, name))
		roots, _ := manifest.Parse(text)
		for _, root := range roots {
			noteTexts(root, manifest.Text(root, "metadata", "name"), named)
		}
	}
	return named
}

func endsName(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',{}[]\`, r) }

func noteTexts(node *yaml.Node, own string, named map[string]bool) {
	if node.Kind == yaml.ScalarNode && node.Value != own {
		named[node.Value] = true
	}
	for i, child := range node.Content {
		// Neither a key nor a label is a reference.
		if node.Kind != yaml.MappingNode || i%2 == 1 && node.Content[i-1].Value != "labels" {
			noteTexts(child, own, named)
		}
	}
}

// pieces cuts a file where kustomize does.
func pieces(text []byte, named map[string]bool) (all []piece) {
	for len(text) > 0 {
		end := bytes.Index(text, []byte("\n---")) + 1
		if end == 0 {
			end = len(text)
		}
		p, index := piece{text: text[:end]}, manifest.Index(text[:end])
		if index.Fault == nil && len(index.Documents) == 1 && !named[index.Documents[0].Name] && !strings.ContainsFunc(index.Documents[0].Name, endsName) {
			p.name = index.Documents[0].Name
		}
		all, text = append(all, p), text[end:]
	}
	return all
}
