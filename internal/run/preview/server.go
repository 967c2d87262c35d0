package preview

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// Health is the state of a preview in one word.
type Health string

// The states.
const (
	Starting  Health = "starting"
	Syncing   Health = "syncing"
	Healthy   Health = "healthy"
	Unhealthy Health = "unhealthy"
	// Unreachable means that the cluster or the host does not answer.
	Unreachable Health = "unreachable"
	Ending      Health = "ending"
	// Lost means that the host has died.
	Lost Health = "lost"
)

// Status is a preview's health, and its reason.
type Status struct {
	Health Health `json:"health"`
	Why    string `json:"why,omitempty"`
}

// glanceLimit is how long a cluster may take to answer before it counts as unreachable.
const glanceLimit = 5 * time.Second

func (h *host) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /sync", h.handleSync)
	mux.HandleFunc("POST /status", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(redact.Value(h.status(r.Context()))) // The command reports an answer that was cut short.
	})
	mux.HandleFunc("POST /down", func(http.ResponseWriter, *http.Request) { h.end(errRemoved) })
	return mux
}

func (h *host) handleSync(w http.ResponseWriter, r *http.Request) {
	var request Request
	// The server only notices a command that has gone once it has read all of its request.
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(h.lifetime, func() { cancel(context.Cause(h.lifetime)) })()
	flush := func() { _ = http.NewResponseController(w).Flush() }
	flush()
	out := send(w, flush)
	out.end(h.inTurn(ctx, request, out))
}

func (h *host) inTurn(ctx context.Context, request Request, out *sender) reply {
	notice := time.AfterFunc(time.Second, func() { out.Note("waiting for another command on this preview") })
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
	}
	if notice.Stop(); ctx.Err() != nil {
		return reply{Again: true, Failure: "it is being removed"}
	}
	if h.broken() {
		return reply{Again: true, Failure: h.glance(ctx).Why}
	}
	h.activity.Store(Syncing)
	return h.sync(ctx, request, out)
}

func (h *host) status(ctx context.Context) Status {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
		return h.glance(ctx)
	// The clock and other glances have the turn only for a moment.
	case <-time.After(300 * time.Millisecond):
		return Status{Health: h.activity.Load().(Health)}
	}
}

func (h *host) glance(ctx context.Context) Status {
	ctx, cancel := context.WithTimeout(ctx, glanceLimit)
	defer cancel()
	now, err := h.cluster.Current.Glance(ctx)
	switch {
	case h.broken():
		return Status{Unreachable, fmt.Sprint(err)}
	case err != nil:
		return Status{Unreachable, "its API server does not answer"}
	case now.Up:
		return Status{Health: Healthy}
	case len(now.Findings) > 0:
		return Status{Unhealthy, now.Findings[0].Object.String() + " [" + now.Findings[0].Rule + "]"}
	}
	for _, unit := range now.Units {
		if !unit.Ready && !unit.Suspended {
			return Status{Unhealthy, unit.ID + " is not Ready"}
		}
	}
	return Status{Unhealthy, "a workload is not ready"}
}
