package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

func kustomization(name string) object.ID {
	return object.New(object.Kustomization, "flux-system", name)
}

func errorOf(unit, rule, message string) finding.Finding {
	return finding.Finding{Rule: rule, Severity: finding.Error, Object: kustomization(unit), Message: message}
}

func TestBesideOutsideTroubleOnlyWhatNothingCouldCureFails(t *testing.T) {
	curable := diagnose.Cause{Finding: errorOf("app", diagnose.MissingKind, "")}
	final := diagnose.Cause{Finding: errorOf("job", diagnose.JobFailed, ""), Final: true}
	outside := diagnose.Cause{Finding: errorOf("charts", repo.ChartNotFound, "the registry is down"), Outside: true, Final: true}
	for name, c := range map[string]struct {
		causes []diagnose.Cause
		want   finding.Verdict
	}{
		"a curable cause":                {[]diagnose.Cause{curable}, finding.Fail},
		"trouble":                        {[]diagnose.Cause{outside}, finding.NoVerdict},
		"a curable cause beside trouble": {[]diagnose.Cause{curable, outside}, finding.NoVerdict},
		"a final cause beside trouble":   {[]diagnose.Cause{final, outside}, finding.Fail},
	} {
		findings, trouble := blame(c.causes)
		outcomes := finding.Outcomes{Units: 3}
		if trouble != nil {
			outcomes.Trouble = trouble.Error()
		}
		if got := finding.Decide(findings, finding.Policy{}, outcomes); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestOnlyALostRaceGivesWayToAGapInTheOrder(t *testing.T) {
	gap := errorOf("app", order.OrderNotDeclared, "")
	doubtful := gap
	doubtful.Severity = finding.Warning
	lowered := finding.Policy{Severities: map[string]finding.Severity{order.OrderNotDeclared: finding.Warning}}
	arrived := func(message string) bool { return strings.Contains(message, "late") }
	for name, c := range map[string]struct {
		cause, gap finding.Finding
		policy     finding.Policy
		stays      bool
	}{
		"a kind that came late":            {cause: errorOf("app", diagnose.MissingKind, "late"), gap: gap},
		"the same, with the rule lowered":  {cause: errorOf("app", diagnose.MissingKind, "late"), gap: gap, policy: lowered},
		"a kind that never came":           {cause: errorOf("app", diagnose.MissingKind, "never"), gap: gap, policy: lowered, stays: true},
		"a namespace that never came":      {cause: errorOf("app", diagnose.MissingNamespace, "never"), gap: gap, stays: true},
		"another unit's gap":               {cause: errorOf("db", diagnose.MissingKind, "late"), gap: gap, stays: true},
		"a gap that is only a warning":     {cause: errorOf("app", diagnose.MissingKind, "late"), gap: doubtful, stays: true},
		"a webhook, and a gap that fails":  {cause: errorOf("app", diagnose.WebhookUnavailable, ""), gap: gap},
		"a webhook, and a lowered gap":     {cause: errorOf("app", diagnose.WebhookUnavailable, ""), gap: gap, policy: lowered, stays: true},
		"a cause that no race could cause": {cause: errorOf("app", diagnose.Denied, "late"), gap: gap, stays: true},
	} {
		left := withoutLostRaces([]finding.Finding{c.cause}, []finding.Finding{c.gap}, c.policy, arrived)
		if stays := len(left) == 1; stays != c.stays {
			t.Errorf("%s: the cause stays: %t, want %t", name, stays, c.stays)
		}
	}
}

func TestOnlyTheErrorsOfARolloutThatIsDownBlock(t *testing.T) {
	findings := []finding.Finding{errorOf("app", diagnose.Denied, ""), {Severity: finding.Warning}}
	for _, isUp := range []bool{true, false} {
		if got := (Outcome{Findings: findings, Up: isUp}).marked(); got[0].Blocking == isUp || got[1].Blocking {
			t.Errorf("up is %t: %+v", isUp, got)
		}
	}
}

func TestStepsEndAtTheFirstError(t *testing.T) {
	broke := errors.New("it broke")
	for _, c := range []struct {
		second, want error
		ran          []int
	}{{nil, nil, []int{1, 2, 3}}, {ErrDone, nil, []int{1, 2}}, {broke, broke, []int{1, 2}}} {
		var ran []int
		step := func(n int, err error) Step {
			return func(context.Context) error {
				ran = append(ran, n)
				return err
			}
		}
		if err := Steps(t.Context(), step(1, nil), step(2, c.second), step(3, nil)); !errors.Is(err, c.want) || !slices.Equal(ran, c.ran) {
			t.Errorf("after %v: ran %v, and gave %v", c.second, ran, err)
		}
	}
}
