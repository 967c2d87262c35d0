package embedded

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

const adminGroup = "system:masters"

// Whatever the API server would send to a Pod, Service or node goes to a socket that does not exist.
const egressToNowhere = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection:
      proxyProtocol: HTTPConnect
      transport:
        uds:
          udsName: /dev/null/simulated-node
`

// The controllers that need no kubelet, scheduler or cloud.
var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob", "ttl-after-finished", "disruption",
	"namespace", "serviceaccount", "serviceaccount-token", "root-ca-cert-publisher", "clusterrole-aggregation",
	"garbagecollector", "resourcequota", "pvc-protection", "pv-protection",
}

// controlPlane is etcd, the API server and the controller manager.
type controlPlane struct {
	*host
	authority *keyPair
	address   string
	admin     *rest.Config
}

func startControlPlane(ctx context.Context, h *host) (*controlPlane, error) {
	plane := &controlPlane{host: h}
	etcd, etcdErr := h.freeAddress()
	peer, peerErr := h.freeAddress()
	web, webErr := h.freeAddress()
	var err error
	plane.address, err = h.freeAddress()
	if err := errors.Join(err, etcdErr, peerErr, webErr, plane.writeCredentials()); err != nil {
		return nil, err
	}
	if err := plane.startPart(plane.etcdArgs(etcd, peer, web)); err != nil {
		return nil, err
	}
	// An API server that finds no etcd backs off for a second.
	if err := plane.await(ctx, "etcd", func(context.Context) error { return accepts(etcd) }); err != nil {
		return nil, err
	}
	client, err := kube.New(plane.admin)
	if err != nil {
		return nil, err
	}
	authorization := "--authorization-mode=RBAC"
	if h.tuned.Has(tuning.HeldReads) {
		authorization = "--authorization-config=" + plane.file("authorizers.yaml")
		if err := plane.startHolder(client); err != nil {
			return nil, err
		}
	}
	if err := plane.startPart(append(plane.apiServerArgs(etcd), authorization)); err != nil {
		return nil, err
	}
	err = plane.await(ctx, "the API server", func(ctx context.Context) error {
		// bringup needs neither of these, and no pod is made before they are there.
		return client.Discovery().RESTClient().Get().AbsPath("/readyz").
			Param("exclude", "poststarthook/rbac/bootstrap-roles").Param("exclude", "poststarthook/scheduling/bootstrap-system-priority-classes").
			MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		return nil, err
	}
	go func() {
		if err := plane.startControllerManager(client); err != nil {
			h.fail(err)
		}
	}()
	return plane, nil
}

// startPart runs the program that the first argument names.
func (c *controlPlane) startPart(args []string) error {
	name := args[0]
	_, err := c.start(name, name, "v"+c.programs.kubernetes, append(args[1:], c.tuned.Flags(name)...), c.tuned.Env(name))
	return err
}

// startControllerManager waits for all of the API server, since that program gives up on it after ten seconds.
func (c *controlPlane) startControllerManager(client *kube.Client) error {
	err := kube.Eventually(c.lifetime, 2*time.Minute, "starting the API server", func(ctx context.Context) error {
		return client.Discovery().RESTClient().Get().AbsPath("/healthz").MaxRetries(0).Do(ctx).Error()
	})
	if err == nil {
		err = c.startPart(c.controllerManagerArgs())
	}
	return err
}

func accepts(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// await ends early when a process dies.
func (c *controlPlane) await(ctx context.Context, what string, up func(context.Context) error) error {
	var died error
	err := kube.Eventually(ctx, 2*time.Minute, "starting "+what, func(ctx context.Context) error {
		select {
		case died = <-c.broken:
			return nil
		default:
			return up(ctx)
		}
	})
	return errors.Join(died, err)
}

func (c *controlPlane) file(name string) string { return filepath.Join(c.dir, name) }

// etcd has its own authority, so that a certificate for the API does not open the store.
func (c *controlPlane) writeCredentials() error {
	files := map[string][]byte{"egress.yaml": []byte(egressToNowhere)}
	for _, name := range []string{"etcd", "api"} {
		authority, err := newAuthority("bringup " + name)
		if err != nil {
			return err
		}
		server, err := authority.issue(name)
		if err != nil {
			return err
		}
		files[name+"-ca.crt"], files[name+".crt"], files[name+".key"] = authority.certPEM, server.certPEM, server.keyPEM
		c.authority = authority
	}
	tokens, err := newAuthority("bringup service accounts")
	if err != nil {
		return err
	}
	files["tokens.key"] = tokens.keyPEM
	for name, data := range files {
		if err := os.WriteFile(c.file(name), data, 0o600); err != nil {
			return err
		}
	}
	if err := c.writeKubeconfig(c.file("admin.kubeconfig"), "embedded", "bringup", adminGroup); err != nil {
		return err
	}
	c.admin, err = clientcmd.BuildConfigFromFlags("", c.file("admin.kubeconfig"))
	return err
}

func (c *controlPlane) writeKubeconfig(path, name, user string, groups ...string) error {
	pair, err := c.authority.issue(user, groups...)
	if err != nil {
		return err
	}
	return kube.WriteKubeconfig(path, name, &rest.Config{
		Host:            "https://" + c.address,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.authority.certPEM, CertData: pair.certPEM, KeyData: pair.keyPEM},
	})
}

func (c *controlPlane) etcdArgs(client, peer, web string) []string {
	args := []string{
		"etcd", "--data-dir=data", "--log-level=warn", "--enable-grpc-gateway=false",
		"--listen-client-urls=https://" + client, "--advertise-client-urls=https://" + client,
		// On a port that it shares with HTTP, gRPC takes a much slower path.
		"--listen-client-http-urls=https://" + web,
		"--listen-peer-urls=https://" + peer, "--initial-advertise-peer-urls=https://" + peer,
		"--initial-cluster=default=https://" + peer,
	}
	for _, side := range []string{"--", "--peer-"} {
		args = append(args, side+"client-cert-auth", side+"trusted-ca-file="+c.file("etcd-ca.crt"),
			side+"cert-file="+c.file("etcd.crt"), side+"key-file="+c.file("etcd.key"))
	}
	return args
}

func (c *controlPlane) apiServerArgs(etcd string) []string {
	ip, port, _ := strings.Cut(c.address, ":")
	disabled := "ValidatingAdmissionWebhook,TaintNodesByCondition"
	if !c.callWebhooks {
		disabled += ",MutatingAdmissionWebhook"
	}
	args := []string{
		"kube-apiserver", "--bind-address=" + ip, "--advertise-address=" + ip, "--secure-port=" + port,
		"--tls-cert-file=" + c.file("api.crt"), "--tls-private-key-file=" + c.file("api.key"),
		"--client-ca-file=" + c.file("api-ca.crt"), "--anonymous-auth=false",
		"--etcd-servers=https://" + etcd, "--etcd-cafile=" + c.file("etcd-ca.crt"),
		"--etcd-certfile=" + c.file("etcd.crt"), "--etcd-keyfile=" + c.file("etcd.key"),
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + c.file("tokens.key"), "--service-account-signing-key-file=" + c.file("tokens.key"),
		"--service-cluster-ip-range=" + c.services.String(), "--endpoint-reconciler-type=none", "--allow-privileged",
		"--disable-admission-plugins=" + disabled,
		"--egress-selector-config-file=" + c.file("egress.yaml"),
		"--profiling=false",
	}
	if c.programs.minor < cluster.StablePolicyMinor {
		args = append(args, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	}
	return args
}

func (c *controlPlane) controllerManagerArgs() []string {
	return []string{
		"kube-controller-manager", "--kubeconfig=" + c.file("admin.kubeconfig"), "--secure-port=0",
		"--controllers=" + strings.Join(controllers, ","),
		"--service-account-private-key-file=" + c.file("tokens.key"), "--root-ca-file=" + c.file("api-ca.crt"),
	}
}
