package helm

import (
	"encoding/gob"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"
)

// The limits on one job.
const (
	maxTime   = 10 * time.Second
	maxMemory = 1 << 30
	maxOutput = 64 << 20
)

// The exit codes of a worker that met a limit. The first is that of Go's runtime, for a full stack or heap.
const (
	exitRuntime = 2
	exitMemory  = 70
	exitTime    = 71
)

var limits = map[int]string{exitRuntime: "1 GiB of memory", exitMemory: "1 GiB of memory", exitTime: "10 s of processor time"}

const workerVariable = "BRINGUP_CHART_WORKER"

// workerEnvironment is all that a worker has. A second thread keeps the limits watched.
var workerEnvironment = []string{workerVariable + "=1", "TZ=UTC", "GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=128MiB"}

// Any program that has this package can be a worker, so a test needs no set-up of its own.
func init() {
	if os.Getenv(workerVariable) != "" {
		serve()
		os.Exit(0)
	}
}

// serve answers requests until the parent is gone.
func serve() {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	debug.SetMaxStack(maxMemory / 4)
	var began atomic.Int64
	go watch(&began)
	jobs, done := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	charts := shelf{}
	for {
		var asked request
		var job Job
		if jobs.Decode(&asked) != nil || json.Unmarshal(asked.Job, &job) != nil {
			return
		}
		began.Store(int64(processorTime()))
		if done.Encode(answer(charts, asked.Chart, job)) != nil {
			return
		}
	}
}

func answer(charts shelf, chart *Chart, job Job) (result *Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = &Result{Fault: &Fault{Stage: Loading, Message: fmt.Sprint("Helm panics on this chart: ", cause)}}
		}
	}()
	opened, err := charts.open(chart)
	if err != nil {
		return &Result{Fault: fault(Loading, err)}
	}
	return install(opened, job)
}

// watch ends the process at a limit, since a template cannot be interrupted.
func watch(began *atomic.Int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for range time.Tick(20 * time.Millisecond) {
		if metrics.Read(samples); samples[0].Value.Uint64() > maxMemory {
			os.Exit(exitMemory)
		}
		if processorTime()-time.Duration(began.Load()) > maxTime {
			os.Exit(exitTime)
		}
		// Templates make much garbage and keep little, so collect it rarely.
		debug.SetMemoryLimit(int64(min(128<<20+3*samples[1].Value.Uint64(), maxMemory*3/4)))
	}
}

// processorTime, unlike the clock, gives the same verdict on a busy machine.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
