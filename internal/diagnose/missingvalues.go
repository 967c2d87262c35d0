package diagnose

import (
	"fmt"
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/repo"
)

var _ = recognize(repo.MissingValues, symptom{message: flux.MissingValues, patience: 30 * time.Second, advise: refusal.missingValues})

func (r refusal) missingValues() advice {
	kind, name, key := r.match[1], r.match[2], r.match[3]
	if flux.MissingReference.In(r.text) {
		return advice{mentionBelow(name, "spec", "valuesFrom"), createFix(kind, name)}
	}
	return advice{mentionBelow(key, "spec", "valuesFrom"),
		fmt.Sprintf("Give the %s %s the key %s, with values in YAML, or name another with valuesKey in spec.valuesFrom.", kind, name, key)}
}

func createFix(kind, name string) string {
	return fmt.Sprintf("Create the %s %s in a unit that this one depends on, or declare it under standIns in bringup.yaml.", kind, name)
}
