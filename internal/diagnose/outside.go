package diagnose

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/bringup-dev/bringup/internal/flux"
)

const outagePatience = 8 * time.Second

const (
	outageFix   = "Run again later, or use --mirror and --chart-mirror."
	trustFix    = "If a proxy or a private CA signs for %s, have this machine trust that CA. Otherwise run again later."
	loginFix    = "%s wants a login, or refused the one that it got: log in to it on this machine, with docker login, helm registry login or Git. Many hosts give the same answer for a misspelt name."
	platformFix = "The image has no build for this machine's processor. Run on one that is like production's, or name another image with a patch under standIns in bringup.yaml."
	machineFix  = "The test cluster is at fault: check the machine's disk and memory, and run again."
)

// troubles are the ways in which a fetch fails through no fault of the repository. The first that matches counts.
var troubles = []struct {
	message *flux.Message
	fix     string
}{
	{flux.NoBuildForPlatform, platformFix},
	{flux.MachineTrouble, machineFix},
	{flux.Untrusted, trustFix},
	{flux.Outage, outageFix},
	{flux.LoginRefused, loginFix},
	{flux.NotRelayed, outageFix},
}

// outside says what to do if a failed fetch from a host is not the repository's fault.
func outside(message, host string) (fix string, is bool) {
	words := flux.WithoutNames(message)
	for _, trouble := range troubles {
		if trouble.message.In(words) {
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

var firstURL = regexp.MustCompile(`\w+://[^\s'"]+`)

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
