package proxy

import (
	"net/url"
	"strconv"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

const user = "flux"

// APIService is the name under which source-controller finds the API server.
const APIService = "api"

// URL is the value of HTTPS_PROXY for Flux. It holds the token.
func (p *Proxy) URL() string {
	return (&url.URL{Scheme: "http", Host: p.address, User: url.UserPassword(user, p.token)}).String()
}

// CA is the authority that Flux must trust for what it fetches by HTTPS.
func (p *Proxy) CA() []byte { return p.authority.pem }

// GitEnvironment makes the git that fetches remote bases ask the proxy, which must be in http_proxy.
func GitEnvironment() map[string]string {
	const base = "url.http://" + gitService + Domain
	settings := [][2]string{
		{"http.proxyAuthMethod", "basic"},
		{base + "/https/.insteadOf", "https://"},
		{base + "/ssh/.insteadOf", "ssh://"},
		{base + "/scp/git@.insteadOf", "git@"},
	}
	// Any other form of an SSH address would use the keys of whoever runs Flux.
	environment := map[string]string{"GIT_CONFIG_COUNT": strconv.Itoa(len(settings)), "GIT_SSH_COMMAND": "false"}
	for i, setting := range settings {
		environment["GIT_CONFIG_KEY_"+strconv.Itoa(i)] = setting[0]
		environment["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = setting[1]
	}
	return environment
}

// Kubeconfig leads a service account to APIService. It holds the token.
func (p *Proxy) Kubeconfig(accountTokenFile string) ([]byte, error) {
	const name = "bringup"
	return clientcmd.Write(api.Config{
		CurrentContext: name,
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*api.Cluster{name: {Server: "https://" + APIService + Domain, ProxyURL: p.URL(), CertificateAuthorityData: p.CA()}},
		AuthInfos:      map[string]*api.AuthInfo{name: {TokenFile: accountTokenFile}},
	})
}
