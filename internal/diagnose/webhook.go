package diagnose

import (
	"cmp"
	"time"

	"github.com/bringup-dev/bringup/internal/flux"
)

// WebhookUnavailable is a rule.
var WebhookUnavailable = define("webhook-unavailable", "An admission webhook does not answer.",
	symptom{message: flux.WebhookDown, patience: 2 * time.Minute, advise: refusal.webhookDown})

func (r refusal) webhookDown() advice {
	return advice{r.inUnit(field("spec", "dependsOn")),
		"Add the unit that runs " + cmp.Or(r.match[1], "the conversion webhook") + " to spec.dependsOn of this one, and give that unit wait: true."}
}
