package fetch

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
)

func TestMirrorsReplaceTheMostSpecificStart(t *testing.T) {
	f := &Fetcher{mirrors: config.Mirrors{
		Registries: map[string]string{"*": "http://any.test", "docker.io": "https://hub.test/cache/"},
		Charts:     map[string]string{"*": "https://charts.test/", "https://a.test/": "https://b.test/", "https://a.test/deep/": "https://c.test/"},
	}}
	for _, c := range []struct {
		kind           Kind
		declared, want string
	}{
		{Helm, "oci://registry.test/org/app", "http://any.test/org/app"},
		{Helm, "oci://registry.test", "http://any.test"},
		{Helm, "oci://index.docker.io/org/app", "https://hub.test/cache/org/app"},
		{Helm, "oci://any.test/org/app", "oci://any.test/org/app"},
		{Helm, "https://other.test/stable/", "https://charts.test/other.test/stable"},
		{Helm, "https://charts.test/other.test", "https://charts.test/other.test"},
		{Helm, "https://a.test", "https://b.test"},
		{Git, "https://a.test/deep/app", "https://c.test/app"},
		{Git, "https://other.test/app", "https://other.test/app"},
	} {
		if got := f.Mirrored(c.kind, c.declared); got != c.want {
			t.Errorf("%s becomes %s, want %s", c.declared, got, c.want)
		}
	}
}

// These addresses are only judged, and never dialled.
func TestMetadataAddressesAreRefused(t *testing.T) {
	for host, refused := range map[string]bool{
		"169.254.169.254": true, "::ffff:169.254.170.2": true, "fe80::1%eth0": true, "fd00:ec2::254": true,
		"10.0.0.1": false, "fd00::1": false, "registry.test": false,
	} {
		if err := refuseMetadata(host); (err != nil) != refused {
			t.Errorf("%s: %v", host, err)
		}
	}
}

// These too.
func TestALoginStaysOffPlainHTTPOutsideThePrivateNetwork(t *testing.T) {
	for address, withheld := range map[string]bool{"http://192.0.2.1": true, "https://192.0.2.1": false, "http://10.0.0.1:5000": false} {
		parsed, _ := url.Parse(address)
		if logins := withheldInTheClear(t.Context(), parsed, []credential{{from: "Docker's"}}); (logins[0].unusable != "") != withheld {
			t.Errorf("%s: %+v", address, logins[0])
		}
	}
}

func TestTheNextPageOfTagsKeepsTheNameThatWasAskedFor(t *testing.T) {
	header := http.Header{"Link": {`<https://mirror.test/v2/cache/app/tags/list?last=b&n=2>; rel="next"`}}
	relinkNextPage(header, "/v2/app/tags/list")
	if got := header.Get("Link"); got != `</v2/app/tags/list?last=b&n=2>; rel="next"` {
		t.Error(got)
	}
}
