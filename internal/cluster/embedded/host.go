package embedded

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bringup-dev/bringup/internal/cluster/procgroup"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// The programs get this and nothing else from the user's environment, so no credential reaches them.
var inherited = []string{"PATH"}

// host runs the processes of one cluster, with all their files in one folder.
type host struct {
	services netip.Prefix
	dir      string
	programs *choice
	tuned    tuning.Set
	// callWebhooks leaves mutating webhooks on.
	callWebhooks bool
	group        *procgroup.Group
	lifetime     context.Context
	end          context.CancelFunc
	broken       chan error

	starting sync.Mutex
	alive    sync.WaitGroup
}

func newHost(dir string, chosen *choice) (*host, error) {
	group, err := procgroup.New()
	if err != nil {
		return nil, err
	}
	lifetime, end := context.WithCancel(context.Background())
	return &host{dir: dir, programs: chosen, group: group, lifetime: lifetime, end: end, broken: make(chan error, 1)}, nil
}

// process is a running program.
type process struct {
	cmd      *exec.Cmd
	unwanted atomic.Bool
	done     chan struct{}
}

// start runs a program in a folder of its own. If it ends by itself, the cluster is broken.
func (h *host) start(name, program, tag string, args, env []string) (*process, error) {
	path, err := h.programs.path(h.lifetime, program, tag)
	if err != nil {
		return nil, err
	}
	h.starting.Lock()
	defer h.starting.Unlock()
	if err := h.lifetime.Err(); err != nil {
		return nil, err
	}
	home := filepath.Join(h.dir, name)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	log, err := os.Create(home + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := h.group.Adopt(exec.Command(path, args...))
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, log, log
	cmd.Env = slices.Concat([]string{"HOME=" + home, "TMPDIR=" + home, "AWS_EC2_METADATA_DISABLED=true"}, env)
	for _, key := range inherited {
		if value, ok := os.LookupEnv(key); ok {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	start := (*exec.Cmd).Start
	if h.tuned.Has(tuning.TimerSlack) {
		start = startWithSlack
	}
	if err := start(cmd); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &process{cmd: cmd, done: make(chan struct{})}
	h.alive.Go(func() {
		defer close(p.done)
		_ = cmd.Wait() // Any end that was not asked for is a failure.
		if !p.unwanted.Load() {
			h.fail(fmt.Errorf("%s ended (%s). Its last lines:\n%s", name, cmd.ProcessState, tail(log.Name())))
		}
	})
	return p, nil
}

func (h *host) fail(err error) {
	if h.lifetime.Err() == nil {
		select {
		case h.broken <- err:
		default:
		}
	}
}

func (p *process) stop() {
	p.unwanted.Store(true)
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

func (h *host) close() {
	h.starting.Lock()
	h.end()
	h.starting.Unlock()
	h.group.Kill()
	h.alive.Wait()
}

func tail(path string) string {
	const lines, width = 6, 400
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	last := all[max(0, len(all)-lines):]
	for i, line := range last {
		last[i] = line[:min(len(line), width)]
	}
	return strings.Join(last, "\n")
}

// freeAddress picks a loopback port, and holds the same UDP port for the life of the cluster so that no
// other bringup picks it before the program listens. Outgoing connections take ports above this range.
func (h *host) freeAddress() (string, error) {
	const first, count = 20000, 12000
	var last error
	for range 200 {
		address := fmt.Sprintf("127.0.0.1:%d", first+rand.IntN(count))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			last = err
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			last = errors.Join(err, claim.Close())
			continue
		}
		context.AfterFunc(h.lifetime, func() { _ = claim.Close() })
		return address, listener.Close()
	}
	return "", fmt.Errorf("finding a free port: %w", last)
}
