package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/cucumber/godog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readFeatures returns the feature files in name order, each named as reports should name it.
// In a folder that nobody has named, it sets an application's own files apart.
func readFeatures(options Options) (files []godog.Feature, foreign []string, err error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, nil, err
	}
	root, asked := cmp.Or(options.Features, "features"), options.Features != ""
	if !filepath.IsAbs(root) {
		root = filepath.Join(dir, root)
	}
	nameOf := func(path string) string {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
		return path
	}
	confine, err := confinement(dir, root)
	if err != nil {
		return nil, nil, err
	}
	// A file called features is no concern of bringup's.
	if info, err := os.Stat(root); !asked && err == nil && !info.IsDir() {
		return nil, nil, nil
	}
	if err := confine(root, nameOf(root)); err != nil {
		return nil, nil, err
	}
	paths, err := featurePaths(root, asked)
	if err != nil {
		return nil, nil, err
	}
	var errs []error
	for _, path := range paths {
		name := nameOf(path)
		if err := confine(path, name); err != nil {
			errs = append(errs, err)
			continue
		}
		raw, err := os.ReadFile(path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		text, err := decode(raw, name)
		if !asked && isForeign(string(text)) {
			foreign = append(foreign, name)
			continue
		}
		files, errs = append(files, godog.Feature{Name: name, Contents: text}), append(errs, err)
	}
	return files, foreign, errors.Join(errs...)
}

func isFeature(path string) bool { return strings.EqualFold(filepath.Ext(path), ".feature") }

func featurePaths(root string, asked bool) ([]string, error) {
	info, err := os.Stat(root)
	switch {
	case !asked && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there are no features at %s: name a .feature file, or a folder of them", root)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{root}, nil
	}
	var paths []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		// Editors and archivers leave hidden companions, such as .#a.feature and ._a.feature.
		if err == nil && !entry.IsDir() && isFeature(path) && entry.Name()[0] != '.' {
			paths = append(paths, filepath.Join(root, path))
		}
		return err
	})
	if err == nil && asked && len(paths) == 0 {
		err = fmt.Errorf("%s holds no .feature file", root)
	}
	return paths, err
}

// decode returns the text as far as it can be read, even with an error.
func decode(raw []byte, name string) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return text, fmt.Errorf("%s: this is not UTF-8 text; save it as UTF-8", name)
	}
	if bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return text, fmt.Errorf("%s:1: its lines end in CR alone; save it with LF or CRLF", name)
	}
	return text, nil
}
