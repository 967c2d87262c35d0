// Package fixturetest runs bringup's command lines against real clusters, as a user would.
package fixturetest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli"
	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/run"
)

// The test binary is bringup itself when this is set, which spares linking a second one.
const actAsBringup = "BRINGUP_TEST_ACT_AS_BRINGUP"

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	if os.Getenv(actAsBringup) != "" {
		os.Exit(cli.Main(run.WithInspector(context.Background(), compareWithCheck)))
	}
	if _, err := programs.Ensure(context.Background(), func(programs.Progress) {}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The lab has its own namespace, and a mirror would be out of reach in a new one.
	if os.Getenv("BRINGUP_MIRROR") == "" {
		isolate()
		// Without a namespace too, no question about an image leaves the machine.
		_ = os.Setenv("HTTPS_PROXY", "http://127.0.0.1:1")
	}
	os.Exit(m.Run())
}
