package finding

import "slices"

// Verdict is the answer of a command.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// NoVerdict means that there is no answer about the repository.
	NoVerdict Verdict = "error"
)

// Outcomes is what became of a run, apart from its findings.
type Outcomes struct {
	// Trouble is what went wrong that is not the repository's fault.
	Trouble string
	// Units counts all units, and Ready those of the repository's files that are Ready.
	Units, Ready int
	// These count scenarios, each once. A blocked one failed only because a unit did not become Ready.
	Passed, Failed, Blocked, Skipped int
	// Unfinished says which scenario was cut short by trouble, if one was.
	Unfinished string
}

// Decision is a verdict with its grounds.
type Decision struct {
	Verdict Verdict
	// Trouble says why there is no verdict. Beside a failure, it says what else went wrong.
	Trouble          string
	Findings, Waived []Finding
	// Excused is set when a revision did not come up, and the policy accepts every cause.
	// The units that are not Ready and the blocked scenarios are then not checked, and do not fail.
	Excused bool
}

// Decide gives the verdict of any command. A fault of the repository stands even when something else broke later,
// and a run in which nothing was proved does not pass.
func Decide(findings []Finding, policy Policy, outcomes Outcomes) Decision {
	d := Decision{Verdict: Fail, Trouble: outcomes.Trouble}
	d.Findings, d.Waived = policy.Apply(findings)
	if HasErrors(d.Findings) {
		return d
	}
	d.Excused = d.Trouble == "" && slices.ContainsFunc(findings, func(f Finding) bool { return f.Blocking })
	if outcomes.Failed > 0 || outcomes.Blocked > 0 && !d.Excused {
		return d
	}
	if d.Trouble == "" {
		d.Trouble = outcomes.nothingProved()
	}
	d.Verdict = Pass
	if d.Trouble != "" {
		d.Verdict = NoVerdict
	}
	return d
}

// nothingProved says why a run with no fault is no pass, or returns "".
func (o Outcomes) nothingProved() string {
	switch {
	case o.Unfinished != "":
		return o.Unfinished
	case o.Units == 0:
		return "nothing was checked: no unit was found"
	case o.Blocked > 0 && o.Ready == 0:
		return "nothing was checked: no unit of the repository is Ready"
	case o.Blocked == 0 && o.Skipped > 0 && o.Passed == 0:
		return "nothing was checked: every scenario was skipped"
	}
	return ""
}
