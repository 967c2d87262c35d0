package flux

import "regexp"

// Message is a kind of text that Flux, Helm, Kubernetes or one of their clients writes. All matching on such
// texts is in the files messages*.go, and a test holds each pattern to the samples beside it.
type Message struct {
	pattern *regexp.Regexp
	samples []string
}

var messages []*Message

func message(pattern string, samples ...string) *Message {
	m := &Message{regexp.MustCompile(pattern), samples}
	messages = append(messages, m)
	return m
}

// In reports whether a text holds the message.
func (m *Message) In(text string) bool { return m.pattern.MatchString(text) }

// Find returns the first match and its groups, or nil.
func (m *Message) Find(text string) []string { return m.pattern.FindStringSubmatch(text) }

// Part returns the first group of the first match that is not empty, or "".
func (m *Message) Part(text string) string {
	for i, group := range m.Find(text) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}

// Pattern returns the regular expression.
func (m *Message) Pattern() string { return m.pattern.String() }

// What Flux says while it works.
var (
	// SourceNotThere shares its reason with real failures, such as a missing path.
	SourceNotThere = message(`^(Source |could not get Source object|\w+\.source\.toolkit\.fluxcd\.io ".*" not found)`,
		`Source artifact not found, retrying in 30s`,
		`could not get Source object: OCIRepository.source.toolkit.fluxcd.io "podinfo" not found`,
		`GitRepository.source.toolkit.fluxcd.io "flux-system" not found`)
	HealthCheckRunning = message(`^Running health checks`,
		`Running health checks for revision main@sha1:0b7f3c2e with a timeout of 5m0s`)
	ReadyExprFalse = message(`readyExpr`,
		`dependency 'flux-system/database' is not ready according to readyExpr eval`)
	HelmRunning = message(`^Running '`,
		`Running 'install' action with timeout of 5m0s`)
)

const (
	helmTimeout = `timeout waiting for|context deadline exceeded|timed out waiting`
	installing  = `Helm install failed for release default/web with chart web@1.0.0: `
)

// What Helm says when it gives up on a release's objects.
var (
	HelmTimedOut = message(helmTimeout+`|DeadlineExceeded`,
		installing+`timeout waiting for: [Deployment/default/web status: 'InProgress']`,
		installing+`context deadline exceeded`,
		installing+"failed pre-install: 1 error occurred:\n\t* job migrate failed: DeadlineExceeded")
	HelmWaited = message(helmTimeout+`|failed early due to stalled|not ready|failed (pre|post)-`,
		installing+`failed early due to stalled resources: [Deployment/default/web status: 'Failed']`,
		installing+"failed post-install: 1 error occurred:\n\t* timed out waiting for the condition")
)

// What the kubelet, the scheduler and other controllers say of a workload.
var (
	FailedPull = message(`^Failed to pull image`,
		`Failed to pull image "busybox:0.0.0": rpc error: code = NotFound desc = failed to pull and unpack image "docker.io/library/busybox:0.0.0"`)
	// FailedProbe gives the kind of probe.
	FailedProbe = message(`^(Liveness|Startup|Readiness) probe`,
		`Liveness probe failed: HTTP probe failed with statuscode: 404`,
		`Readiness probe failed: Get "http://10.244.0.7:8081/": dial tcp 10.244.0.7:8081: connect: connection refused`)
	// MissingReference gives the kind and the name of what a pod refers to.
	MissingReference = message(`(?i)(\w+) "([^"]+)" not found`,
		`MountVolume.SetUp failed for volume "settings" : configmap "web-settings" not found`,
		`secret "database" not found`,
		`pods "web-6d4cf56db6-" is forbidden: error looking up service account default/web: serviceaccount "web" not found`)
	// MissingKey gives the key, and the kind and the name of what lacks it.
	MissingKey = message(`couldn't find key (\S+) in (\w+) (\S+)`,
		`couldn't find key password in Secret default/database`)
	RunsAsRoot = message(`container has runAsNonRoot and image`,
		`container has runAsNonRoot and image will run as root (pod: "web_default(5b1c)", container: main)`)
	// BreaksPodSecurity gives the level.
	BreaksPodSecurity = message(`violates PodSecurity "([^"]+)"`,
		`pods "web-6d4cf56db6-x2x7k" is forbidden: violates PodSecurity "baseline:latest": privileged (container "main" must not set securityContext.privileged=true)`)
	WaitsForClaim = message(`(?i)persistentvolumeclaim`,
		`0/1 nodes are available: persistentvolumeclaim "data" not found.`,
		`0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.`)
	NoPodNetwork = message(`NetworkReady=false`,
		`container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized`)
	NoAddress = message(`AddressNotAssigned`,
		`Programmed is False (AddressNotAssigned): No addresses have been assigned to the Gateway`)
)

// What a container's log may say.
var (
	AsksForCRD = message(`(?i)\bCRDs?\b|no matches for kind|could not find the requested resource`,
		`the Gateway API CRDs do not seem to be present, but ExperimentalGatewayAPISupport is set to true`,
		`failed to list *v1.Widget: the server could not find the requested resource`)
	WrongProcessor = message(`exec format error$`,
		`exec /app: exec format error`)
	AboutNetwork = message(`(?i)\bdial|lookup|resol(?:ve|ution)|connect|time[ds]? ?out|deadline exceeded|unreachable|refused|download|`+
		`no such host|unknown ?host|bad address|getaddrinfo|ENOTFOUND|EAI_AGAIN|no route`,
		`dial tcp: lookup vault.example on 10.96.0.10:53: no such host`,
		`wget: bad address 'example.com'`)
)
