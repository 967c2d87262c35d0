package starter

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gosimple/slug"
	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const header = "# yaml-language-server: $schema=" + config.SchemaURL + `
# What a test cluster gets in place of what it cannot have, beyond what bringup works out by itself. Every stand-in is in the report.
# Replace each ` + repo.Placeholder + ` with a test value. Never put a real secret here.
`

type environment struct {
	Path       string   `yaml:"path,omitempty"`
	BeforeFlux []early  `yaml:"beforeFlux,omitempty"`
	StandIns   standIns `yaml:"standIns,omitempty"`
}

type standIns struct {
	ConfigMaps []standIn `yaml:"configMaps,omitempty"`
	Secrets    []standIn `yaml:"secrets,omitempty"`
	Terraform  []standIn `yaml:"terraform,omitempty"`
}

type standIn struct {
	Name      string            `yaml:"name"`
	Namespace string            `yaml:"namespace,omitempty"`
	Why       string            `yaml:"why,omitempty"`
	Data      map[string]string `yaml:"data,omitempty"`
	Outputs   map[string]string `yaml:"outputs,omitempty"`
}

// Settings returns the text of a bringup.yaml. Entry names the folder that Flux syncs first, or is empty.
func Settings(ctx context.Context, dir, entry string) ([]byte, error) {
	workspace, err := repo.Open(ctx, repo.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	paths, err := environments(workspace, entry)
	if err != nil {
		return nil, err
	}
	list := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		r, err := workspace.Load(ctx, repo.Options{Dir: dir, Env: name, Path: paths[name]})
		if err != nil {
			return nil, err
		}
		n := needsOf(r)
		n.leaveOutSecrets()
		key, value := &yaml.Node{}, &yaml.Node{}
		if err := errors.Join(key.Encode(name), value.Encode(environment{paths[name], n.beforeFlux(r), n.standIns()})); err != nil {
			return nil, err
		}
		var notes []string
		for _, note := range slices.Sorted(maps.Keys(n.notes)) {
			notes = append(notes, report.Line(redact.Text(note)))
		}
		key.HeadComment = strings.Join(notes, "\n")
		list.Content = append(list.Content, key, value)
	}
	out := bytes.NewBufferString(header + "version: 1\n\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(map[string]any{"environments": list}), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// environments maps each environment to the entry path that has to be written down for it, if one does.
func environments(workspace *repo.Workspace, entry string) (map[string]string, error) {
	if entry != "" {
		return map[string]string{slug.Make(path.Base(path.Join("default", entry))): entry}, nil
	}
	names, err := workspace.Environments(&config.File{})
	found := map[string]string{}
	for _, name := range names {
		found[name] = ""
	}
	return found, err
}

func (n needs) standIns() standIns {
	var s standIns
	for _, id := range slices.SortedFunc(maps.Keys(n.data), object.Compare) {
		entry := standIn{Name: id.Name, Namespace: id.Namespace, Why: n.data[id].why, Data: n.data[id].values}
		if id.Is(object.Secret) {
			s.Secrets = append(s.Secrets, entry)
		} else {
			s.ConfigMaps = append(s.ConfigMaps, entry)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(n.outputs), object.Compare) {
		s.Terraform = append(s.Terraform, standIn{Name: id.Name, Namespace: id.Namespace, Outputs: n.outputs[id].values})
	}
	return s
}
