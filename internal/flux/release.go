// Package flux says what Flux makes of a unit, and what differs between its releases. It reads no file and no cluster.
package flux

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/bringup-dev/bringup/internal/pins"
)

// Release is the minor version of a Flux 2, or Preview.
type Release int

// Preview stands for every version before 2.0.
const Preview Release = -1

// Newest is the release whose types bringup has.
var Newest = Release(semver.MustParse(pins.Flux).Minor())

func (r Release) String() string {
	if r == Preview {
		return "0.x"
	}
	return fmt.Sprint("2.", int(r))
}

// Parse returns the release of a version or, of those up to newest, the latest that a range allows.
func Parse(version string, newest Release) (Release, bool) {
	version, _, _ = strings.Cut(version, "@")
	if exact, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		if exact.Major() == 0 {
			return Preview, true
		}
		return Release(exact.Minor()), exact.Major() == 2
	}
	constraint, err := semver.NewConstraint(version)
	if err != nil {
		return 0, false
	}
	const patches, futureReleases = 20, 20
	allows := func(r Release) bool {
		for patch := range uint64(patches) {
			if constraint.Check(semver.New(2, uint64(r), patch, "", "")) {
				return true
			}
		}
		return false
	}
	for r := newest; r >= 0; r-- {
		if allows(r) {
			return r, true
		}
	}
	for r := newest + 1; r < Newest+futureReleases; r++ {
		if allows(r) {
			return r, true
		}
	}
	return Preview, strings.HasPrefix(strings.TrimLeft(version, "v^~=< "), "0.")
}

// operatorSince gives the first minor version of the Flux Operator that installs each release.
var operatorSince = []struct {
	operator uint64
	release  Release
}{{53, 9}, {42, 8}, {30, 7}, {21, 6}, {15, 5}, {10, 4}, {0, 3}}

// NewestOfOperator returns the latest release that a version of the Flux Operator installs.
func NewestOfOperator(version string) Release {
	exact, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if err != nil || exact.Major() > 0 {
		return Newest
	}
	for _, since := range operatorSince {
		if exact.Minor() >= since.operator {
			return since.release
		}
	}
	return Newest
}

// OfController returns the release that has a version of kustomize-controller. Their minor versions are the same.
func OfController(tag string) (Release, bool) {
	version, err := semver.NewVersion(tag)
	if err != nil || version.Major() == 0 {
		return Preview, err == nil
	}
	return Release(version.Minor()), version.Major() == 1
}

// OfChart returns the release that a version, or a range, of the community's flux2 chart installs.
func OfChart(version string) (Release, bool) {
	// The chart's versions also start with 2, and from Flux 2.2 on its minor version is ten ahead.
	const ahead = 10
	switch chart, ok := Parse(version, Newest+ahead); {
	case !ok:
		return 0, false
	case chart >= ahead+2:
		return chart - ahead, true
	case chart >= ahead:
		return 1, true
	case chart >= ahead-2:
		return 0, true
	}
	return Preview, true
}
