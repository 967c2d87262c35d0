package cli

import (
	"context"
	"log"
	"os"
	"runtime"
	"strings"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// AWS repeats credentials in some of its errors.
var secretVariables = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}

// Main runs the process's command line, and lets no library print past the redactor. Kustomize writes warnings
// to standard error and to the log, and some quote a file before anyone knows that it holds a Secret.
func Main(ctx context.Context) int {
	stderr := os.Stderr
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = nowhere
	}
	log.SetOutput(libraryLog{})
	return Run(ctx, os.Args[1:], os.Stdout, stderr)
}

// libraryLog drops each line. It turns log.Fatal into a panic, since that would exit 1 in silence and leave the cluster behind.
type libraryLog struct{}

func (libraryLog) Write(line []byte) (int, error) {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "log.") && strings.Contains(frame.Function, "Fatal") {
			panic(strings.TrimSpace(string(line)))
		}
	}
	return len(line), nil
}

func learnEnvironment() {
	for _, name := range append(strings.Split(os.Getenv("BRINGUP_REDACT"), ","), secretVariables...) {
		redact.Add(os.Getenv(strings.TrimSpace(name)))
	}
}
