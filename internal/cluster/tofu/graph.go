package tofu

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

var (
	edgePattern  = regexp.MustCompile(`(?m)^\s*("\[root\] .*") -> ("\[root\] .*")$`)
	stagePattern = regexp.MustCompile(` \(expand[^()]*\)$`)
	instanceKey  = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)
)

// graph maps each resource, output, local value and provider to those that it needs. Addresses have no instance keys.
type graph map[string][]string

func (w *workspace) graph(ctx context.Context) (graph, error) {
	drawn, err := w.capture(ctx, "graph")
	g := graph{}
	for _, edge := range edgePattern.FindAllStringSubmatch(string(drawn), -1) {
		g[nodeName(edge[1])] = append(g[nodeName(edge[1])], nodeName(edge[2]))
	}
	return g, err
}

func nodeName(quoted string) string {
	name, _ := strconv.Unquote(quoted) // A name that is not read matches nothing.
	return stagePattern.ReplaceAllString(strings.TrimPrefix(name, "[root] "), "")
}

// needs returns a node and all that it needs, however indirectly.
func (g graph) needs(node string) map[string]bool {
	found := map[string]bool{}
	for pending := []string{node}; len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !found[next] {
			found[next] = true
			pending = append(pending, g[next]...)
		}
	}
	return found
}
