package serve

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
)

// TreeOf returns the tree that a source stands for, or nil. One that names the source wins over one that has its URL.
func (p *Packed) TreeOf(source *unstructured.Unstructured) *Tree {
	id, addresses := object.Of(source), locations(object.String(source.Object, "spec", "url"))
	i := slices.IndexFunc(p.Trees, func(tree Tree) bool { return id.Is(tree.Kind) && slices.Contains(tree.Sources, id) })
	if i < 0 {
		i = slices.IndexFunc(p.Trees, func(tree Tree) bool {
			return id.Is(tree.Kind) && !slices.Contains(tree.Except, id) &&
				slices.ContainsFunc(tree.URLs, func(known string) bool { return slices.Contains(addresses, strings.ToLower(known)) })
		})
	}
	if i < 0 {
		return nil
	}
	return &p.Trees[i]
}

// Digest returns what a source must come to hold, or nothing if it is not served.
func (p *Packed) Digest(source *unstructured.Unstructured) string {
	if tree := p.TreeOf(source); tree != nil {
		return tree.Digest
	}
	return ""
}

var spelling = regexp.MustCompile(`^[a-z+]+://(?:[^@/]+@)?([^/:]+)(:[0-9]+)?(/.*?)(?:\.git)?/?$`)

// locations gives host/path, with and without the port, for any spelling of a URL: any scheme and user, with or without ".git".
func locations(url string) []string {
	parts := spelling.FindStringSubmatch(strings.ToLower(url))
	if parts == nil {
		return nil
	}
	return []string{parts[1] + parts[3], parts[1] + parts[2] + parts[3]}
}

// Same reports whether two revisions serve the same content.
func (p *Packed) Same(other *Packed) bool {
	return slices.EqualFunc(p.Trees, other.Trees, func(a, b Tree) bool { return a.URL == b.URL && a.Digest == b.Digest })
}
