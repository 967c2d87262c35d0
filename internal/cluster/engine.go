package cluster

import "context"

// EngineUser is a Provider that needs a container engine, whatever the repository holds.
type EngineUser interface {
	// EngineAnswers is only a hint. Preflight decides, and says what to do.
	EngineAnswers(ctx context.Context) bool
}
