package tofu

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

type output struct {
	Sensitive bool
	Value     json.RawMessage
}

// text gives any value but a string as JSON, which YAML reads too.
func (o output) text() string {
	var text string
	if json.Unmarshal(o.Value, &text) == nil {
		return text
	}
	compact, _ := json.Marshal(o.Value) // It has been parsed once already.
	return string(compact)
}

func kubeconfigOutput(settings config.Settings) string {
	return cmp.Or(settings.Tofu.KubeconfigOutput, "kubeconfig")
}

// outputs also notes the sensitive ones as secrets.
func (w *workspace) outputs(ctx context.Context) (map[string]output, error) {
	printed, err := w.capture(ctx, "output", "-json")
	if err != nil {
		return nil, err
	}
	var outputs map[string]output
	if err := json.Unmarshal(printed, &outputs); err != nil {
		return nil, fmt.Errorf("reading tofu's outputs: %w", err)
	}
	keepSensitive(outputs)
	return outputs, nil
}

// completeOutputs adds those that depend on no resource, which an apply with -exclude skips. Its plan is never applied.
func (w *workspace) completeOutputs(ctx context.Context, settings config.Settings, outputs map[string]output) (map[string]output, error) {
	if checkOutputs(settings, slices.Collect(maps.Keys(outputs))) == nil {
		return outputs, nil
	}
	refreshed, err := w.plan(ctx, nil, "-refresh-only")
	if err != nil {
		return nil, err
	}
	all := refreshed.knownOutputs()
	maps.Copy(all, outputs)
	return all, nil
}

func keepSensitive(outputs map[string]output) {
	for _, o := range outputs {
		var value any
		if o.Sensitive && json.Unmarshal(o.Value, &value) == nil {
			keepSecret([]any{o.text(), value})
		}
	}
}

// keepSecret has the redactor hide every string in a JSON value.
func keepSecret(value any) {
	switch value := value.(type) {
	case string:
		redact.Add(strings.TrimSpace(value))
	case []any:
		for _, item := range value {
			keepSecret(item)
		}
	case map[string]any:
		for _, item := range value {
			keepSecret(item)
		}
	}
}
