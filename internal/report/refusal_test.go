package report

import (
	"io"
	"testing"
)

func TestEveryFormatSaysWhoTriedToReachWhat(t *testing.T) {
	r := passing()
	r.Refused = []Refusal{{From: "Deployment/dns/updater", To: "203.0.113.7:443"}, {From: "Deployment/dns/updater", To: "dnsapi"}}
	sarif := func(w io.Writer, r *Report) error { return WriteSARIF(w, r, "1", "") }
	for _, write := range []func(io.Writer, *Report) error{plainSummary, WriteJSON, WriteJUnit, WriteHTML, WriteMarkdown, sarif} {
		inOrder(t, written(t, write, r), "efused", "updater", "203.0.113.7:443", "dnsapi")
	}
}
