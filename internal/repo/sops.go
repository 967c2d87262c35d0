package repo

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/source/cache"
)

// NoDecryption is a rule.
var NoDecryption = rule.Define("no-decryption", "A Kustomization applies a SOPS file and has no spec.decryption.")

// Placeholder replaces a SOPS value that no stand-in gives.
const Placeholder = "bringup-placeholder"

const ciphertext = "ENC[AES256_GCM,"

func (r *reader) placeholder() string { return cmp.Or(r.opts.Placeholder, Placeholder) }

// replaceEncrypted gives the unit a patch for each SOPS object, and reports whether there was one.
func (r *reader) replaceEncrypted(u *Unit, objects []*Object, out *outcome) bool {
	const why = "it is encrypted with SOPS, and a test cluster has no key"
	for _, o := range objects {
		if object.String(o.Object, "sops", "mac") == "" && !generatedFromCiphertext(o) {
			continue
		}
		if u.File != "" && u != r.root && object.Map(u.Object.Object, "spec", "decryption") == nil {
			// Another controller may decrypt a kind of its own.
			if !o.ID.Is(object.Secret) && !isUnnamed(o) || o.Object["sops"] == nil {
				continue
			}
			out.findings = append(out.findings, u.Finding(NoDecryption,
				fmt.Sprintf("it applies %s from %s, which is encrypted with SOPS, and has no spec.decryption", o.ID, o.File),
				"Add spec.decryption with provider: sops.", "spec"))
		}
		if isUnnamed(o) {
			out.standIns = append(out.standIns, report.StandIn{What: fmt.Sprintf("the object at %s:%d is left out", o.File, o.Line),
				Why: "SOPS has encrypted its kind and name too; list it under standIns if something needs it"})
			u.Patches = append(u.Patches, kustomize.Patch{Patch: `{"$patch": "delete", "apiVersion": "v1", "kind": "Any", "metadata": {"name": "any"}}`,
				Target: &kustomize.Selector{Name: regexp.QuoteMeta(o.ID.Name)}})
			continue
		}
		standIn := report.StandIn{What: o.ID.String() + " holds placeholders", Why: why}
		var given map[string]string
		if data := r.standInData[o.ID]; data != nil {
			given, standIn.What = plainData(data), o.ID.String()+" holds the values of its stand-in"
			out.consumed = append(out.consumed, o.ID)
		}
		out.standIns, out.encrypted[o.ID] = append(out.standIns, standIn), cache.Digest(fmt.Append(nil, o.Object))
		u.Patches = append(u.Patches, plaintextPatch(o, given, r.placeholder()))
	}
	return len(u.Patches) > 0
}

// isUnnamed is true of an object that was encrypted whole, which is what sops does unless it is told otherwise.
func isUnnamed(o *Object) bool { return strings.Contains(o.ID.Kind+o.ID.Name, ciphertext) }

// generatedFromCiphertext recognises the Secret that a secretGenerator makes of encrypted files.
func generatedFromCiphertext(o *Object) bool {
	return o.ID.Is(object.Secret) &&
		slices.ContainsFunc(slices.Collect(maps.Values(plainData(o))), func(value string) bool { return strings.Contains(value, ciphertext) })
}

// plainFile keeps the shape of an encrypted YAML or JSON file, which a chart may need. SOPS wraps any other as "data".
func plainFile(text, placeholder string) string {
	var file map[string]any
	if yaml.Unmarshal([]byte(text), &file) != nil || file["sops"] == nil || len(file) == 2 && file["data"] != nil {
		return placeholder
	}
	delete(file, "sops")
	plain, _ := json.Marshal(placeholders(file, placeholder))
	return string(plain)
}

// plaintextPatch is a strategic merge that drops the SOPS metadata and replaces each encrypted value.
func plaintextPatch(o *Object, given map[string]string, placeholder string) kustomize.Patch {
	patch := map[string]any{"apiVersion": o.GetAPIVersion(), "kind": o.ID.Kind, "metadata": map[string]any{"name": o.ID.Name}, "sops": nil}
	for key, value := range o.Object {
		if text, _ := json.Marshal(value); key != "sops" && key != "metadata" && strings.Contains(string(text), ciphertext) {
			patch[key] = placeholders(value, placeholder)
		}
	}
	if o.ID.Is(object.Secret, object.ConfigMap) {
		patch["data"] = plainValues(o, given, placeholder)
		if o.ID.Is(object.Secret) {
			patch["stringData"] = nil
		}
	}
	// Patches run before a Kustomization renames or moves its objects, so name the object as its file does.
	target := &kustomize.Selector{Kind: o.ID.Kind, Name: regexp.QuoteMeta(generatedSuffix.ReplaceAllString(o.ID.Name, ""))}
	if o.document != nil {
		target.Name, target.Namespace = regexp.QuoteMeta(o.document.Name), regexp.QuoteMeta(o.document.Namespace)
	}
	text, _ := json.Marshal(patch)
	return kustomize.Patch{Patch: string(text), Target: target}
}

var generatedSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

// plainValues returns the whole data of a Secret or ConfigMap.
func plainValues(o *Object, given map[string]string, placeholder string) map[string]any {
	values := plainData(o)
	for key, value := range values {
		if strings.HasPrefix(value, ciphertext) || strings.HasPrefix(object.String(o.Object, "data", key), ciphertext) {
			values[key] = placeholder
			// The API server and Helm want these to be JSON or YAML.
			if slices.ContainsFunc([]string{"json", ".dockercfg", ".yaml", ".yml"}, func(end string) bool { return strings.HasSuffix(key, end) }) {
				values[key] = "{}"
			}
		} else if strings.Contains(value, ciphertext) {
			values[key] = plainFile(value, placeholder)
		}
	}
	data := map[string]any{}
	for _, layer := range []map[string]string{values, given} {
		for key, value := range layer {
			if data[key] = value; o.ID.Is(object.Secret) {
				data[key] = base64.StdEncoding.EncodeToString([]byte(value))
			}
		}
	}
	return data
}

func placeholders(value any, placeholder string) any {
	switch typed := value.(type) {
	case map[string]any:
		replaced := map[string]any{}
		for key, item := range typed {
			replaced[key] = placeholders(item, placeholder)
		}
		return replaced
	case []any:
		replaced := make([]any, len(typed))
		for i, item := range typed {
			replaced[i] = placeholders(item, placeholder)
		}
		return replaced
	case string:
		switch {
		case !strings.HasPrefix(typed, ciphertext):
		case strings.HasSuffix(typed, "type:bool]"):
			return false
		case strings.HasSuffix(typed, "type:int]"), strings.HasSuffix(typed, "type:float]"):
			return 1
		default:
			return placeholder
		}
	}
	return value
}
