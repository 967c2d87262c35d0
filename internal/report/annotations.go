package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// annotationLength keeps a message within what GitHub shows of one.
const annotationLength = 4000

// WriteAnnotations prints GitHub workflow commands that pin each fault to its file and line.
// GitHub reads a file's name from the root of the checkout.
func WriteAnnotations(w io.Writer, r *Report) error {
	w, r = redact.Document(w, r)
	var out strings.Builder
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "\n", "%0A")
	annotate := func(severity finding.Severity, title, file string, line int, message string) {
		fmt.Fprintf(&out, "::%s title=%s", severity, property.Replace(oneLine(title)))
		if file != "" {
			out.WriteString(",file=" + property.Replace(visible(file)))
			if line > 0 {
				fmt.Fprintf(&out, ",line=%d", line)
			}
		}
		out.WriteString("::" + data.Replace(clip(visible(message), annotationLength)) + "\n")
	}
	findings := func(severity finding.Severity) {
		for _, f := range r.findings(severity) {
			annotate(severity, joinSet(" ", f.Object.String(), "["+f.Rule+"]"), f.File, f.Line, findingText(f))
		}
	}
	findings(finding.Error)
	for _, s := range r.failures() {
		annotate(finding.Error, "Scenario failed: "+s.Name, s.File, s.Line, s.Reason)
	}
	if r.Error != "" {
		annotate(finding.Error, "The run could not finish", "", 0, r.Error)
	}
	findings(finding.Warning)
	_, err := io.WriteString(w, out.String())
	return err
}
