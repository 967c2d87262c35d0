package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// formats are those of the report folder. A new one needs only a line here.
var formats = []struct {
	file  string
	write func(io.Writer, *Report) error
}{
	{"report.json", WriteJSON},
	{"junit.xml", WriteJUnit},
	{"report.html", WriteHTML},
	{"report.md", WriteMarkdown},
}

// Files lists the names that WriteFiles writes.
func Files() []string {
	var names []string
	for _, format := range formats {
		names = append(names, format.file)
	}
	return names
}

// WriteFiles writes the report in every format. It replaces those files, each in one step, and touches no other.
func WriteFiles(dir string, r *Report) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("making the report folder: %w", err)
	}
	var errs []error
	for _, format := range formats {
		var out bytes.Buffer
		path := filepath.Join(dir, format.file)
		err := format.write(&out, r)
		if err == nil {
			err = renameio.WriteFile(path, out.Bytes(), 0o644)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("writing %s: %w", path, err))
		}
	}
	return errors.Join(errs...)
}
