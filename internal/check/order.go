package check

import (
	"github.com/bringup-dev/bringup/internal/check/order"
)

// proveOrder runs the order proof on what the files declare. Its findings have the rules that a run gives them.
func (c *checker) proveOrder() {
	// A ring of waits makes every order true and none.
	if len(c.graph.Deadlocks()) == 0 {
		c.findings = append(c.findings, order.Prove(order.Declared(c.Repository)).Findings...)
	}
}
