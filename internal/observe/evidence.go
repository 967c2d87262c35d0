package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

const (
	explainedCauses = 20
	logLines        = 40
	eventLines      = 20
)

// Explain adds the last lines of a failing container's log to its cause, and gathers what one would ask for next.
// What cannot be read is left out: the causes stand without it.
func (o *Observer) Explain(ctx context.Context, view *diagnose.View, a *diagnose.Assessment, redact func(string) string) []report.Evidence {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var evidence []report.Evidence
	add := func(id object.ID, kind, text string) {
		if e := (report.Evidence{Object: id.String(), Kind: kind, Text: strings.TrimSpace(text)}); e.Text != "" && !slices.Contains(evidence, e) {
			evidence = append(evidence, e)
		}
	}
	logs := func(pod object.ID, container string) string { return o.log(ctx, pod, container) }
	a.DropUnproved(logs)
	for i := range a.Causes[:min(len(a.Causes), explainedCauses)] {
		cause := &a.Causes[i]
		if cause.Subject.Is(object.Pod) && view.Containers {
			log := redact(o.log(ctx, cause.Subject, cause.Container))
			add(cause.Subject, "logs", log)
			if log != "" && cause.Container != "" {
				diagnose.QuoteLog(cause, log, a.Blocked)
			}
		}
		for _, id := range append([]object.ID{cause.Subject}, cause.Units[:min(1, len(cause.Units))]...) {
			add(id, "events", o.eventsOf(ctx, id))
			add(id, "state", o.statusOf(ctx, id, redact))
		}
	}
	view.ExcuseRefused(a.Causes, logs)
	return evidence
}

// log reads the end of a container's log. It prefers the run that ended to one that has only just begun.
func (o *Observer) log(ctx context.Context, pod object.ID, container string) string {
	for _, previous := range []bool{true, false} {
		text, err := o.client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container: container, Previous: previous, TailLines: new(int64(logLines)),
		}).DoRaw(ctx)
		if log := strings.TrimSpace(string(text)); err == nil && log != "" && !strings.HasPrefix(log, "unable to retrieve container logs") {
			return log
		}
	}
	return ""
}

func (o *Observer) eventsOf(ctx context.Context, id object.ID) string {
	list, err := o.client.Dynamic.Resource(kube.Events).Namespace(id.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: fields.Set{"involvedObject.kind": id.Kind, "involvedObject.name": id.Name}.String(),
	})
	if err != nil {
		return ""
	}
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int { return eventTime(&a).Compare(eventTime(&b)) })
	var text strings.Builder
	for _, event := range list.Items[max(0, len(list.Items)-eventLines):] {
		fmt.Fprintf(&text, "%s %s %s: %s\n", eventTime(&event).UTC().Format(time.TimeOnly),
			object.String(event.Object, "type"), object.String(event.Object, "reason"), object.String(event.Object, "message"))
	}
	return text.String()
}

// statusOf gives an object's status as YAML. It leaves the spec out, where substituted secrets would be.
func (o *Observer) statusOf(ctx context.Context, id object.ID, redact func(string) string) string {
	u, err := o.client.Get(ctx, id)
	if err != nil {
		return ""
	}
	status := object.Map(u.Object, "status")
	delete(status, "inventory")
	if len(status) == 0 {
		return ""
	}
	text, _ := yaml.Marshal(hide(status, redact))
	return string(text)
}

// hide redacts each text in a value, before YAML folds and escapes a text beyond recognition.
func hide(value any, redact func(string) string) any {
	switch value := value.(type) {
	case string:
		return redact(value)
	case []any:
		for i, item := range value {
			value[i] = hide(item, redact)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = hide(item, redact)
		}
	}
	return value
}
