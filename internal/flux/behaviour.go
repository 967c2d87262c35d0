package flux

import "strings"

const (
	// StrictSince is the first release in which a variable with no value fails the build, unless a gate says otherwise.
	StrictSince Release = 9
	// StrictGate is that feature gate.
	StrictGate = "StrictPostBuildSubstitutions"
	// helm4Since is the first release that installs charts with Helm 4.
	helm4Since Release = 8
)

// Behaviour is what differs between installations of Flux. Its zero value is the newest release as it comes.
type Behaviour struct {
	// Lenient is set when a variable with no value becomes a blank, and fails nothing.
	Lenient bool
	// Helm3Wait is set when a HelmRelease waits for built-in kinds only, unless it asks for more.
	Helm3Wait bool
	// AdditiveReadyExpr is set when a readyExpr adds to the check for Ready, and does not replace it.
	AdditiveReadyExpr bool
	// PlainChartVersion is set when the digest of an OCIRepository is not added to the version of its chart.
	PlainChartVersion bool
}

// Behaviour returns what a release does with the feature gates that a text sets, as in Name=true.
func (r Release) Behaviour(gates string) Behaviour {
	gate := func(name string, otherwise bool) bool {
		return strings.Contains(gates, name+"=true") || otherwise && !strings.Contains(gates, name+"=false")
	}
	return Behaviour{
		Lenient:           !gate(StrictGate, r >= StrictSince),
		Helm3Wait:         r < helm4Since || gate("UseHelm3Defaults", false),
		PlainChartVersion: gate("DisableChartDigestTracking", false),
		AdditiveReadyExpr: gate("AdditiveCELDependencyCheck", false),
	}
}
