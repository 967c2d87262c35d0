package standin

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// outsideSecretKinds have an operator that only works with its service. bringup makes their Secrets.
var outsideSecretKinds = strings.Fields("OnePasswordItem SopsSecret VaultStaticSecret VaultDynamicSecret VaultPKISecret VaultSecret " +
	"BitwardenSecret AzureKeyVaultSecret DopplerSecret InfisicalSecret")

const storesWhy = "a test cluster cannot reach a secret store, and has no key"

// stores has External Secrets and Sealed Secrets give every key that is asked for.
func (p *Plan) stores() {
	if !p.capabilities.Workloads {
		return // The controllers are played.
	}
	for i, store := range p.ofKind(reference.SecretStore, reference.ClusterSecretStore) {
		provider := object.Map(store.Object, "spec", "provider")
		if provider["fake"] != nil || provider["kubernetes"] != nil && object.String(provider, "kubernetes", "server", "url") == "" {
			continue
		}
		mutations := []string{admission.Set("/spec/provider", admission.Literal(map[string]any{"fake": map[string]any{"data": []any{}}}))}
		// An expression has a limit on its length.
		for entries := range slices.Chunk(p.entriesOf(store), 20) {
			mutations = append(mutations, admission.Literal(entries)+".map(entry, "+admission.SetPatch(`"/spec/provider/fake/data/-"`, "entry")+")")
		}
		id := store.ID
		if id.Is(reference.ClusterSecretStore) {
			id.Namespace = ""
		}
		p.Policies = append(p.Policies, admission.New(fmt.Sprint("store-", i), id.Group, strings.ToLower(id.Kind)+"s", "has(object.spec) && "+admission.Among([]object.ID{id}), mutations...))
		p.note(id.String()+" answers with placeholders", storesWhy)
	}
	for i, sealed := range p.applied {
		if sealed.ID.Kind != "SealedSecret" {
			continue
		}
		p.Policies = append(p.Policies, admission.New(fmt.Sprint("sealed-", i), sealed.ID.Group, "sealedsecrets", "has(object.spec) && "+admission.Among([]object.ID{sealed.ID}),
			admission.All(admission.Set("/spec/encryptedData", "{}"), admission.When("!has(object.spec.template)", admission.Set("/spec/template", "{}")),
				admission.Set("/spec/template/data", admission.Literal(p.keysOf(reference.Makes(sealed.Unstructured)[0]))))))
		p.note(sealed.ID.String()+" gives placeholders", storesWhy)
	}
}

// entry is a secret of the fake provider. One with properties is a JSON document.
type entry struct {
	value      string
	properties map[string]any
}

// templateField matches a key that a template of External Secrets reads, and what it does with it next.
var templateField = regexp.MustCompile(`(?:[\s({]\.(\w+)|index \. "([^"]+)")(\s*\|\s*(?:b64dec|fromJson))?`)

// entriesOf lists what the ExternalSecrets of a store ask it for.
func (p *Plan) entriesOf(store *repo.Object) (list []map[string]string) {
	entries := map[[2]string]*entry{}
	at := func(ref map[string]any) *entry {
		key := [2]string{object.String(ref, "key"), object.String(ref, "version")}
		entries[key] = cmp.Or(entries[key], &entry{})
		return entries[key]
	}
	for _, o := range p.applied {
		if o.ID.Group != store.ID.Group || !slices.ContainsFunc(reference.Of(o.Unstructured), func(ref reference.Reference) bool { return ref.To.Name == store.ID.Name }) {
			continue
		}
		spec := object.Map(o.Object, "spec")
		if inner := object.Map(spec, "externalSecretSpec"); inner != nil {
			spec = inner
		}
		wanted := p.wantedBy(o, spec)
		for _, item := range object.Maps(spec, "data") {
			ref, key := object.Map(item, "remoteRef"), object.String(item, "secretKey")
			at(ref).put(object.String(ref, "property"), encoded(ref, cmp.Or(wanted[key], p.valueFor(key))))
		}
		for _, item := range object.Maps(spec, "dataFrom") {
			if ref := object.Map(item, "extract"); ref != nil {
				for key, value := range wanted {
					at(ref).put(strings.TrimPrefix(object.String(ref, "property")+"."+beforeRewrite(key, item), "."), encoded(ref, value))
				}
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(entries), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		e := entries[key]
		if e.properties != nil {
			text, _ := json.Marshal(e.properties)
			e.value = string(text)
		}
		list = append(list, map[string]string{"key": key[0], "version": key[1], "value": e.value})
	}
	return list
}

// wantedBy returns the keys that an ExternalSecret has to get: those of its template, and those that are read of its Secret.
func (p *Plan) wantedBy(o *repo.Object, spec map[string]any) map[string]string {
	wanted := map[string]string{}
	for _, made := range reference.Makes(o.Unstructured) {
		maps.Copy(wanted, p.keysOf(made))
	}
	templates := []any{object.Map(spec, "target", "template")}
	for _, ref := range reference.Of(o.Unstructured) {
		if holder := p.repository.Find(ref.To); holder != nil && ref.To.Is(object.ConfigMap) {
			templates = append(templates, holder.Object["data"])
		}
	}
	for _, text := range object.Leaves(templates) {
		for _, match := range templateField.FindAllStringSubmatch(text, -1) {
			key := match[1] + match[2]
			switch wanted[key] = cmp.Or(wanted[key], p.placeholder()); {
			case strings.HasSuffix(match[3], "b64dec"):
				wanted[key] = base64.StdEncoding.EncodeToString([]byte(p.placeholder()))
			case match[3] != "":
				wanted[key] = "{}"
			}
		}
	}
	if len(wanted) == 0 {
		wanted["value"] = p.placeholder()
	}
	return wanted
}

func encoded(ref map[string]any, value string) string {
	if strings.HasPrefix(object.String(ref, "decodingStrategy"), "Base64") {
		return base64.StdEncoding.EncodeToString([]byte(value))
	}
	return value
}

// beforeRewrite undoes the usual rewrite, which gives each key a prefix.
func beforeRewrite(key string, item map[string]any) string {
	for _, rewrite := range slices.Backward(object.Maps(item, "rewrite")) {
		prefix, _, _ := strings.Cut(object.String(rewrite, "regexp", "target"), "$")
		key = strings.TrimPrefix(key, prefix)
	}
	return key
}

// put sets the whole value, or a property. One with dots can be asked for as a key and as a path.
func (e *entry) put(property, value string) {
	if property == "" {
		e.value = value
		return
	}
	if e.properties == nil {
		e.properties = map[string]any{}
	}
	e.properties[property] = value
	if steps := strings.Split(property, "."); len(steps) > 1 {
		_ = unstructured.SetNestedField(e.properties, value, steps...) // It only fails below a value, which no store has either.
	}
}
