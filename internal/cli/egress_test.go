package cli

import (
	"slices"
	"testing"
)

func TestAllowEgress(t *testing.T) {
	t.Setenv("BRINGUP_ALLOW_EGRESS", "Vault.example:8200, 192.0.2.0/24")
	got, err := allowedEgress([]string{"nas.lan\nvault.example:8200\n"})
	if want := []string{"192.0.2.0/24", "nas.lan", "vault.example:8200"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	runReading(t, "test --report-dir "+t.TempDir()+" --allow-egress https://vault.example", exitUsage, "--allow-egress", "is a URL")
}
