package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/sweep"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/grant"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/run"
)

const (
	// answerLimit is how long a host may take to begin its answer.
	answerLimit = 15 * time.Second
	removeLimit = 5 * time.Minute
)

// ErrGone means that a preview can take no request any more.
var ErrGone = errors.New("'bringup preview up' makes a new one")

// Result is the end of a request. With an error, any part may be missing.
type Result struct {
	Report *report.Report
	// Preview is nil if no cluster stays.
	Preview *Preview
	// Wait is set for a preview in the foreground. It returns once that is removed, which the request's context ends in.
	Wait func() error
}

// Up makes a preview, or syncs the one that has the name. It replaces one that no longer works.
func Up(ctx context.Context, book ledger.Ledger, request Request, progress run.Progress) (Result, error) {
	request.AllowedSources = grant.Sources(ctx)
	for ctx.Err() == nil {
		previews, err := List(book)
		if err != nil {
			return Result{}, err
		}
		for _, p := range previews {
			if p.Name != request.Name || request.OnlyIfFailed {
				continue
			}
			if p.Cluster.Live && request.Foreground {
				return Result{}, config.Usagef("the preview %[1]s is already up: remove it with 'bringup preview down %[1]s', or use another name", p.Name)
			}
			if result, err := p.Sync(ctx, request, progress); !errors.Is(err, ErrGone) {
				return result, err
			}
			progress.Stage("removing the preview " + p.Name + ", which no longer works")
			if err := p.Down(ctx); err != nil {
				return Result{}, err
			}
		}
		if result, err := launch(ctx, book, request, progress); !errors.Is(err, errNameTaken) {
			return result, err
		}
	}
	return Result{}, context.Cause(ctx)
}

// Sync sends the working tree to a preview, and waits for the verdict.
func (p Preview) Sync(ctx context.Context, request Request, progress run.Progress) (Result, error) {
	if p.Cluster.Err != nil {
		return Result{}, p.Cluster.Err
	}
	request.AllowedSources = grant.Sources(ctx)
	var answer reply
	err := p.call(ctx, "/sync", request, func(body *json.Decoder) (err error) {
		answer, err = receive(body, progress)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return Result{}, fmt.Errorf("%w; the preview %s stays up", context.Cause(ctx), p.Name)
	case silent(err):
		return Result{}, p.hung()
	case err != nil:
		return Result{}, fmt.Errorf("the preview %s is lost: %s\n%w", p.Name, p.causeOfDeath(), ErrGone)
	case answer.Again:
		return Result{}, fmt.Errorf("the preview %s no longer works: %s\n%w", p.Name, answer.Failure, ErrGone)
	}
	return Result{Report: answer.Report, Preview: answer.Preview}, answer.err()
}

// Status asks the host how its preview is.
func (p Preview) Status(ctx context.Context) Status {
	var status Status
	switch {
	case p.Cluster.Err != nil:
		return Status{Unreachable, p.Cluster.Err.Error()}
	case !p.Cluster.Live:
		return Status{Lost, p.causeOfDeath()}
	case p.call(ctx, "/status", nil, func(body *json.Decoder) error { return body.Decode(&status) }) != nil:
		return Status{Unreachable, fmt.Sprintf("its process, %d, does not answer", p.PID)}
	}
	return status
}

// Down has the host delete its cluster, and does that itself where the host is dead or fails.
func (p Preview) Down(ctx context.Context) error {
	if err := p.call(ctx, "/down", nil, func(*json.Decoder) error { return nil }); silent(err) {
		return p.hung()
	}
	sweeper := sweep.Sweeper{Ledger: ledger.Ledger{Dir: filepath.Dir(p.Cluster.Dir)}, Provider: run.Provider}
	for began := time.Now(); time.Since(began) < removeLimit; {
		if err := sweeper.Remove(ctx, p.Cluster.Name); err == nil {
			return nil
		} else if !errors.Is(err, ledger.ErrHeld) {
			return fmt.Errorf("the preview %s was not removed: %w", p.Name, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return p.hung()
}

// Running returns the one of a name's previews that lives or, failing that, one that is lost.
func Running(previews []Preview) Preview {
	return previews[max(0, slices.IndexFunc(previews, func(p Preview) bool { return p.Cluster.Live }))]
}

func (p Preview) call(ctx context.Context, path string, argument any, read func(*json.Decoder) error) error {
	body, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://preview"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DisableKeepAlives: true, ResponseHeaderTimeout: answerLimit,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, p.Cluster.Dir) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	return read(json.NewDecoder(response.Body))
}

func silent(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}

func (p Preview) hung() error {
	return fmt.Errorf("the process of the preview %[1]s does not answer: end it with 'kill -KILL %[2]d', then run 'bringup preview down %[1]s'", p.Name, p.PID)
}

func (p Preview) causeOfDeath() string {
	path := filepath.Join(p.Cluster.Dir, crashFile)
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return "its process crashed; see " + path
	}
	return "its process has ended"
}
