package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/reference"
)

const (
	// A controller gets this long to say anything about a new object, and this long to get over a failure once all else is at rest.
	firstWord = 15 * time.Second
	recovery  = 30 * time.Second
	// maxHops bounds the references that are followed from an object to its cause.
	maxHops = 3
)

// alwaysJudged lists the kinds whose controllers give each object a condition.
var alwaysJudged = strings.Fields("Certificate Issuer ClusterIssuer ExternalSecret SecretStore ClusterSecretStore Gateway GatewayClass HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute")

// complaint returns the failure that an object reports, or "". Spoke is set if it reports anything.
func (v *View) complaint(u *unstructured.Unstructured) (text string, spoke bool) {
	status := object.Map(u.Object, "status")
	for _, holder := range slices.Concat([]map[string]any{status}, object.Maps(status, "parents"), object.Maps(status, "listeners")) {
		for _, c := range object.Maps(holder, "conditions") {
			name := object.String(c, "type")
			if !slices.Contains([]string{"Ready", "Accepted", "ResolvedRefs", "Programmed"}, name) || name == "Programmed" && v.NoDataplane || c["status"] == "Unknown" {
				continue
			}
			if spoke = true; c["status"] == "False" && text == "" {
				text = fmt.Sprintf("%s is False (%s): %s", name, object.String(c, "reason"), oneLine(object.String(c, "message")))
				if part := object.String(holder, "name") + object.String(holder, "parentRef", "name"); part != "" {
					text = "for " + part + ", " + text
				}
			}
		}
	}
	return text, spoke
}

// reporters lists the custom resources of a unit whose own word counts. They are only read once every unit is Ready.
func (v *View) reporters(unit *timeline.Unit) []object.ID {
	if !v.Containers {
		return nil
	}
	for _, other := range v.Units {
		if other.Phase != timeline.Suspended && !v.Ready(other) {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Clone(unit.Inventory), func(id object.ID) bool {
		return object.IsBuiltIn(id.Group) || object.IsFlux(id.Group) || id.Is(object.Terraform) || v.Idle != nil && v.Idle(id)
	})
}

// Leads lists the objects that may explain the failure of another.
func (v *View) Leads(u *unstructured.Unstructured) (ids []object.ID) {
	if text, _ := v.complaint(u); text == "" && (u.GetKind() != object.VolumeClaim.Kind || object.String(u.Object, "status", "phase") == "Bound") {
		return nil
	}
	for _, ref := range reference.Of(u) {
		if !ref.Optional && ref.To.Kind != "" && (!object.IsBuiltIn(ref.To.Group) || ref.To.Is(reference.StorageClass)) {
			ids = append(ids, ref.To)
		}
	}
	return ids
}

// follow goes from an object to the last one that it names and that fails too. Absent is set if that one names something that does not exist.
func (v *View) follow(id object.ID) (trail []object.ID, absent object.ID) {
	trail = []object.ID{id}
	for hop := 0; hop < maxHops && hop < len(trail) && v.Objects[trail[hop]] != nil; hop++ {
		for _, lead := range v.Leads(v.Objects[trail[hop]]) {
			if u, read := v.Objects[lead]; read && u == nil {
				return trail, lead
			} else if read && len(trail) == hop+1 && !slices.Contains(trail, lead) {
				if text, _ := v.complaint(u); text != "" {
					trail = append(trail, lead)
				}
			}
		}
	}
	return trail, object.ID{}
}

// traced makes the cause for an object that is not healthy. Found is set if another object explains it.
func (a *assessor) traced(unit *timeline.Unit, id object.ID) (cause Cause, found bool) {
	trail, absent := a.follow(id)
	last := trail[len(trail)-1]
	text, _ := a.complaint(a.Objects[last])
	at, fix := atAwaited(last, Health{Message: text}), "Give "+last.String()+" what its status asks for. If a test cluster cannot have that, give it a stand-in in bringup.yaml."
	text, patience := last.String()+" reports that "+text, recovery
	if absent.Name != "" {
		at, fix = mention(absent.Name), "Correct the name, or add "+absent.String()+" to the repository."
		text, patience = strings.TrimSuffix(fmt.Sprintf("%s names %s, which does not exist; %s", last, absent, text), "; "+last.String()+" reports that "), 10*time.Second
	}
	cause = a.cause(NotHealthy, unit.ID, trail, at)
	cause.Message, cause.Fix, cause.Patience = text, fix, a.patience(patience)
	return cause, len(trail) > 1 || absent.Name != ""
}

// reported accounts for the custom resources of a Ready unit that say that they have failed.
func (a *assessor) reported(unit *timeline.Unit) {
	for _, id := range a.reporters(unit) {
		u := a.Objects[id]
		if u == nil {
			continue
		}
		switch text, spoke := a.complaint(u); {
		case text != "":
			cause, _ := a.traced(unit, id)
			a.blame(unit.ID, cause)
		case !spoke && slices.Contains(alwaysJudged, id.Kind) && a.Now.Sub(u.GetCreationTimestamp().Time) < firstWord:
			a.work(unit, "no controller has looked at "+id.String()+" yet", id)
		}
	}
}
