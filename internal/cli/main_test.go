package cli

import (
	"os"
	"testing"

	"github.com/bringup-dev/bringup/internal/source/cache"
)

// The fixtures name public charts. No test asks for them, or finds them in the user's cache.
func TestMain(m *testing.M) {
	_, _ = os.Setenv("BRINGUP_OFFLINE", "true"), os.Setenv(cache.DirVariable, os.DevNull)
	os.Exit(m.Run())
}
