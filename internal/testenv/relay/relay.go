// Package relay gives a cluster a port that leads to bringup. A listener on a node announces each connection, and bringup
// then runs a command there whose input and output carry it. So the cluster never dials the user's machine, and needs
// only a shell: no CNI, Service, DNS, route or program of bringup's.
package relay

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

// Port is where the relay listens, in its node's own network.
const Port = "18480"

var (
	//go:embed listen.sh
	listenScript string
	//go:embed call.sh
	callScript string
	//go:embed answer.sh
	answerScript string
)

// Relay is a place where commands run, and a way to listen there.
type Relay struct {
	// Exec runs a command until it, or the context, ends.
	Exec func(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) error
	// Listener is a command that listens on Port, and runs its further arguments with each connection as input and output.
	Listener []string
}

// Start returns once the relay listens. Until the lifetime ends it hands each connection to accept, and listens again
// whenever its stream breaks.
func (r Relay) Start(ctx, lifetime context.Context, accept func(net.Conn)) error {
	first := make(chan error, 1)
	var once sync.Once
	report := func(err error) { once.Do(func() { first <- err }) }
	go func() {
		for listened := false; ; {
			err := r.listen(lifetime, accept, func() {
				listened = true
				report(nil)
			})
			if !listened {
				report(errors.Join(errors.New("the relay does not listen"), err))
				return
			}
			select {
			case <-lifetime.Done():
				return
			case <-time.After(500 * time.Millisecond):
			}
		}
	}()
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		return fmt.Errorf("starting the relay: %w", context.Cause(ctx))
	}
}

// listen runs the listener once.
func (r Relay) listen(ctx context.Context, accept func(net.Conn), ready func()) error {
	stream, ended := r.open(ctx, append([]string{listenScript, "sh", callScript, Port}, r.Listener...)...)
	defer stream.Close()
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if lines.Text() == "ready" {
			ready()
		} else if _, err := strconv.ParseUint(lines.Text(), 10, 32); err == nil {
			conn, _ := r.open(ctx, answerScript, "sh", lines.Text()) // Whoever has dialled sees it fail.
			go accept(conn)
		}
	}
	_ = stream.Close()
	return <-ended
}

// open runs a script, and returns its input and output as a connection.
func (r Relay) open(ctx context.Context, scriptAndArgs ...string) (net.Conn, <-chan error) {
	near, far := net.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer far.Close()
		ended <- r.Exec(ctx, far, far, append([]string{"sh", "-c"}, scriptAndArgs...)...)
	}()
	return near, ended
}
