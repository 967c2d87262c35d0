// Package manifest reads YAML within limits, and finds the lines of objects and fields.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of one YAML file.
const (
	MaxBytes = 16 << 20
	MaxDepth = 200
	// MaxValues counts keys too. maxMarks bounds the characters that can start one, so that a far denser file is not even parsed.
	MaxValues = 1_000_000
	maxMarks  = 2 * MaxValues
	// MaxAliasNodes and MaxBytes bound what aliases may add to a file.
	MaxAliasNodes = 200_000
)

// Fault says why a file cannot be read.
type Fault struct {
	Line   int
	Reason string
	// Limit is set when the file is too costly to hand to another parser.
	Limit bool
}

var (
	syntaxError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// Parse returns the root of each document that is not empty. With a fault, it returns those before it.
func Parse(data []byte) ([]*yaml.Node, *Fault) {
	if len(data) > MaxBytes {
		return nil, &Fault{1, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxBytes>>20), true}
	}
	if len(data) > maxMarks && marks(data) > maxMarks {
		return nil, tooDense(1)
	}
	var roots []*yaml.Node
	var budget budget
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, syntaxFault(err, data)
		}
		if fault := budget.spend(&document, 0, 0); fault != nil {
			return roots, fault
		}
		if len(document.Content) == 1 && document.Content[0].Tag != "!!null" {
			roots = append(roots, document.Content[0])
		}
	}
}

func marks(data []byte) (count int) {
	for _, mark := range []string{",", ": ", ":\n", ":\r", "- ", "-\n", "-\r", "? ", "[", "{"} {
		count += bytes.Count(data, []byte(mark))
	}
	return count
}

func tooDense(line int) *Fault {
	return &Fault{line, fmt.Sprintf("the file has more than the limit of %d keys and values", MaxValues), true}
}

func syntaxFault(err error, data []byte) *Fault {
	fault := &Fault{Line: 1, Reason: "not valid YAML: " + syntaxError.ReplaceAllString(err.Error(), "")}
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		fault.Line, _ = strconv.Atoi(match[1])
	}
	// The parser gives the name and no line. The name may be a password that starts with a star.
	if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		before, _, _ := bytes.Cut(data, []byte("*"+match[1]))
		fault.Line = 1 + bytes.Count(before, []byte("\n"))
		fault.Reason = "not valid YAML: the alias after * names no anchor above it; if it is a text, quote it"
	}
	fault.Limit = strings.Contains(fault.Reason, "exceeded max depth")
	return fault
}

// budget counts all values, and the nodes and bytes that aliases add, without expanding those.
type budget struct{ values, nodes, bytes int }

func (b *budget) spend(n *yaml.Node, depth, aliasLine int) *Fault {
	if aliasLine > 0 {
		b.nodes++
		b.bytes += len(n.Value)
	}
	switch b.values++; {
	case b.values > MaxValues:
		return tooDense(max(aliasLine, n.Line))
	case depth > MaxDepth:
		return &Fault{max(aliasLine, n.Line), fmt.Sprintf("nesting goes beyond the limit of %d levels", MaxDepth), true}
	case b.nodes > MaxAliasNodes || b.bytes > MaxBytes:
		return &Fault{aliasLine, fmt.Sprintf("aliases expand beyond the limit of %d values or %d MiB", MaxAliasNodes, MaxBytes>>20), true}
	case n.Kind == yaml.AliasNode:
		return b.spend(n.Alias, depth+1, max(aliasLine, n.Line))
	}
	for _, child := range n.Content {
		if fault := b.spend(child, depth+1, aliasLine); fault != nil {
			return fault
		}
	}
	return nil
}
