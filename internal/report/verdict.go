package report

import "github.com/bringup-dev/bringup/internal/finding"

// Outcomes sums up what the verdict needs to know of a report, apart from its findings.
func (r *Report) Outcomes() finding.Outcomes {
	outcomes := finding.Outcomes{Trouble: r.Error, Units: len(r.Units)}
	for _, u := range r.Units {
		if u.Ready && u.File != "" {
			outcomes.Ready++
		}
	}
	for _, s := range r.Scenarios {
		switch {
		case s.Blocked:
			outcomes.Blocked++
		case s.Status == Failed:
			outcomes.Failed++
		case s.Status == Passed:
			outcomes.Passed++
		default:
			outcomes.Skipped++
		}
		if s.NoVerdict && outcomes.Unfinished == "" {
			outcomes.Unfinished = "the scenario “" + s.Name + "” could not finish: " + s.Reason
		}
	}
	return outcomes
}

// Conclude writes into the report what finding.Decide makes of it.
func (r *Report) Conclude(policy finding.Policy) {
	decision := finding.Decide(r.Findings, policy, r.Outcomes())
	r.Verdict = decision.Verdict
	r.Error = decision.Trouble
	r.Findings = decision.Findings
	r.Waived = append(r.Waived, decision.Waived...)
	if !decision.Excused {
		return
	}
	for _, unit := range r.Units {
		if !unit.Ready && !unit.Suspended {
			r.NotChecked = append(r.NotChecked, NotChecked{What: unit.ID, Why: "it is not Ready, and the cause is waived or lowered"})
		}
	}
	for i, s := range r.Scenarios {
		if s.Blocked {
			r.Scenarios[i].Status = Skipped
			r.Scenarios[i].Reason += "; the cause is waived or lowered"
		}
	}
}
