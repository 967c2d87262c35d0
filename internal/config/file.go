package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// environmentName keeps a name safe in paths, URLs and CI job names.
const environmentName = `^[a-zA-Z0-9][-._a-zA-Z0-9]*$`

// File is a valid bringup.yaml. Its zero value is the absent file.
type File struct {
	top          []pair
	environments map[string]*yaml.Node
}

// Load reads the bringup.yaml of a folder, if it has one. It reports every fault at once, as a UsageError.
func Load(dir string) (*File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, Usagef("cannot read the repository: %w", err)
	}
	defer func() { _ = root.Close() }()
	if err := checkLink(root); err != nil {
		return nil, err
	}
	file, err := root.Open(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := root.Stat("bringup.yml"); err == nil {
			return nil, Usagef("bringup.yml is not read: rename it to %s", FileName)
		}
		return &File{}, nil
	}
	if err != nil {
		return nil, UsageError{err}
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, manifest.MaxBytes+1))
	if err != nil {
		return nil, UsageError{err}
	}
	return Parse(data)
}

// checkLink refuses a link to anything but a YAML file of the repository, since a fault quotes what it has read.
func checkLink(root *os.Root) error {
	target, err := root.Readlink(FileName)
	if err != nil {
		return nil //nolint:nilerr // It is no link.
	}
	info, err := root.Lstat(target)
	if err != nil || !info.Mode().IsRegular() || !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(target)) {
		return Usagef("%s is a link to something other than a YAML file in its folder or below: replace it with the file itself", FileName)
	}
	return nil
}

// Parse reads the text of a bringup.yaml.
func Parse(data []byte) (*File, error) {
	documents, bad := manifest.Parse(data)
	switch {
	case bad != nil:
		return nil, Usagef("%s:%d: %s", FileName, bad.Line, bad.Reason)
	case len(documents) == 0:
		return &File{}, nil
	case len(documents) > 1:
		return nil, Usagef("%s:%d: a second document starts here; remove the --- before it", FileName, documents[1].Line)
	}
	d := &decoder{lines: map[string]int{}}
	f := d.split(documents[0])
	d.fields(documents[0], f.top, reflect.ValueOf(&Settings{}).Elem(), "", "version", "environments")
	for name, node := range f.environments {
		d.decode(node, reflect.ValueOf(&Settings{}).Elem(), "environments."+name, "")
	}
	if len(d.faults) == 0 {
		return f, nil
	}
	slices.SortFunc(d.faults, func(a, b fault) int { return cmp.Or(a.line-b.line, cmp.Compare(a.text, b.text)) })
	var all []error
	for _, fault := range d.faults {
		all = append(all, fmt.Errorf("%s:%d: %s", FileName, fault.line, fault.text))
	}
	return nil, UsageError{errors.Join(all...)}
}

// split takes the keys that are no settings off the top level.
func (d *decoder) split(document *yaml.Node) *File {
	f := &File{environments: map[string]*yaml.Node{}}
	for _, p := range d.pairs(document, "") {
		switch p.key.Value {
		case "version":
			if resolve(p.value).Value != "1" {
				d.fail(p.value, "version", "this bringup reads version 1 only")
			}
		case "environments":
			for _, env := range d.pairs(p.value, "environments") {
				if !regexp.MustCompile(environmentName).MatchString(env.key.Value) {
					d.fail(env.key, "environments", "%q is not a name of letters, digits, dashes, dots and underscores", env.key.Value)
				}
				f.environments[env.key.Value] = env.value
			}
		default:
			f.top = append(f.top, p)
		}
	}
	return f
}

// Environments lists the environments that the file names, sorted.
func (f *File) Environments() []string {
	return slices.Sorted(maps.Keys(f.environments))
}

// For returns the settings of an environment. One that the file does not name gets the top level.
func (f *File) For(env string) Settings {
	settings := Settings{Lines: map[string]int{}, Named: f.Environments()}
	d, into := &decoder{lines: settings.Lines}, reflect.ValueOf(&settings).Elem()
	d.fields(&yaml.Node{}, f.top, into, "")
	if node := f.environments[env]; node != nil {
		d.decode(node, into, "", "")
	}
	return settings
}
