package report

// A summary names this many destinations of each sender; report.json has them all.
const shownDestinations = 20

// Refusal is an attempt to reach something outside the cluster, which the seal stopped.
type Refusal struct {
	// From is a workload, or a node's host network.
	From string `json:"from"`
	// To is a name that was looked up, or an address with its port. A long name is cut, and ends in "…".
	To string `json:"to"`
}

// refusals gives one item for each sender.
func (r *Report) refusals() []StandIn {
	var senders []string
	destinations := map[string][]string{}
	for _, refusal := range r.Refused {
		if destinations[refusal.From] == nil {
			senders = append(senders, refusal.From)
		}
		destinations[refusal.From] = append(destinations[refusal.From], refusal.To)
	}
	var items []StandIn
	for _, sender := range senders {
		items = append(items, StandIn{What: sender, Why: "tried to reach " + Some(destinations[sender], shownDestinations)})
	}
	return items
}
