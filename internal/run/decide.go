package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
)

// This file holds the pure steps from what a rollout saw to the findings that the verdict gets.

// blame splits causes into findings, and trouble that is not the repository's fault. Such trouble may be why
// other causes were never cured, so beside it only those stay errors that nothing could have cured.
func blame(causes []diagnose.Cause) ([]finding.Finding, error) {
	var trouble []error
	for _, cause := range causes {
		if cause.Outside {
			trouble = append(trouble, fmt.Errorf("%s: %s\n%s", cause.Object, cause.Message, cause.Fix))
		}
	}
	var findings []finding.Finding
	for _, cause := range causes {
		if len(trouble) > 0 && !cause.Final {
			cause.Severity = finding.Warning
		}
		if !cause.Outside {
			findings = append(findings, cause.Finding)
		}
	}
	return findings, errors.Join(trouble...)
}

// withoutLostRaces drops the causes that only repeat a gap in the order of the same unit. Arrived tells whether the
// kind or namespace that a message misses came later. Of other things that is not known, so such a cause only
// gives way to a gap that fails the run itself.
func withoutLostRaces(causes, gaps []finding.Finding, policy finding.Policy, arrived func(message string) bool) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(causes), func(cause finding.Finding) bool {
		own := slices.DeleteFunc(slices.Clone(gaps), func(gap finding.Finding) bool {
			return gap.Object != cause.Object || gap.Severity != finding.Error
		})
		switch cause.Rule {
		case diagnose.MissingKind, diagnose.MissingNamespace:
			return len(own) > 0 && arrived(cause.Message)
		case diagnose.WebhookUnavailable, check.MissingVariables:
			return policy.Rejects(own)
		}
		return false
	})
}

// marked returns the outcome's findings. If it is not up, its errors are marked as the reason.
func (o Outcome) marked() []finding.Finding {
	findings := slices.Clone(o.Findings)
	for i, f := range findings {
		findings[i].Blocking = !o.Up && f.Severity == finding.Error
	}
	return findings
}
