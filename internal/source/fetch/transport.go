package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	dockerconfig "github.com/docker/cli/cli/config"
)

// route is what a connection needs beyond the machine's own settings. The certificates are PEM.
type route struct {
	host, proxy          string
	ca, certificate, key string
	insecure             bool
}

// over sends single requests by a route, with the certificates of each request's host.
type over struct {
	*Fetcher
	route route
}

func (o over) RoundTrip(request *http.Request) (*http.Response, error) {
	// The dialer checks what a name resolves to, but sees only the proxy if there is one.
	if err := refuseMetadata(request.URL.Hostname()); err != nil {
		return nil, err
	}
	o.route.host = request.URL.Host
	transport, err := o.transports.get(o.route, o.newTransport)
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		_ = response.Body.Close()
		return nil, errors.New("the proxy refused its login: put the right one in HTTP_PROXY")
	}
	return response, err
}

func (o over) newTransport() (*http.Transport, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12, InsecureSkipVerify: o.route.insecure}
	roots.AppendCertsFromPEM([]byte(o.route.ca))
	// Go reads the first of these itself, except on macOS.
	for _, variable := range []string{"SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"} {
		roots.AppendCertsFromPEM([]byte(readText(os.Getenv(variable))))
	}
	pairs := [][2]string{{o.route.certificate, o.route.key}}
	for _, file := range dockerCertificates(o.route.host) {
		if filepath.Ext(file) == ".crt" {
			roots.AppendCertsFromPEM([]byte(readText(file)))
		} else if name, isClient := strings.CutSuffix(file, ".cert"); isClient && o.route.ca == "" && !o.route.insecure {
			pairs = append(pairs, [2]string{readText(file), readText(name + ".key")})
		}
	}
	for _, pair := range pairs {
		// One that does not parse is a placeholder.
		if certificate, err := tls.X509KeyPair([]byte(pair[0]), []byte(pair[1])); err == nil {
			secure.Certificates = append(secure.Certificates, certificate)
		}
	}
	dialer := &net.Dialer{Timeout: 20 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(address)
		return refuseMetadata(host)
	}}
	return &http.Transport{
		Proxy: o.proxyFor, DialContext: dialer.DialContext, TLSClientConfig: secure, TLSHandshakeTimeout: 20 * time.Second,
		ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: memoLife,
		// Some servers label a .tgz as compressed in transit, and it would arrive unpacked.
		DisableCompression: true,
		OnProxyConnectResponse: func(_ context.Context, proxy *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("the proxy %s answered %s", proxy.Host, response.Status)
			}
			return nil
		},
	}, nil
}

func (o over) proxyFor(request *http.Request) (*url.URL, error) {
	if o.route.proxy == "" {
		return o.proxy(request.URL)
	}
	if !strings.Contains(o.route.proxy, "://") {
		return url.Parse("http://" + o.route.proxy)
	}
	return url.Parse(o.route.proxy)
}

// dockerCertificates lists the files that Docker keeps for one host.
func dockerCertificates(host string) []string {
	var files []string
	for _, dir := range []string{"/etc/docker", dockerconfig.Dir()} {
		dir = filepath.Join(dir, "certs.d", host)
		entries, _ := os.ReadDir(dir) // Most hosts have none.
		for _, entry := range entries {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// readText returns nothing for a file that is not there. The request then fails, and says what it lacks.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// The metadata services that are not on a link-local address: AWS's and Google's for IPv6, and Alibaba's.
var metadataAddresses = []string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200"}

// refuseMetadata keeps a source from naming the service that hands out this machine's cloud credentials.
func refuseMetadata(host string) error {
	address, err := netip.ParseAddr(host)
	if address = address.Unmap().WithZone(""); err == nil && (address.IsLinkLocalUnicast() || slices.Contains(metadataAddresses, address.String())) {
		return fmt.Errorf("%s is a link-local or metadata address", host)
	}
	return nil
}

// inTheClear reports whether a login for this address would cross the internet unencrypted.
func inTheClear(ctx context.Context, address *url.URL) bool {
	if address.Scheme != "http" {
		return false
	}
	// A name that only the proxy can resolve is taken to be outside.
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Hostname())
	return err != nil || slices.ContainsFunc(found, func(ip netip.Addr) bool { return !ip.IsPrivate() && !ip.IsLoopback() })
}
