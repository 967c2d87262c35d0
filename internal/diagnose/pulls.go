package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// A pull that is younger than this at a timeout has not caused it.
const noticeablePull = 10 * time.Second

// Pull is the fetching of one container's image, with its retries. It outlives its pod.
type Pull struct {
	Pod   object.ID
	Image string
	// Ended is zero until the image is there, or is known not to exist.
	Began, Ended time.Time
}

// ReadPulls finds the pulls in the kubelet's events of any kind.
func ReadPulls(events []*unstructured.Unstructured) []Pull {
	began, ended := map[string]Pull{}, map[string]time.Time{}
	for _, event := range events {
		about := object.Map(event.Object, "involvedObject")
		container, message := object.String(about, "uid")+object.String(about, "fieldPath"), object.String(event.Object, "message")
		first, _ := time.Parse(time.RFC3339, object.String(event.Object, "firstTimestamp"))
		over := object.String(event.Object, "reason") == "Pulled"
		if flux.FailedPull.In(message) {
			_, mayPass := outside(message, "")
			over = !mayPass
		}
		if object.String(event.Object, "reason") == "Pulling" {
			began[container] = Pull{Pod: object.Referenced(about, ""), Image: quoted(message), Began: first}
		} else if over && (ended[container].IsZero() || first.Before(ended[container])) {
			ended[container] = first
		}
	}
	var pulls []Pull
	for container, pull := range began {
		pull.Ended = ended[container]
		pulls = append(pulls, pull)
	}
	slices.SortFunc(pulls, func(a, b Pull) int {
		return cmp.Or(a.Began.Compare(b.Began), object.Compare(a.Pod, b.Pod), cmp.Compare(a.Image, b.Image))
	})
	return pulls
}

// pulling returns the image that a pod is waiting for.
func (v *View) pulling(pod object.ID) (image string, is bool) {
	for _, pull := range v.Pulls {
		if pull.Pod == pod && pull.Ended.IsZero() {
			return pull.Image, true
		}
	}
	return "", false
}

// excuseSlowPull excuses a wait that ran out while an image was being pulled, or that a pull took most of.
// It may be any pod's: an application waits for its database.
func (v *View) excuseSlowPull(cause *Cause, from, to time.Time) {
	for _, pull := range v.Pulls {
		start, end := pull.Began, to
		if start.Before(from) {
			start = from
		}
		// A pod that went before its image came has left no sign of when.
		abandoned := pull.Ended.IsZero() && pull.Began.Before(from) && v.pod(pull.Pod) == nil
		ongoing := pull.Ended.IsZero() || !pull.Ended.Before(to)
		if !ongoing {
			end = pull.Ended
		}
		if took := end.Sub(start); !abandoned && (took > to.Sub(from)/2 || ongoing && (took >= noticeablePull || pull.Pod == cause.Subject)) {
			cause.Message += fmt.Sprintf("; image %s was being pulled for %s of that time", pull.Image, took.Round(time.Second))
			cause.excuse("The registry or the network is slow here. Run again, use --mirror, or raise the timeout.")
			return
		}
	}
}

func (v *View) pod(id object.ID) *corev1.Pod {
	for _, pods := range v.Pods {
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return podID(pod) == id }); i >= 0 {
			return pods[i]
		}
	}
	return nil
}
