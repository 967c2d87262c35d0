package cluster

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/pins"
)

// MutatingAdmissionPolicy, which redirects the sources, is beta from 1.34 and stable from 1.36.
const (
	oldestMinor = 34
	// StablePolicyMinor is the first that needs no feature gate for it.
	StablePolicyMinor = 36
)

// patches has what each minor version means: the node image of the pinned kind release.
var patches = map[string]string{"1.34": "1.34.11", "1.35": "1.35.8", "1.36": pins.KindKubernetes, "1.37": "1.37.0"}

var versionPattern = regexp.MustCompile(`^1\.(\d+)(\.\d+)?$`)

// LocalVersion completes the Kubernetes version of a local cluster, or refuses it.
func LocalVersion(version string) (full string, minor int, err error) {
	version = strings.TrimPrefix(version, "v")
	match := versionPattern.FindStringSubmatch(version)
	if match == nil || match[2] == "" && patches[version] == "" {
		return "", 0, config.Usagef("%q is not a Kubernetes version that bringup knows: use %s, or a full version such as %s",
			version, strings.Join(slices.Sorted(maps.Keys(patches)), ", "), pins.KindKubernetes)
	}
	if minor, _ = strconv.Atoi(match[1]); minor < oldestMinor {
		return "", 0, config.Usagef("Kubernetes %s has no MutatingAdmissionPolicy, which bringup needs: use 1.%d or later", version, oldestMinor)
	}
	return cmp.Or(patches[version], version), minor, nil
}
