package standin

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// values gives each variable whose value only production has one that fits where it is used.
func (p *Plan) values() {
	for i, u := range p.repository.Units {
		if u.PostBuild == nil {
			continue
		}
		values, unknown := map[string]string{}, slices.Clone(u.PostBuild.Unknown)
		for _, use := range u.PostBuild.Undefined {
			if p.repository.LeavesVariablesToFleet(u) {
				values[use.Name] = p.placeholder()
				p.note("the variable "+use.Name+" has a placeholder", "the repository leaves it to its fleet")
			}
			if values[use.Name] != "" || slices.ContainsFunc(u.PostBuild.Absent, p.arrives) {
				unknown = append(unknown, use.Name)
			}
		}
		for _, name := range unknown {
			if value := p.fitted(u, name); value != "" {
				values[name] = value
				p.note("the variable "+name+" has a made-up value", "its own is encrypted or comes from outside, and a placeholder would not fit where it is used")
			}
		}
		if maps.DeleteFunc(values, func(name, _ string) bool { return p.settings.StandIns.Variables[name] != "" }); len(values) > 0 {
			p.Policies = append(p.Policies, admission.New(fmt.Sprint("values-", i), object.KustomizeGroup, "kustomizations",
				"has(object.spec) && "+admission.Among([]object.ID{u.ID}), admission.Substitute(values)))
		}
	}
}

// arrives reports whether a source of variables that no manifest holds will be there all the same.
func (p *Plan) arrives(from repo.VariableSource) bool {
	return from.Maker != nil || !from.Optional && p.has("bootstrap") && p.isSupplied(from.ID)
}

// fitted returns the value for the first use of a variable that a placeholder does not fit, or "".
func (p *Plan) fitted(u *repo.Unit, name string) string {
	variable := regexp.MustCompile(`\$\{` + regexp.QuoteMeta(name) + `(:?[=-][^}]*)?\}`)
	for _, o := range u.Objects {
		if !slices.Contains(o.Variables, name) {
			continue
		}
		written := o.Unsubstituted
		if written == nil {
			written = o.Object
		}
		for path, text := range object.Leaves(written) {
			if span := variable.FindStringIndex(text); span != nil {
				at := place{path: path, whole: span[0] == 0 && span[1] == len(text), before: text[:span[0]], after: text[span[1]:], secret: o.ID.Is(object.Secret)}
				if at.schema = p.schemaAt(o, path); fit(name, at) != "" {
					return fit(name, at)
				}
			}
		}
	}
	return ""
}

// schemaAt returns what the CRD of an object says about a field, or nil.
func (p *Plan) schemaAt(o *repo.Object, path []string) (node map[string]any) {
	if crd := p.repository.Definition(o.ID.GroupKind()); crd != nil {
		for _, version := range object.Maps(crd.Object, "spec", "versions") {
			if version["name"] == o.GroupVersionKind().Version {
				node = object.Map(version, "schema", "openAPIV3Schema")
			}
		}
	}
	for _, step := range path {
		if items := object.Map(node, "items"); items != nil {
			node = items
		} else {
			node = object.Map(node, "properties", step)
		}
	}
	return node
}

// place is where a value is used: a field, and the text around it there.
type place struct {
	path          []string
	whole, secret bool
	before, after string
	schema        map[string]any
}

var (
	cidrKey    = regexp.MustCompile(`cidrs?(set)?$|sourceranges?$|source-range$|^except$`)
	addressKey = regexp.MustCompile(`(^|[-/.]|balancer|external|host|pod|static|virtual)ips?$|ipv4$|ipaddress(es)?$|^(addresses|nameservers|start|stop|peeraddress)$`)
	numberKey  = regexp.MustCompile(`replicas$|replicacount$|^(runasuser|runasgroup|fsgroup|supplementalgroups|weight|instances)$|seconds$|asn$`)
	portKey    = regexp.MustCompile(`(^|container|target|host|node|service|http|https)port$`)
	maskAfter  = regexp.MustCompile(`^/\d\d?$`)
)

// fit makes a value for a place. It returns "" where a placeholder does, as for a host. Addresses and ports differ with the name.
func fit(name string, at place) string {
	steps := slices.DeleteFunc(slices.Clone(at.path), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
	key, format := strings.ToLower(steps[len(steps)-1]), object.String(at.schema, "format")
	number := crc32.ChecksumIEEE([]byte(name))
	// The range is set aside for tests of networks.
	network := fmt.Sprintf("198.18.%d.", number%256)
	address := fmt.Sprint(network, 1+number/256%254)
	choices, _ := at.schema["enum"].([]any)
	switch {
	case at.before == "" && maskAfter.MatchString(at.after) && at.after == "/32":
		return address
	case at.before == "" && maskAfter.MatchString(at.after):
		return "198.18.0.0"
	case at.after == "" && strings.HasSuffix(at.before, ":") && (strings.Contains(at.before, "://") || strings.Contains(strings.ToLower(name), "port")):
		return "8080"
	case !at.whole:
	case at.secret && at.path[0] == "data" || key == "cabundle" || format == "byte":
		return base64.StdEncoding.EncodeToString([]byte(repo.Placeholder))
	case at.secret:
	case len(choices) > 0:
		return fmt.Sprint(choices[0])
	case cidrKey.MatchString(key) || format == "cidr":
		return network + "0/24"
	case addressKey.MatchString(key) || format == "ipv4":
		return address
	case portKey.MatchString(key):
		return fmt.Sprint(30000 + number%2768)
	case numberKey.MatchString(key) || at.schema["type"] == "integer" || at.schema["type"] == "number":
		return "1"
	case at.schema["type"] == "boolean" || key == "enabled":
		return "false"
	case strings.HasSuffix(key, "url") || format == "uri":
		return "https://" + repo.Placeholder + ".invalid"
	}
	if !at.whole {
		return ""
	}
	return cmp.Or(byKey[key], byKey[format])
}

var byKey = map[string]string{
	"storage": "1Gi", "size": "1Gi", "memory": "256Mi", "cpu": "100m", "timezone": "UTC", "schedule": "0 0 * * *",
	"interval": "1h", "timeout": "5m", "duration": "24h", "email": "test@" + repo.Placeholder + ".invalid",
}
