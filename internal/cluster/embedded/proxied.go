package embedded

import (
	"errors"
	"os"
	"runtime"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/testenv/proxy"
)

// proxyEnvironment has one of Flux's programs fetch through the proxy.
func (f *fluxRunner) proxyEnvironment() ([]string, error) {
	authority := f.file("proxy-ca.crt")
	env := []string{
		"HTTP_PROXY=" + f.proxy.URL(), "http_proxy=" + f.proxy.URL(),
		// These clouds' clients would ask for this machine's identity past any proxy.
		"GCE_METADATA_HOST=metadata.invalid", "AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
	}
	for name, value := range proxy.GitEnvironment() {
		env = append(env, name+"="+value)
	}
	// On macOS, Go trusts only the keychain. Sources, artifacts and Git need no HTTPS to the proxy; the rest goes its usual way.
	if runtime.GOOS == "darwin" {
		for _, name := range []string{"HTTPS_PROXY", "NO_PROXY", "https_proxy", "no_proxy"} {
			env = append(env, name+"="+os.Getenv(name))
		}
		return env, nil
	}
	if _, err := os.Stat(authority); err != nil {
		if err := os.WriteFile(authority, f.proxy.CA(), 0o600); err != nil {
			return nil, err
		}
	}
	return append(env, "HTTPS_PROXY="+f.proxy.URL(), "SSL_CERT_FILE="+authority), nil
}

// writeProxiedKubeconfig has source-controller read the API through the proxy, as its pod's service account.
func (f *fluxRunner) writeProxiedKubeconfig(path string, pod *corev1.Pod) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(certificateLife.Seconds()))}}
	granted, err := f.client.CoreV1().ServiceAccounts(pod.Namespace).CreateToken(f.lifetime, pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	kubeconfig, err := f.proxy.Kubeconfig(path + ".token")
	return errors.Join(err, os.WriteFile(path+".token", []byte(granted.Status.Token), 0o600), os.WriteFile(path, kubeconfig, 0o600))
}
