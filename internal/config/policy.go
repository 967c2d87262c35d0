package config

import "github.com/bringup-dev/bringup/internal/finding"

// Policy gives what the settings say about findings.
func (s Settings) Policy() finding.Policy {
	policy := finding.Policy{Severities: map[string]finding.Severity{}}
	for id, severity := range s.Rules {
		policy.Severities[id] = finding.Severity(severity)
	}
	for _, w := range s.Waivers {
		policy.Waivers = append(policy.Waivers, finding.Waiver{Rule: w.Rule, Object: w.Object, File: w.File, Reason: w.Reason})
	}
	return policy
}
