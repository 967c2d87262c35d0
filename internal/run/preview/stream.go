package preview

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
	"github.com/bringup-dev/bringup/internal/run"
)

// event is one line of a host's answer: a step of its progress or, last, the reply.
type event struct {
	Stage, Note, Meter string           `json:",omitempty"`
	Fraction           float64          `json:",omitempty"`
	Units              []report.Unit    `json:",omitempty"`
	Scenario           *report.Scenario `json:",omitempty"`
	Reply              *reply           `json:",omitempty"`
}

type reply struct {
	Report *report.Report
	// Usage is the text of a usage error, and Failure that of any other outside the report.
	Usage, Failure string
	// Preview is set while the cluster stays.
	Preview *Preview
	// Again means that nothing was done: another host has the name, or this one has no working cluster.
	Again bool
}

// replyOf takes what Record.Finish returns.
func replyOf(result *report.Report, usage error) reply {
	if usage != nil {
		return reply{Report: result, Usage: usage.Error()}
	}
	return reply{Report: result}
}

func (r reply) err() error {
	switch {
	case r.Usage != "":
		return config.Usagef("%s", r.Usage)
	case r.Failure != "":
		return errors.New(r.Failure)
	}
	return nil
}

// sender is the progress of a host. It never makes a run wait: a command that has stopped reading misses some.
type sender struct {
	lines chan []byte
	sent  chan struct{}
}

func send(w io.Writer, flush func()) *sender {
	w = redact.Unwrap(w)
	s := &sender{lines: make(chan []byte, 1024), sent: make(chan struct{})}
	go func() {
		defer close(s.sent)
		for line := <-s.lines; line != nil; line = <-s.lines {
			_, _ = w.Write(line) // A command that has gone is noticed where its request came in.
			flush()
		}
	}()
	return s
}

// end waits until all is written, the reply last.
func (s *sender) end(r reply) {
	// The preview's own paths have to arrive whole.
	hidden := redact.Value(r)
	hidden.Preview = r.Preview
	s.lines <- encode(event{Reply: &hidden})
	s.lines <- nil
	<-s.sent
}

func (s *sender) offer(e event) {
	select {
	case s.lines <- encode(redact.Value(e)):
	default:
	}
}

func encode(e event) []byte {
	line, _ := json.Marshal(e) // Only a fraction that is no number fails, and leaves an empty line.
	return append(line, '\n')
}

func (s *sender) Stage(name string)               { s.offer(event{Stage: name}) }
func (s *sender) Note(format string, args ...any) { s.offer(event{Note: fmt.Sprintf(format, args...)}) }
func (s *sender) Meter(label string, fraction float64) {
	s.offer(event{Meter: label, Fraction: fraction})
}
func (s *sender) Units(units []report.Unit)        { s.offer(event{Units: units}) }
func (s *sender) Scenario(outcome report.Scenario) { s.offer(event{Scenario: &outcome}) }

// receive shows a host's progress until its reply.
func receive(from *json.Decoder, progress run.Progress) (reply, error) {
	for {
		var e event
		switch err := from.Decode(&e); {
		case err != nil:
			return reply{}, err
		case e.Reply != nil:
			return *e.Reply, nil
		case e.Stage != "":
			progress.Stage(e.Stage)
		case e.Note != "":
			progress.Note("%s", e.Note)
		case e.Meter != "":
			progress.Meter(e.Meter, e.Fraction)
		case e.Units != nil:
			progress.Units(e.Units)
		case e.Scenario != nil:
			progress.Scenario(*e.Scenario)
		}
	}
}
