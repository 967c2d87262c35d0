package rule

// The rules that need a cluster.
const (
	OrderNotDeclared = "order-not-declared"
	OrderNotAwaited  = "order-not-awaited"
	OrderNotProved   = "order-not-proved"

	MissingKind        = "missing-kind"
	MissingNamespace   = "missing-namespace"
	MissingValues      = "missing-values"
	WebhookUnavailable = "webhook-unavailable"
	Denied             = "denied"
	ImmutableField     = "immutable-field"
	StoredVersion      = "stored-version"
	ChartNotFound      = "chart-not-found"
	ChartRefusedValues = "chart-refused-values"
	SourceFailed       = "source-failed"
	ApplyFailed        = "apply-failed"
	ReleaseFailed      = "release-failed"
	ImageNotFound      = "image-not-found"
	CrashLoop          = "crash-loop"
	PodCannotStart     = "pod-cannot-start"
	JobFailed          = "job-failed"
	NoAddress          = "no-address"
	NoNetwork          = "no-network"
	NotHealthy         = "not-healthy"
	TooFewWorkers      = "too-few-workers"
	Timeout            = "timeout"

	StateDestroyed = "state-destroyed"
	StateRemoved   = "state-removed"
	StaleCRD       = "stale-crd"
)

func init() {
	Catalogue = append(Catalogue, []Rule{
		{OrderNotDeclared, "A unit uses what another supplies, and nothing makes it wait."},
		{OrderNotAwaited, "A unit depends on one that is Ready before what it supplies is there."},
		{OrderNotProved, "A unit uses something whose supplier is not known."},
		{MissingKind, "The cluster does not serve an object's kind or API version."},
		{MissingNamespace, "An object's namespace does not exist."},
		{MissingValues, "valuesFrom names a ConfigMap, Secret or key that does not exist."},
		{WebhookUnavailable, "An admission webhook does not answer."},
		{Denied, "RBAC, a webhook or an admission policy refuses an object."},
		{ImmutableField, "A change touches a field that cannot be changed in place."},
		{StoredVersion, "A CRD drops a version that objects are still stored in."},
		{ChartNotFound, "A chart, or its version, is not in its repository."},
		{ChartRefusedValues, "A chart does not render with the release's values."},
		{SourceFailed, "A source cannot be fetched."},
		{ApplyFailed, "Flux cannot apply a unit's objects."},
		{ReleaseFailed, "A Helm install, upgrade or test failed."},
		{ImageNotFound, "An image does not exist."},
		{CrashLoop, "A container keeps ending."},
		{PodCannotStart, "A pod cannot be created, scheduled, mounted or configured."},
		{JobFailed, "A Job failed."},
		{NoAddress, "Something waits for a LoadBalancer address that nothing assigns."},
		{NoNetwork, "The nodes never get a pod network."},
		{NotHealthy, "An object that a unit waits for does not become healthy."},
		{TooFewWorkers, "Units that wait hold all of a controller's workers, which what they wait for needs."},
		{Timeout, "A unit was still at work when the run's time was up."},
		{StateDestroyed, "An upgrade deletes state that the new revision still wants."},
		{StateRemoved, "An upgrade deletes state that the new revision no longer has."},
		{StaleCRD, "After an upgrade, a CRD differs from the one that a new cluster gets."},
	}...)
}
