// Package fixturetest runs bringup's command lines against real clusters, as a user would.
package fixturetest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli"
	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
)

// The test binary is bringup itself when this is set, which spares linking a second one.
const actAsBringup = "BRINGUP_TEST_ACT_AS_BRINGUP"

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	if os.Getenv(actAsBringup) != "" {
		os.Exit(cli.Main())
	}
	if _, err := programs.Ensure(context.Background(), func(programs.Progress) {}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The lab has its own namespace, and a mirror would be out of reach in a new one.
	if os.Getenv("BRINGUP_MIRROR") == "" {
		isolate()
	}
	os.Exit(m.Run())
}
