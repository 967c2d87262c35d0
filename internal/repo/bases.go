package repo

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo/build"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// basesFolder is where a source gets the remote bases of its kustomizations.
const basesFolder = ".bringup-bases"

// maxBaseDepth bounds how often a remote base may name another.
const maxBaseDepth = 5

// fetchBases gives a Kustomization a source in which its remote bases are local folders, and builds that.
// It stops at a base that cannot be had.
func (r *reader) fetchBases(u *Unit, result *build.Result, out *outcome) *build.Result {
	for depth := 0; len(result.Remote) > 0; depth++ {
		files, places := slices.Clone(u.content.Files), map[string]string{}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(result.Remote))) {
			remote, dir := baseOf(name)
			err := r.unaskable(remote.URL + "?" + remote.Ref)
			if depth == maxBaseDepth {
				err = fmt.Errorf("remote bases nest too deep, so %s was %w", address(remote.URL), ErrNotFetched)
			}
			var base *snapshot.Snapshot
			if err == nil {
				base, err = r.opts.Fetcher.Files(r.ctx, remote)
			}
			if err == nil && !remote.File && len(base.At(dir)) == 0 {
				err = fmt.Errorf("%s is %w in %s", dir, ErrNotFound, address(remote.URL))
			}
			if err != nil {
				r.unfetched(u, out, fmt.Errorf("its remote base: %w", err), func(message string) {
					f := u.Finding(BuildError, message, "Correct the URL of the base, or its ref.")
					f.File, f.Line = u.placeOfBase(result, name)
					out.findings = append(out.findings, f)
				})
				return result
			}
			top := fmt.Sprintf("%s/%.8x", basesFolder, sha256.Sum256([]byte(remote.URL+" "+remote.Ref)))
			places[name] = path.Join(top, dir)
			for _, file := range base.Files {
				file.Path = path.Join(top, file.Path)
				files = append(files, file)
			}
		}
		own := *u.content
		own.Source, own.named = build.NewSource(snapshot.Of(relinked(files, places))), nil
		if depth == 0 {
			own.withoutBases = u.content
			own.locate = func(file string) string {
				if strings.HasPrefix(file, basesFolder+"/") {
					return ""
				}
				return own.withoutBases.locate(file)
			}
		}
		u.content = &own
		result = u.build(r.Patches)
	}
	return result
}

// relinked has each kustomization name the place of a base instead of its URL. No line moves.
func relinked(files []snapshot.File, places map[string]string) []snapshot.File {
	for name, place := range places {
		whole := regexp.MustCompile(`(^|[\s"'\[,=])` + regexp.QuoteMeta(name) + `($|[\s"'\],])`)
		for i, file := range files {
			if build.IsKustomization(file.Path) && bytes.Contains(file.Data, []byte(name)) {
				relative, _ := filepath.Rel(path.Dir(file.Path), place) // Both start at the top of the source.
				files[i].Data = whole.ReplaceAll(file.Data, []byte("${1}"+strings.ReplaceAll(relative, "$", "$$")+"${2}"))
			}
		}
	}
	return files
}

var (
	scpAddress = regexp.MustCompile(`^([\w-]+@)?([^/:]+):/?([^/])`)
	// repositoryEnd matches what kustomize takes for the end of a repository's own path.
	repositoryEnd = regexp.MustCompile(`^(.*?_git/[^/]+)(.*)|^(.+?)//(.*)|^(.+?\.git)(/.*|$)|^(/[^/]+/[^/]+)(.*)`)
)

// baseOf reads an entry of a kustomization as kustomize does. It gives what to fetch, and the path within that.
func baseOf(entry string) (remote Remote, dir string) {
	entry = strings.TrimPrefix(entry, "git::")
	switch {
	case strings.Contains(entry, "://"):
	case strings.HasPrefix(entry, "github.com"):
		entry = "https://github.com/" + entry[len("github.com/"):]
	default:
		entry = scpAddress.ReplaceAllString(entry, "ssh://$1$2/$3")
	}
	address, err := url.Parse(entry)
	if err != nil {
		return Remote{URL: entry}, "."
	}
	query, parts := address.Query(), repositoryEnd.FindStringSubmatch(address.Path)
	ref := cmp.Or(query.Get("ref"), query.Get("version"))
	marked := ref != "" || address.Scheme == "ssh" || strings.Contains(address.Path, "//") || strings.Contains(address.Path+"/", ".git/")
	if parts == nil || !marked && (path.Ext(address.Path) != "" || !slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "dev.azure.com"}, address.Host)) {
		return Remote{URL: entry, File: true}, RemoteFile
	}
	address.Path, address.RawQuery = parts[1]+parts[3]+parts[5]+parts[7], ""
	return Remote{URL: address.String(), Ref: ref}, build.Clean(parts[2] + parts[4] + parts[6] + parts[8])
}

// RemoteFile is the name that a Fetcher gives a single file.
const RemoteFile = "file.yaml"

// PlaceOfBase returns the line on which a Kustomization's files name a remote base, or else that of its spec.path.
func (r *Repository) PlaceOfBase(kustomization *Object, url string) (file string, line int) {
	if u := r.Unit(kustomization.ID); u != nil && u.content != nil {
		return u.placeOfBase(u.build(slices.Concat(r.Patches, u.Patches)), url)
	}
	return kustomization.Place("spec", "path")
}

func (u *Unit) placeOfBase(result *build.Result, url string) (file string, line int) {
	written := u.content.written()
	for _, name := range result.Read {
		content, _ := written.Get(name)
		if before, _, found := bytes.Cut(content.Data, []byte(url)); found && build.IsKustomization(name) && !written.outside {
			return written.locate(name), 1 + bytes.Count(before, []byte("\n"))
		}
	}
	return u.Place("spec", "path")
}

// written returns the source as its files are, with the URLs of its remote bases.
func (s *source) written() *source { return cmp.Or(s.withoutBases, s) }
