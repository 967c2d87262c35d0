package diagnose

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
)

const outagePatience = 8 * time.Second

const (
	outageFix   = "Run again later, or use --mirror and --chart-mirror."
	trustFix    = "If a proxy or a private CA signs for %s, have this machine trust that CA. Otherwise run again later."
	loginFix    = "%s wants a login, or refused the one that it got: log in to it on this machine, with docker login, helm registry login or Git. Many hosts give the same answer for a misspelt name."
	platformFix = "The image has no build for this machine's processor. Run on one that is like production's, or name another image with a patch under standIns in bringup.yaml."
	machineFix  = "The test cluster is at fault: check the machine's disk and memory, and run again."
)

// httpStatus matches where Go's, Git's and containerd's clients put an HTTP status.
func httpStatus(codes string) string {
	return `(?:: |status(?: code)? |HTTP )(?:` + codes + `)(?:[\s:,)']|$)`
}

// troubles are the ways in which a fetch fails through no fault of the repository. The first that matches counts.
var troubles = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`(?i)no match for platform|no matching manifest for|no image found in (?:manifest list|image index) for`), platformFix},
	{regexp.MustCompile(`no space left on device|too many open files|no .* program on path`), machineFix},
	{regexp.MustCompile(`(?i)x509: |tls: |SSL certificate|certificate verif|gnutls_handshake|SSL_connect|server gave HTTP response`), trustFix},
	{regexp.MustCompile(`(?i)toomanyrequests|too many requests|rate limit|quota exceeded|` + httpStatus(`408|429|5\d\d`) + `|\bUNAVAILABLE: |` +
		`service unavailable|bad gateway|gateway time-?out|internal server error|proxyconnect|CONNECT tunnel failed|` +
		`dial tcp|no such host|could not resolve (?:host|proxy)|server misbehaving|network is unreachable|no route to host|failed to connect to|` +
		`connection (?:refused|reset|timed out)|i/o timeout|handshake timeout|timeout awaiting|Client\.Timeout|deadline exceeded|context canceled|timeout running|` +
		`(?:unexpected|early|:) EOF|broken pipe|stream error|GOAWAY|empty reply from server|hung up unexpectedly`), outageFix},
	{regexp.MustCompile(`(?i)` + httpStatus(`401|403|407`) + `|\bunauthorized\b|\bDENIED: |access denied|refused the login|authentication (?:required|failed)|authorization failed|` +
		`no basic auth credentials|basic credential not found|could not read Username|unable to authenticate|permission denied \(publickey|host key verification failed`), loginFix},
	// bringup says so itself of any other fetch that it could not make.
	{regexp.MustCompile(`bringup cannot fetch from `), outageFix},
}

// namesInMessage matches URLs, paths, image names and single words in quotes, which may spell anything.
var namesInMessage = regexp.MustCompile(`[^\s'"]{2,}/[^\s'"]*[^\s'":]|"[\w.:@-]+"|'[\w.:@-]+'`)

// outside says what to do if a failed fetch from a host is not the repository's fault.
func outside(message, host string) (fix string, is bool) {
	words := namesInMessage.ReplaceAllString(message, "NAME")
	for _, trouble := range troubles {
		if trouble.pattern.MatchString(words) {
			return strings.ReplaceAll(trouble.fix, "%s", cmp.Or(host, "The server")), true
		}
	}
	return "", false
}

// explainFetch adds what a client has left out of its error.
func (v *View) explainFetch(message string) string {
	if v.ExplainFetch == nil {
		return message
	}
	return v.ExplainFetch(message)
}

var (
	// unitFetch matches the errors of a unit that fetches for itself: a remote base, a chart's remote schema, or the operator's manifests.
	unitFetch = regexp.MustCompile(`(?s)accumulating (?:resources|components).*(?:from '(?:git::)?\w+://|failed to run '|timeout running '|program on path)|` +
		`build failed.*(?:HTTP Error|Get "http)|failing loading "http|^fetch failed: `)
	firstURL = regexp.MustCompile(`\w+://[^\s'"]+`)
)

// failedFetch excuses a unit whose own fetch has failed. Any such fetch is tried again before it counts.
func failedFetch(cause *Cause) {
	if fix, is := outside(cause.Message, urlHost(firstURL.FindString(cause.Message))); is {
		cause.excuse(fix)
	}
	cause.Patience = outagePatience
}

// excuse makes a cause one that is not the repository's fault.
func (c *Cause) excuse(fix string) { c.Outside, c.Final, c.Fix = true, false, fix }

func urlHost(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}

func imageHost(image string) string {
	reference, err := name.ParseReference(image)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(reference.Context().RegistryStr(), "index.")
}
