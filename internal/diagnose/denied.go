package diagnose

import (
	"fmt"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
)

// Denied is a rule.
var Denied = define("denied", "RBAC, a webhook or an admission policy refuses an object.",
	symptom{message: flux.PolicyDenied, patience: 2 * time.Second, advise: refusal.deniedByPolicy},
	symptom{message: flux.Denied, patience: 10 * time.Second, advise: refusal.denied})

func (r refusal) deniedByPolicy() advice {
	given := r.deniedBy("the ValidatingAdmissionPolicy " + r.match[1])
	given.fix += " If it is an older copy of something that another unit installs, remove it here."
	return given
}

func (r refusal) denied() advice {
	if rights := flux.LacksRights.Find(r.text); rights != nil {
		return advice{r.inUnit(field("spec", "serviceAccountName")),
			fmt.Sprintf("Let the ServiceAccount %s/%s %s %s: bind it to a role that allows that, in a unit that this one depends on.", rights[1], rights[2], rights[3], rights[4])}
	}
	if webhook := flux.DenyingWebhook.Part(r.text); webhook != "" {
		return r.deniedBy("the webhook " + webhook)
	}
	return r.deniedBy("the API server")
}

func (r refusal) deniedBy(who string) advice {
	if name := flux.FieldMentioned.Part(r.text); name != "" {
		return r.atField(name, "", "Change %s so that "+strings.ReplaceAll(who, "%", "%%")+" accepts it.")
	}
	return advice{firstOf("spec.values", "spec", "data"), "Change " + r.subject() + " so that " + who + " accepts it, or exempt it there."}
}
