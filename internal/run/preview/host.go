package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/config/grant"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/run"
)

var (
	errNameTaken = errors.New("another preview has the name")
	errAbandoned = errors.New("the command was interrupted")
	errRemoved   = errors.New("the preview was removed")
)

// host is the process behind a preview.
type host struct {
	// lifetime ends when the preview is to be removed.
	lifetime context.Context
	end      context.CancelCauseFunc
	server   *http.Server
	gateway  *gatewayPort
	activity atomic.Value // Health

	// turn is full while someone uses the fields below it.
	turn    chan struct{}
	first   Request
	state   State
	entry   *ledger.Entry
	cluster *run.Cluster
}

// Host makes the preview that the request on stdin asks for, and serves it until it is removed, expires, or the
// context ends. It answers on stdout: once for the request, and once more when it has deleted a cluster that stayed.
func Host(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	h := &host{turn: make(chan struct{}, 1)}
	if err := json.NewDecoder(stdin).Decode(&h.first); err != nil {
		return config.Usagef("this command is started by 'bringup preview up': %w", err)
	}
	h.lifetime, h.end = context.WithCancelCause(grant.WithSources(ctx, h.first.AllowedSources))
	h.server = &http.Server{Handler: h.routes(), ReadHeaderTimeout: time.Minute}
	h.activity.Store(Starting)
	h.turn <- struct{}{}
	defer h.hangUp(ctx)

	// The pipe closes however the command ends.
	var detached atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		if !detached.Load() {
			h.end(errAbandoned)
		}
	}()
	out := send(stdout, func() {})
	answer := h.start(h.lifetime, out)
	if answer.Preview == nil {
		out.end(answer)
		return nil
	}
	detached.Store(!h.first.Foreground)
	// The preview must not keep a disk from being unmounted.
	_ = os.Chdir("/")
	// A command that has stopped reading must not keep the preview from expiring.
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		out.end(answer)
	}()
	<-h.turn
	h.awaitEnd()

	h.activity.Store(Ending)
	h.turn <- struct{}{}
	var last reply
	if err := h.cluster.Close(ctx, run.NewRecord("preview", "", send(io.Discard, func() {}))); err != nil {
		last.Failure = err.Error()
	}
	select {
	case <-answered:
		send(stdout, func() {}).end(last)
	default:
	}
	return nil
}

// start is the first run, which makes the cluster.
func (h *host) start(ctx context.Context, progress run.Progress) reply {
	job := h.first.job(progress)
	err := run.Steps(ctx,
		job.StopIfNoEngine,
		job.Read,
		job.StopIfBroken,
		func(ctx context.Context) error { return h.open(ctx, job) },
		job.BringUp,
		h.scenarios(job, h.first),
		job.ConfirmUp,
	)
	switch {
	case errors.Is(err, errNameTaken):
		return reply{Again: true}
	case h.cluster == nil:
		return replyOf(job.Finish(err))
	case ctx.Err() == nil && !h.broken() && (!h.first.OnlyIfFailed || err != nil || job.Decision().Verdict != finding.Pass):
		return h.stay(ctx, job.Record, err)
	}
	h.activity.Store(Ending)
	return replyOf(job.Finish(errors.Join(err, job.Close(ctx))))
}

// open makes the preview's cluster, and the port of its Gateway.
func (h *host) open(ctx context.Context, job *run.Job) (err error) {
	in := job.Input
	switch provider := in.Settings.Provider; {
	case provider == "kind":
		h.gateway, err = openGatewayPort(h.first.GatewayPort, h.first.Gateway)
		if err != nil {
			return err
		}
		h.first.GatewayPort = h.gateway.port()
		h.state.Gateway = h.gateway.Addr().String()
	case provider != "embedded":
		return config.Usagef("a preview runs on this machine, not on %s: add --provider kind or --provider embedded", provider)
	case h.first.GatewayPort != 0 || h.first.Gateway != "":
		return config.Usagef("no Gateway runs on the embedded provider: leave out --gateway and --gateway-port, or use --provider kind")
	}
	h.first.TTL = cmp.Or(h.first.TTL, DefaultTTL)
	h.state.Revision = revision(in)
	if h.first.Options.Env == "" && h.first.Options.Path == "" {
		h.first.Options.Env = in.Repository.Env
	}
	h.cluster, err = run.Open(ctx, job.Record, in, run.Lease{Stays: true, For: h.first.TTL, Recorded: h.claim})
	job.Cluster = h.cluster
	if err == nil && h.gateway != nil {
		go h.gateway.serve(h.lifetime, h.cluster.Client)
	}
	return err
}

// claim makes a ledger entry the preview of a name. Whoever finds it can talk to its host.
func (h *host) claim(entry *ledger.Entry) error {
	listener, err := listen(entry.Dir)
	if err != nil {
		return err
	}
	go func() { _ = h.server.Serve(listener) }() // It ends with the process.
	if crashes, err := os.Create(filepath.Join(entry.Dir, crashFile)); err == nil {
		_ = debug.SetCrashOutput(crashes, debug.CrashOptions{})
		_ = crashes.Close()
	}
	h.entry = entry
	h.state.Version = Version
	h.state.PID = os.Getpid()
	h.state.Source = h.first.Options.Dir
	h.state.StartedIn, _ = os.Getwd() // Without it, the preview is still known in its repository.
	return ledger.Ledger{Dir: filepath.Dir(entry.Dir)}.Inspect(func(entries []ledger.Stored) error {
		previews := among(entries)
		wanted := h.first.Name
		for n := 2; slices.ContainsFunc(previews, func(p Preview) bool { return p.Cluster.Live && p.Name == h.first.Name }); n++ {
			if !h.first.OnlyIfFailed {
				return errNameTaken
			}
			h.first.Name = fmt.Sprint(wanted, "-", n)
		}
		h.state.Name = h.first.Name
		return h.save()
	})
}

func (h *host) save() error { return ledger.WriteState(filepath.Join(h.entry.Dir, stateFile), h.state) }

// stay ends a run whose cluster stays.
func (h *host) stay(ctx context.Context, record *run.Record, err error) reply {
	h.state.Revision = revision(h.cluster.Current.Input)
	answer := replyOf(record.Finish(errors.Join(err, h.cluster.Renew(ctx, h.first.TTL), h.save())))
	answer.Preview = &Preview{State: h.state, Cluster: ledger.Stored{Record: h.entry.Record, Dir: h.entry.Dir, Live: true}}
	return answer
}

func (h *host) broken() bool {
	select {
	case <-h.cluster.Broken():
		return true
	default:
		return false
	}
}

// awaitEnd returns once the preview is removed or has expired. It asks the clock each second, since a timer stands still while the machine sleeps.
func (h *host) awaitEnd() {
	for ticks := time.Tick(time.Second); h.lifetime.Err() == nil; {
		select {
		case <-h.lifetime.Done():
		case <-ticks:
		}
		select {
		case h.turn <- struct{}{}:
			// With its folder gone, no command could ever remove it.
			if _, err := os.Stat(h.entry.Dir); h.entry.Expired() || errors.Is(err, os.ErrNotExist) {
				h.end(errRemoved)
			}
			<-h.turn
		default:
		}
	}
}

// hangUp lets the commands that are connected have their answers.
func (h *host) hangUp(ctx context.Context) {
	h.end(errRemoved)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = h.server.Shutdown(ctx) // The others see the connection close.
}
