package tofu

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var (
	includedFile = regexp.MustCompile(`file\(\s*"(?:\$\{path\.module\}/)?([\w./-]+)"`)
	// A name or an absolute path, in HCL, JSON or YAML. The module may yet write a program at a relative path.
	execCommand = regexp.MustCompile(`(?m)\bcommand"?\s*[:=]\s*"([\w.-]+|/[\w./-]+)"|\bcommand: +([\w-]+|/[\w./-]+)\s*$`)
)

// definition is the source of a resource, output, local value or provider. A plan shows too little of it.
type definition struct {
	text string
	// dir is the folder of its module.
	dir            string
	preventDestroy bool
}

// definitions reads the module and those that it calls, by address. That of a provider is provider.NAME.ALIAS.
func (w *workspace) definitions() (map[string]definition, error) {
	type module struct{ Key, Dir string }
	installed := struct{ Modules []module }{[]module{{Dir: "."}}}
	if err := readJSON(w.file("data", "modules", "modules.json"), &installed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := map[string]definition{}
	for _, m := range installed.Modules {
		prefix := ""
		if m.Key != "" {
			prefix = "module." + strings.ReplaceAll(m.Key, ".", ".module.") + "."
		}
		if !filepath.IsAbs(m.Dir) {
			m.Dir = w.copyOf(filepath.Join(w.module, m.Dir))
		}
		entries, err := os.ReadDir(m.Dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if isSource(entry.Name()) && filepath.Ext(entry.Name()) != ".json" {
				readDefinitions(filepath.Join(m.Dir, entry.Name()), prefix, all)
			}
		}
	}
	return all, nil
}

// readDefinitions leaves the faults of a file to tofu, which has planned it already.
func readDefinitions(name, prefix string, into map[string]definition) {
	text, _ := os.ReadFile(name)
	file, _ := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	body, parsed := file.Body.(*hclsyntax.Body)
	if !parsed {
		return
	}
	of := func(place hcl.Range) definition {
		return definition{text: string(place.SliceBytes(text)), dir: filepath.Dir(name)}
	}
	for _, block := range body.Blocks {
		labels := strings.Join(block.Labels, ".")
		found := of(block.Range())
		switch block.Type {
		case "locals":
			for local, attribute := range block.Body.Attributes {
				into[prefix+"local."+local] = of(attribute.Range())
			}
		case "provider":
			into[prefix+"provider."+labels+"."+strings.Trim(valueText(block, "alias", text), `"`)] = found
		case "resource":
			for _, inner := range block.Body.Blocks {
				if inner.Type == "lifecycle" && valueText(inner, "prevent_destroy", text) == "true" {
					found.preventDestroy = true
				}
			}
			into[prefix+labels] = found
		case "output", "data":
			into[prefix+block.Type+"."+labels] = found
		}
	}
}

func valueText(block *hclsyntax.Block, name string, text []byte) string {
	if attribute := block.Body.Attributes[name]; attribute != nil {
		return string(attribute.Expr.Range().SliceBytes(text))
	}
	return ""
}

// credentialPrograms lists those that the definition, or a template of it, has a Kubernetes client run.
func (d definition) credentialPrograms() (programs []string) {
	texts := []string{d.text}
	for _, included := range includedFile.FindAllStringSubmatch(d.text, -1) {
		template, _ := os.ReadFile(filepath.Join(d.dir, included[1])) // The apply may yet write it.
		texts = append(texts, string(template))
	}
	for _, text := range texts {
		if strings.Contains(text, "client.authentication.k8s.io/") {
			for _, match := range execCommand.FindAllStringSubmatch(text, -1) {
				programs = append(programs, match[1]+match[2])
			}
		}
	}
	return programs
}
