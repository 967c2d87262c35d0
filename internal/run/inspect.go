package run

import (
	"context"

	"github.com/bringup-dev/bringup/internal/check/order"
)

// Inspector is shown what a cluster holds when its first revision has come to rest.
// Tests use it to hold what check reads against what Flux did.
type Inspector func(in *Input, facts *order.Facts, outcome Outcome)

type inspectorKey struct{}

// WithInspector gives an inspector to the runs of a context.
func WithInspector(ctx context.Context, inspector Inspector) context.Context {
	return context.WithValue(ctx, inspectorKey{}, inspector)
}

func (r *Rollout) inspect(ctx context.Context, facts *order.Facts, outcome Outcome) {
	if inspector, set := ctx.Value(inspectorKey{}).(Inspector); set && r.first() {
		inspector(r.Input, facts, outcome)
	}
}
