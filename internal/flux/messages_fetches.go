package flux

import "regexp"

// httpStatus matches where Go's, Git's and containerd's clients put an HTTP status.
func httpStatus(codes string) string {
	return `(?:: |status(?: code)? |HTTP )(?:` + codes + `)(?:[\s:,)']|$)`
}

var names = regexp.MustCompile(`[^\s'"]{2,}/[^\s'"]*[^\s'":]|"[\w.:@-]+"|'[\w.:@-]+'`)

// WithoutNames takes the URLs, paths, image names and single words in quotes out of a text, since they may spell anything.
func WithoutNames(text string) string { return names.ReplaceAllString(text, "NAME") }

// The ways in which a fetch fails through no fault of the repository. They are for a text WithoutNames.
var (
	NoBuildForPlatform = message(`(?i)no match for platform|no matching manifest for|no image found in (?:manifest list|image index) for`,
		`failed to pull and unpack image "docker.io/library/app:1": no match for platform in manifest: not found`)
	MachineTrouble = message(`no space left on device|too many open files|no .* program on path`,
		`failed to copy: write /var/lib/containerd/ingest/data: no space left on device`)
	Untrusted = message(`(?i)x509: |tls: |SSL certificate|certificate verif|gnutls_handshake|SSL_connect|server gave HTTP response`,
		`tls: failed to verify certificate: x509: certificate signed by unknown authority`,
		`SSL certificate problem: unable to get local issuer certificate`)
	Outage = message(`(?i)toomanyrequests|too many requests|rate limit|quota exceeded|`+httpStatus(`408|429|5\d\d`)+`|\bUNAVAILABLE: |`+
		`service unavailable|bad gateway|gateway time-?out|internal server error|proxyconnect|CONNECT tunnel failed|`+
		`dial tcp|no such host|could not resolve (?:host|proxy)|server misbehaving|network is unreachable|no route to host|failed to connect to|`+
		`connection (?:refused|reset|timed out)|i/o timeout|handshake timeout|timeout awaiting|Client\.Timeout|deadline exceeded|context canceled|timeout running|`+
		`(?:unexpected|early|:) EOF|broken pipe|stream error|GOAWAY|empty reply from server|hung up unexpectedly`,
		`TOOMANYREQUESTS: You have reached your pull rate limit`,
		`The requested URL returned error: 503`,
		`dial tcp: lookup registry-1.docker.io on 172.18.0.1:53: no such host`)
	LoginRefused = message(`(?i)`+httpStatus(`401|403|407`)+`|\bunauthorized\b|\bDENIED: |access denied|refused the login|authentication (?:required|failed)|authorization failed|`+
		`no basic auth credentials|basic credential not found|could not read Username|unable to authenticate|permission denied \(publickey|host key verification failed`,
		`DENIED: requested access to the resource is denied`,
		`could not read Username for 'https://bases.example': No such device or address`)
	// NotRelayed is what bringup says itself of any other fetch that it could not make.
	NotRelayed = message(`bringup cannot fetch from `,
		`bringup cannot fetch from charts.example: malformed HTTP response`)
)

// What a fetch says of a name that is wrong.
var (
	NoSuchImage = message(`(?i)not ?found|manifest.unknown|name.unknown|invalid reference|couldn't parse image`,
		`failed to resolve reference "docker.io/library/busybox:0.0.0": docker.io/library/busybox:0.0.0: not found`,
		`couldn't parse image name "Web:1": invalid reference format`)
	NoSuchChart = message(`(?i)invalid chart reference|no chart (name|version) found|no '.*' chart with version|MANIFEST_UNKNOWN|NAME_UNKNOWN|`+
		`no match found for semver|could not locate a version|unable to locate any tags|not found`,
		`invalid chart reference: failed to get chart version for remote reference: no 'web' chart with version matching '9' found`,
		`failed to determine artifact digest: GET https://charts.example/v2/web/manifests/9: MANIFEST_UNKNOWN: manifest unknown`)
	// NoSuchChartName is the part of NoSuchChart that is not about the version.
	NoSuchChartName = message(`no chart name found|NAME_UNKNOWN|unable to locate any tags|no chart found at path`,
		`invalid chart reference: failed to get chart version for remote reference: no chart name found`)
	NoSuchRef = message(`couldn't find remote ref|unable to resolve (?:commit|tag)|no match found for semver|MANIFEST_UNKNOWN`,
		`failed to checkout and determine revision: unable to clone 'https://git.example/web': couldn't find remote ref "refs/heads/mian"`)
	// MissingSecret gives its name.
	MissingSecret = message(`(?i)secrets? "([^"]+)" not found`,
		`failed to get secret 'flux-system/login': secrets "login" not found`)
)

// UnitFetch is the error of a unit that fetches for itself: a remote base, a chart's remote schema, or the operator's manifests.
var UnitFetch = message(`(?s)accumulating (?:resources|components).*(?:from '(?:git::)?\w+://|failed to run '|timeout running '|program on path)|`+
	`build failed.*(?:HTTP Error|Get "http)|failing loading "http|^fetch failed: `,
	`kustomize build failed: accumulating resources: accumulating resources from 'https://bases.example/a.yaml': HTTP Error: status code 429 (Too Many Requests)`)
