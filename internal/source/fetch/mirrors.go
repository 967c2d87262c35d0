package fetch

import (
	"cmp"
	"net/url"
	"strings"
)

// Kind is what a URL names.
type Kind int

// The kinds. A Helm repository or an artifact is in a registry if its URL starts with oci://.
const (
	Git Kind = iota
	Helm
)

// Mirrored returns the URL that replaces a declared one, or that one itself. A registry's replacement is an http:// or
// https:// URL with the repository as its path.
func (f *Fetcher) Mirrored(kind Kind, declared string) string {
	if mirrored, found := f.byPrefix(declared); found {
		return mirrored
	}
	scheme, rest, _ := strings.Cut(declared, "://")
	anyHost := strings.TrimSuffix(f.mirrors.Charts["*"], "/")
	switch {
	case kind == Git:
	case scheme == "oci":
		host, repository, _ := strings.Cut(rest, "/")
		if mirror := f.RegistryMirror(host); mirror != nil && !f.onMirror(rest) {
			return strings.TrimSuffix(mirror.JoinPath(repository).String(), "/")
		}
	case anyHost != "" && !f.onMirror(rest):
		return strings.TrimSuffix(anyHost+"/"+rest, "/")
	}
	return declared
}

// byPrefix applies the longest prefix of mirrors.charts that fits. A URL may end where a prefix has its slash.
func (f *Fetcher) byPrefix(declared string) (mirrored string, found bool) {
	longest := ""
	for prefix := range f.mirrors.Charts {
		if prefix != "*" && len(prefix) > len(longest) && strings.HasPrefix(declared+"/", prefix) {
			longest = prefix
		}
	}
	if _, rest, _ := strings.Cut(declared, "://"); longest == "" || f.onMirror(rest) {
		return declared, false
	}
	return strings.TrimRight(f.mirrors.Charts[longest]+(declared + "/")[len(longest):], "/"), true
}

// RegistryMirror returns the mirror of a registry, or nil.
func (f *Fetcher) RegistryMirror(host string) *url.URL {
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		host = "docker.io"
	}
	mirror, err := url.Parse(cmp.Or(f.mirrors.Registries[host], f.mirrors.Registries["*"]))
	if err != nil || mirror.Host == "" {
		return nil
	}
	if mirror.Scheme == "oci" {
		mirror.Scheme = "https"
	}
	return mirror
}

// onMirror reports whether host/path lies on one of the mirrors already.
func (f *Fetcher) onMirror(location string) bool {
	for _, mirrors := range []map[string]string{f.mirrors.Registries, f.mirrors.Charts} {
		for _, mirror := range mirrors {
			if _, rest, _ := strings.Cut(mirror, "://"); strings.HasPrefix(location+"/", strings.TrimSuffix(rest, "/")+"/") {
				return true
			}
		}
	}
	return false
}

// InCluster reports whether a host is the full name of a Service or pod, which only the cluster can fetch from.
func InCluster(host string) bool {
	host = strings.TrimSuffix(host, ".")
	return strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".cluster.local")
}
