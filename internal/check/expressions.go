package check

import (
	"fmt"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo"
)

// InvalidExpression is a rule.
var InvalidExpression = define(Rule{
	ID:  "invalid-expression",
	Doc: "A health expression or a readyExpr does not compile.",
	Run: (*checker).expressions,
})

// expressions finds the health and readiness expressions that do not compile.
func (c *checker) expressions() {
	for _, u := range c.active {
		for _, bad := range u.Spec().BadExpressions() {
			if repo.Unresolved(bad.Text) {
				continue
			}
			field := strings.Join(bad.Field, ".")
			c.fail(u.Object, fmt.Sprintf("Flux stops at %s, and applies nothing: %s", field, bad.Err),
				"Make "+field+" a CEL expression that gives true or false.", bad.Field...)
		}
	}
}
