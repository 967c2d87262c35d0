//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/bringup-dev/bringup/internal/check/order"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

// repeat keeps every core busy during each fifth run.
func repeat(t *testing.T, times int, run func(*testing.T)) {
	long(t)
	for i := 1; i <= times; i++ {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			if i%5 == 0 {
				for range runtime.NumCPU() {
					go spin(t.Context())
				}
			}
			run(t)
		})
	}
}

func spin(ctx context.Context) {
	for ctx.Err() == nil {
		runtime.Gosched()
	}
}

func TestRacesGiveTheSameVerdictTwentyTimes(t *testing.T) {
	repeat(t, 20, func(t *testing.T) {
		fixturetest.Embedded(t, "test", fixturetest.Path(t, "fixtures/failures"), "--env", "races", "--skip-check").WantCode(1).WantErrors([]fixturetest.Culprit{
			{Rule: order.OrderNotDeclared, Object: fluxKustomization + "racing-widgets"},
			{Rule: order.OrderNotAwaited, Object: fluxKustomization + "hasty-widgets"},
			{Rule: order.OrderNotDeclared, Object: fluxKustomization + "tenant-app", Says: []string{"the namespace tenant"}},
			{Rule: order.OrderNotDeclared, Object: fluxKustomization + "tenant-app", Says: []string{"tenant-settings"}},
		}...)
	})
}

func TestAHundredRunsOnEmbeddedPass(t *testing.T) {
	repeat(t, 100, func(t *testing.T) { startSound(t, fixturetest.NewUser(t), "embedded").Wait().WantCode(0) })
}

func TestTwentyRunsOnKindPass(t *testing.T) {
	repeat(t, 20, func(t *testing.T) { startSound(t, fixturetest.NewUser(t), "kind").Wait().WantCode(0) })
}
