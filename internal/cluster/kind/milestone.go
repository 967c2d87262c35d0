package kind

import (
	"fmt"
	"strings"

	kindlog "sigs.k8s.io/kind/pkg/log"
)

// nodesUp is a logger for kind that only notes when the nodes have booted. A command in a node before that can break its cgroups.
type nodesUp struct {
	kindlog.NoopLogger
	kindlog.NoopInfoLogger
	reached func()
}

func (n nodesUp) V(kindlog.Level) kindlog.InfoLogger { return n }

func (n nodesUp) Infof(format string, args ...any) {
	if strings.Contains(fmt.Sprintf(format, args...), "Starting control-plane") {
		n.reached()
	}
}
