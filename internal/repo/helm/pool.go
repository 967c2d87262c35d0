package helm

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

// idleTime is how long a worker waits for another job.
const idleTime = 2 * time.Second

// request is what a worker gets. Job is JSON, since values have no fixed type.
type request struct {
	Chart *Chart
	Job   []byte
}

// worker is a copy of this program that renders one job at a time.
type worker struct {
	cmd  *exec.Cmd
	jobs *gob.Encoder
	done *gob.Decoder
	// last is the digest of the chart that it rendered last.
	last string
	idle *time.Timer
}

var pool = struct {
	sync.Mutex
	idle []*worker
	// slots has room for one job on each core.
	slots chan struct{}
}{slots: make(chan struct{}, runtime.GOMAXPROCS(0))}

func inWorker(ctx context.Context, job request) (*Result, error) {
	select {
	case pool.slots <- struct{}{}:
		defer func() { <-pool.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w, err := hire(job.Chart.Digest)
	if err != nil {
		return nil, fmt.Errorf("starting a process to render charts: %w", err)
	}
	disarm := context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() })
	var result Result
	if err = w.jobs.Encode(job); err == nil {
		err = w.done.Decode(&result)
	}
	if disarm() && err == nil {
		w.last = job.Chart.Digest
		w.rest()
		return &result, nil
	}
	ended := w.cmd.Wait()
	if limit := limits[w.cmd.ProcessState.ExitCode()]; limit != "" {
		return &Result{Fault: &Fault{Stage: Limit, Message: "the chart goes beyond the limit of " + limit}}, nil
	}
	return nil, fmt.Errorf("rendering a chart: %w", errors.Join(ctx.Err(), ended, err))
}

// hire returns an idle worker, if possible one that has the chart open, or else a new one.
func hire(digest string) (*worker, error) {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) > 0 {
		i := max(slices.IndexFunc(pool.idle, func(w *worker) bool { return w.last == digest }), 0)
		w := pool.idle[i]
		pool.idle = slices.Delete(pool.idle, i, i+1)
		w.idle.Stop()
		return w, nil
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program)
	cmd.Env, cmd.Dir = workerEnvironment, "/"
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &worker{cmd: cmd, jobs: gob.NewEncoder(in), done: gob.NewDecoder(out)}, cmd.Start()
}

func (w *worker) rest() {
	pool.Lock()
	defer pool.Unlock()
	pool.idle = append(pool.idle, w)
	w.idle = time.AfterFunc(idleTime, func() {
		pool.Lock()
		defer pool.Unlock()
		if i := slices.Index(pool.idle, w); i >= 0 {
			pool.idle = slices.Delete(pool.idle, i, i+1)
			_ = w.cmd.Process.Kill()
			_ = w.cmd.Wait()
		}
	})
}
