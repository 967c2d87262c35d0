// Package report holds the result of a command as data, and writes it in each format.
// JSON fields are only ever added.
package report

import (
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
)

// SchemaVersion is the version of report.json.
const SchemaVersion = 1

// Report is the result of check, test, gate or preview.
type Report struct {
	SchemaVersion     int             `json:"schemaVersion"`
	Command           string          `json:"command"`
	Verdict           finding.Verdict `json:"verdict"`
	Env               string          `json:"env"`
	Provider          string          `json:"provider"`
	Revision          string          `json:"revision"`
	KubernetesVersion string          `json:"kubernetesVersion,omitempty"`
	StartedAt         time.Time       `json:"startedAt,omitzero"`
	Seconds           float64         `json:"seconds,omitempty"`
	// Error says why there is no verdict, and what to do.
	Error string `json:"error,omitempty"`

	Units     []Unit            `json:"units"`
	Findings  []finding.Finding `json:"findings"`
	Scenarios []Scenario        `json:"scenarios"`
	StandIns  []StandIn         `json:"standIns"`

	// Waived findings do not count towards the verdict.
	Waived     []finding.Finding `json:"waived,omitempty"`
	NotChecked []NotChecked      `json:"notChecked,omitempty"`
	// InferredOrder is set for a repository that declares no order between its components.
	InferredOrder []Dependency `json:"inferredOrder,omitempty"`
	Stages        []Stage      `json:"stages,omitempty"`
	Evidence      []Evidence   `json:"evidence,omitempty"`
	// Refused lists what pods tried to reach outside the cluster.
	Refused []Refusal `json:"refused,omitempty"`
	// Change is set by a command that compares two revisions. Untouched lists the units that a run left out because of that.
	Change    *Change  `json:"change,omitempty"`
	Untouched []string `json:"untouched,omitempty"`
}

// Unit is a Kustomization, HelmRelease, ResourceSet or FluxInstance.
type Unit struct {
	ID        string   `json:"id"`
	DependsOn []string `json:"dependsOn"`
	// Parent is the unit that applies this one.
	Parent    string `json:"parent,omitempty"`
	Component string `json:"component,omitempty"`
	Layer     string `json:"phase,omitempty"`
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Suspended bool   `json:"suspended,omitempty"`
	// Unread is set when not all that it applies was known without a cluster.
	Unread bool `json:"unread,omitempty"`

	Ready bool `json:"ready"`
	// CreatedAt is when the object appeared; until StartedAt it waited for its dependencies and source.
	CreatedAt      *time.Time `json:"createdAt,omitempty"`
	StartedAt      *time.Time `json:"startedAt"`
	ReadyAt        *time.Time `json:"readyAt"`
	FailedAttempts int        `json:"failedAttempts"`
	// SeenLate is set when it moved on while its CRD was being replaced, so that its times may be later than the true ones.
	SeenLate bool `json:"seenLate,omitempty"`
	// Retries holds each distinct error that the unit met.
	Retries []string `json:"retries,omitempty"`
	// Message is Flux's last word on a unit that is not Ready.
	Message string `json:"message,omitempty"`
	// BlockedBy is set on a unit that is not Ready only because of those units.
	BlockedBy []string `json:"blockedBy,omitempty"`
}

// Status is the outcome of a scenario.
type Status string

// The outcomes. A skipped scenario never counts as passed.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Scenario is the outcome of one Gherkin scenario.
type Scenario struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Reason  string  `json:"reason"`
	Feature string  `json:"feature,omitempty"`
	File    string  `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// NoVerdict marks a scenario that was skipped because the run or its cluster broke.
	NoVerdict bool `json:"noVerdict,omitempty"`
	// Blocked marks a scenario that failed only because a unit did not become Ready.
	Blocked bool `json:"blocked,omitempty"`
}

// StandIn is a way in which the test cluster differs from what the repository declares.
type StandIn struct {
	What string `json:"what"`
	Why  string `json:"why"`
	// Caveat marks a limit on what a pass means; the summary's last line repeats it.
	Caveat bool `json:"caveat,omitempty"`
	// Tuning marks one that only saves time, and that --untuned switches off.
	Tuning bool `json:"tuning,omitempty"`
}

// NotChecked is something that could not be known.
type NotChecked struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Dependency says that a unit needs another.
type Dependency struct {
	Unit    string `json:"unit"`
	Needs   string `json:"needs"`
	Because string `json:"because"`
}

// Stage is one step of a run.
type Stage struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"startedAt"`
	Seconds   float64   `json:"seconds"`
}

// Evidence is what one would ask for next about a failed object. It holds no Secret value.
type Evidence struct {
	Object string `json:"object"`
	// Kind is "state", "events" or "logs".
	Kind string `json:"kind"`
	Text string `json:"text"`
}
