package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// The messages below are put together from the format strings of containerd, the kubelet, kustomize, Git, go-git,
// Helm, oras and go-containerregistry.

func wantCause(t *testing.T, name string, a Assessment, want, fix string) {
	t.Helper()
	if got := summary(a); got != want || len(a.Causes) > 0 && !strings.Contains(a.Causes[0].Fix, fix) {
		t.Errorf("%s:\ngot %q, want %q with the fix %q: %+v", name, got, want, fix, a.Causes)
	}
}

func TestAnImageThatCannotBePulled(t *testing.T) {
	var (
		image   = "docker.io/envoyproxy/ratelimit:503"
		url     = "https://registry-1.docker.io/v2/envoyproxy/ratelimit/manifests/503"
		resolve = `failed to resolve reference "` + image + `": `
		head    = resolve + `failed to do request: Head "` + url + `": `
		status  = resolve + "unexpected status from HEAD request to " + url + ": "
		wrong   = ImageNotFound + "!"
		excused = ImageNotFound + "?"
	)
	for _, c := range []struct{ message, want, fix string }{
		{resolve + image + ": not found", wrong, "name or tag"},
		{"no match for platform in manifest: not found", excused, "processor"},
		{status + "429 Too Many Requests", excused, "later"},
		{status + "503 Service Unavailable", excused, "later"},
		{status + "522 <none>", excused, "later"},
		{status + "401 Unauthorized", excused, "docker.io wants a login"},
		{resolve + "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed", excused, "docker.io wants a login"},
		{resolve + "failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://ghcr.io/token?scope=a: 403 Forbidden", excused, "login"},
		{head + "tls: failed to verify certificate: x509: certificate signed by unknown authority", excused, "trust"},
		{head + "dial tcp: lookup registry-1.docker.io on 172.18.0.1:53: no such host", excused, "later"},
		{head + "proxyconnect tcp: dial tcp 192.0.2.1:3128: i/o timeout", excused, "later"},
		{"short read: expected 3 bytes but got 0: unexpected EOF", excused, "later"},
		{"failed to copy: write /var/lib/containerd/ingest/data: no space left on device", excused, "disk"},
		{"something that nobody has seen", excused, "later"},
	} {
		message := fmt.Sprintf("rpc error: code = Unknown desc = failed to pull and unpack image %q: %s", image, c.message)
		v := withPod(t, fmt.Sprintf(`containerStatuses: [{name: main, image: %q, state: {waiting: {reason: ErrImagePull, message: %q}}}]`, image, message))
		wantCause(t, c.message, Assess(v), c.want, c.fix)
	}
}

func TestASourceThatCannotBeFetched(t *testing.T) {
	var (
		get     = "GET https://charts.example/v2/ratelimit/manifests/9: "
		index   = "failed to fetch Helm repository index: failed to cache index to temporary file: failed to fetch https://charts.example/ratelimit/index.yaml : "
		clone   = "failed to checkout and determine revision: unable to clone 'https://charts.example/ratelimit': "
		missing = repo.ChartNotFound + "!"
		excused = repo.SourceFailed + "?"
	)
	for _, c := range []struct{ message, want, fix string }{
		{"failed to determine artifact digest: " + get + "MANIFEST_UNKNOWN: manifest unknown", missing, "version"},
		{"invalid chart reference: failed to get chart version for remote reference: no 'ratelimit' chart with version matching '9' found", missing, "version"},
		{"failed to determine artifact digest: " + get + "TOOMANYREQUESTS: You have reached your pull rate limit", excused, "later"},
		{"failed to determine artifact digest: " + get + "unexpected status code 520 : <html>not found</html>", excused, "later"},
		{"failed to determine artifact digest: " + get + "DENIED: requested access to the resource is denied", excused, "charts.example wants a login"},
		{`could not get tags for "ratelimit": GET "https://charts.example/v2/ratelimit/tags/list": response status code 401: unauthorized`, excused, "login"},
		{index + "404 Not Found", missing, "version"},
		{index + "429 Too Many Requests", excused, "later"},
		{index + "522", excused, "later"},
		{index + "403 Forbidden", excused, "login"},
		{`Get "https://charts.example/index.yaml": tls: failed to verify certificate: x509: certificate has expired or is not yet valid`, excused, "signs for charts.example"},
		{clone + `unexpected client error: unexpected requesting "https://charts.example/ratelimit/info/refs" status code: 502`, excused, "later"},
		{clone + "authentication required", excused, "login"},
		{clone + `couldn't find remote ref "refs/heads/rate-limit"`, repo.SourceFailed, "spec.ref"},
		{`secrets "unauthorized" not found`, repo.SourceFailed, "Create the Secret"},
		{"bringup cannot fetch from charts.example: something new", excused, "later"},
	} {
		a := Assess(view(
			fluxObject(t, object.SourceGroup, "OCIRepository", "app", "url: oci://charts.example/ratelimit", fmt.Sprintf(`status: "False", message: %q`, c.message), ""),
			fluxObject(t, object.HelmGroup, "HelmRelease", "app", "chartRef: {kind: OCIRepository, name: app}", `status: "False", reason: SourceNotReady`, ""),
		))
		wantCause(t, c.message, a, c.want, c.fix)
	}
}

func TestARemoteBaseThatCannotBeFetched(t *testing.T) {
	var (
		file = "kustomize build failed: accumulating resources: accumulating resources from 'https://bases.example/a.yaml': "
		git  = "kustomize build failed: accumulating resources: accumulation err='accumulating resources from 'https://bases.example/team/base': URL is a git repository': "
		run  = git + "failed to run '/usr/bin/git fetch --depth=1 https://bases.example/team/base HEAD': fatal: "
		http = run + "unable to access 'https://bases.example/team/base/': "

		wrong, excused = repo.BuildError + "!", repo.BuildError + "?"
	)
	for _, c := range []struct{ message, want, fix string }{
		{file + "HTTP Error: status code 404 (Not Found)", wrong, "Correct"},
		{file + "HTTP Error: status code 429 (Too Many Requests)", excused, "later"},
		{file + "HTTP Error: status code 524 ()", excused, "later"},
		{http + "The requested URL returned error: 503\n: exit status 128", excused, "later"},
		{http + "Could not resolve host: bases.example\n: exit status 128", excused, "later"},
		{http + "SSL certificate problem: unable to get local issuer certificate\n: exit status 128", excused, "trust"},
		{git + "hit 27s timeout running '/usr/bin/git fetch --depth=1 https://bases.example/team/base HEAD'", excused, "later"},
		{run + "could not read Username for 'https://bases.example': No such device or address\n: exit status 128", excused, "bases.example wants a login"},
		{run + "couldn't find remote ref v9\n: exit status 128", wrong, "Correct"},
		{"kustomize build failed: yaml: unmarshal errors: cannot unmarshal !!str `connection refused` into int", wrong, "spec.path"},
	} {
		a := Assess(view(kustomization(t, "app", "", fmt.Sprintf(`status: "False", reason: BuildFailed, message: %q`, c.message), "")))
		wantCause(t, c.message, a, c.want, c.fix)
	}
}

func TestAPodThatFitsNoNode(t *testing.T) {
	for message, want := range map[string]string{
		"0/1 nodes are available: 1 Insufficient cpu.":                                  PodCannotStart + "?",
		"0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.": PodCannotStart + "?",
		`0/1 nodes are available: persistentvolumeclaim "data" not found.`:              PodCannotStart,
	} {
		v := withPod(t, fmt.Sprintf(`phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: %q}]`, message))
		wantCause(t, message, Assess(v), want, "")
	}
}

func TestAnImageForAnotherProcessorIsToldFromItsLog(t *testing.T) {
	for log, want := range map[string]bool{"exec /app: exec format error": true, "the format has an error": false} {
		var cause Cause
		if QuoteLog(&cause, log, nil); cause.Outside != want {
			t.Errorf("%s: outside is %t", log, cause.Outside)
		}
	}
}

func TestATimeoutWhileAChartIsFetchedGivesNoVerdict(t *testing.T) {
	v := view(
		fluxObject(t, object.SourceGroup, "OCIRepository", "app", "", `status: "Unknown", message: building artifact`, ""),
		fluxObject(t, object.HelmGroup, "HelmRelease", "app", "chartRef: {kind: OCIRepository, name: app}", `status: "False", reason: SourceNotReady`, ""),
	)
	release := v.Sorted()[0].ID
	if overdue := v.Overdue(release, Assess(v).Working[release]); !overdue.Outside {
		t.Errorf("%+v", overdue)
	}
}
