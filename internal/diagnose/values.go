package diagnose

import (
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

var _ = recognize(repo.ChartRefusedValues, symptom{message: flux.ValuesRefused, patience: 2 * time.Second, advise: refusal.refusedValues})

func (r refusal) refusedValues() advice {
	path, fix := flux.RefusedValue(r.text, r.values())
	if path == nil {
		return advice{inValues, fix}
	}
	return advice{atValue(path), fix}
}

func (r refusal) values() any { return object.At(r.unit.Object.Object, "spec", "values") }

func atValue(path []string) locator { return field(append([]string{"spec", "values"}, path...)...) }
