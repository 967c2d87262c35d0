package flux

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/runtime/cel"
	celtypes "github.com/google/cel-go/cel"

	"github.com/bringup-dev/bringup/internal/object"
)

// BadExpression is a CEL expression that Flux refuses, and then stops reconciling the unit.
type BadExpression struct {
	Field []string
	Text  string
	Err   error
}

// BadExpressions compiles the unit's healthCheckExprs and each readyExpr, as Flux does.
func (s Spec) BadExpressions() []BadExpression {
	var bad []BadExpression
	for i, entry := range object.Maps(s.fields, "healthCheckExprs") {
		for _, name := range []string{"inProgress", "failed", "current"} {
			if text := object.String(entry, name); text != "" {
				if _, err := cel.NewExpression(text); err != nil {
					bad = append(bad, BadExpression{[]string{"spec", "healthCheckExprs", strconv.Itoa(i), name}, text, err})
				}
			}
		}
	}
	for _, dependency := range s.DependsOn() {
		if dependency.ReadyExpr == "" {
			continue
		}
		if _, err := dependency.compile(); err != nil {
			bad = append(bad, BadExpression{append(slices.Clone(dependency.Field), "readyExpr"), dependency.ReadyExpr, err})
		}
	}
	return bad
}

// HealthEvaluator returns the unit's own definition of health for an object's kind, or nil if it has none.
func (s Spec) HealthEvaluator(id object.ID) (*cel.StatusEvaluator, error) {
	for _, entry := range object.Maps(s.fields, "healthCheckExprs") {
		if selected := object.Referenced(entry, ""); selected.Group == id.Group && cmp.Or(selected.Kind, id.Kind) == id.Kind {
			expressions := kustomize.HealthCheckExpressions{
				Current: object.String(entry, "current"), InProgress: object.String(entry, "inProgress"), Failed: object.String(entry, "failed"),
			}
			return compileOnce(expressions, func() (*cel.StatusEvaluator, error) { return cel.NewStatusEvaluator(&expressions) })
		}
	}
	return nil, nil
}

// compile reads a readyExpr. That of a ResourceSet sees the object's top-level fields; the others see self and dep.
func (d Dependency) compile() (*cel.Expression, error) {
	return compileOnce([2]string{d.of.ID.Kind, d.ReadyExpr}, func() (*cel.Expression, error) {
		if d.of.ID.Is(object.ResourceSet) {
			return cel.NewExpression(d.ReadyExpr)
		}
		return cel.NewExpression(d.ReadyExpr, cel.WithCompile(), cel.WithOutputType(celtypes.BoolType), cel.WithStructVariables("self", "dep"))
	})
}

// compiled keeps each program, since a run asks about the same expressions many times a second.
var compiled sync.Map

func compileOnce[T any](key any, compile func() (T, error)) (T, error) {
	once, _ := compiled.LoadOrStore(key, sync.OnceValues(compile))
	return once.(func() (T, error))()
}
