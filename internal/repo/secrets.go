package repo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/repo/manifest"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// learnSecrets tells the redactor which values of the repository are secret, and which names it writes in the open.
func (r *Repository) learnSecrets() {
	names := slices.Concat([]string{r.Env, r.settings.KubernetesVersion}, r.settings.KubernetesVersions, r.settings.Named)
	for _, file := range r.files.Files {
		names = append(names, file.Path)
		learnRemoteBases(file.Path, file.Data)
	}
	for name, file := range r.inputs {
		learnRemoteBases(name, file.Data)
	}
	var documents []*manifest.Document
	for _, o := range r.Objects() {
		switch {
		// What a chart has of secrets comes from its values.
		case o.Rendered != nil && !o.ID.IsUnit():
		case o.ID.Is(object.Secret):
			redact.AddSecret(o.Object)
		case o.ID.Group == object.SourceGroup:
			redact.AddURL(o.Spec().URL())
			redact.AddURL(object.String(o.Object, "spec", "endpoint"))
		case !o.ID.Is(object.CRD):
			learnPasswords("", o.Object)
		}
		for _, ref := range o.Spec().Values() {
			if holder := r.Find(ref.ID); holder != nil && holder.Rendered != nil && ref.ID.Is(object.Secret) {
				redact.AddSecret(holder.Object)
			}
		}
		names = append(names, o.Variables...)
		if o.document != nil {
			documents = append(documents, o.document)
		}
	}
	redact.Public(func() []string {
		for _, d := range documents {
			if names = append(names, d.APIVersion, d.Kind, d.Namespace, d.Name); d.Kind != object.Secret.Kind && d.Kind != object.CRD.Kind {
				names = appendNames(names, "", d.Root())
			}
		}
		return names
	})
}

var writtenURL = regexp.MustCompile(`://[^\s'"]+`)

// learnRemoteBases learns the logins in a kustomization's URLs, which are in no object.
func learnRemoteBases(name string, text []byte) {
	if build.IsKustomization(name) {
		for _, url := range writtenURL.FindAll(text, -1) {
			redact.AddURL(string(url))
		}
	}
}

var passwordEndings = []string{"password", "passwd", "token", "apikey", "api_key", "clientsecret", "client_secret"}

// indirect matches a template, a variable or a file's path, which only says where a password comes from.
var indirect = regexp.MustCompile(`\{\{|<<|\$[({]|^\$\w+$|^<.*>$|^/`)

// learnPasswords finds those that stand outside a Secret, as in a chart's values, a container's env or a URL.
func learnPasswords(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if name, named := value["name"].(string); named && key == "value" {
				key = name
			}
			learnPasswords(key, item)
		}
	case []any:
		for _, item := range value {
			learnPasswords("", item)
		}
	case string:
		passwords := redact.Passwords(value)
		if key = strings.ToLower(key); slices.ContainsFunc(passwordEndings, func(end string) bool { return strings.HasSuffix(key, end) }) {
			passwords = append(passwords, value)
		}
		redact.Add(slices.DeleteFunc(passwords, indirect.MatchString)...)
	}
}

var (
	nameKeys = []string{"name", "namespace", "kind", "apiVersion", "chart", "releaseName", "targetNamespace", "serviceAccountName", "secretName"}
	// plainAddress matches an image or a URL, and gives its host and path without the login, tag and query.
	plainAddress = regexp.MustCompile(`^(?:\w+://(?:[^/]*@)?)?([\w.-]+)(?::\d+)?(/[\w./-]*)?(?:[:?][^@]*|@sha256:.*)?$`)
)

// appendNames adds the keys and the names that a file has before anything is substituted or copied into it.
func appendNames(names []string, key string, node *yaml.Node) []string {
	switch {
	case key == "data" || key == "stringData":
	case node.Kind == yaml.MappingNode:
		for entry := range slices.Chunk(node.Content, 2) {
			names = appendNames(append(names, entry[0].Value), entry[0].Value, entry[1])
		}
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			names = appendNames(names, key, item)
		}
	case slices.Contains(nameKeys, key):
		names = append(names, node.Value)
	case key == "image" || key == "repository" || key == "url":
		if match := plainAddress.FindStringSubmatch(node.Value); match != nil {
			names = append(names, match[1]+match[2])
		}
	}
	return names
}

// substituted matches a variable with the letters that touch it.
var substituted = regexp.MustCompile(`[[:alnum:]]*\$\{(\w+)[^{}]*\}[[:alnum:]]*`)

// learnSubstituted learns what an object makes of the variables that come from Secrets. Flux can cut and rewrite a value,
// and messages take an image or a path apart.
func learnSubstituted(text []byte, values map[string]string, secret map[string]bool) {
	for _, match := range substituted.FindAllSubmatch(text, -1) {
		name := string(match[1])
		if !secret[name] || values[name] == Placeholder {
			continue
		}
		// What cannot be evaluated is not substituted either.
		result, _ := envsubst.Eval(string(match[0]), func(name string) (string, bool) { return values[name], true })
		redact.Add(result)
		redact.Add(strings.FieldsFunc(result, func(c rune) bool { return strings.ContainsRune("/:@", c) })...)
	}
}
