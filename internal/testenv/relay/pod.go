package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/pins"
)

// Namespace holds what bringup itself runs in a cluster.
const Namespace = "bringup-system"

const podName = "relay"

// InPod starts a relay in a cluster of which bringup has only the API, and returns its address.
func InPod(ctx, lifetime context.Context, client *kube.Client, accept func(net.Conn)) (address string, err error) {
	var node, ip string
	err = kube.Eventually(ctx, 15*time.Minute, "waiting for a node", func(ctx context.Context) (err error) {
		node, ip, err = pickNode(ctx, client)
		return err
	})
	if err != nil {
		return "", err
	}
	core, create := client.CoreV1(), metav1.CreateOptions{}
	named := metav1.ObjectMeta{Name: podName}
	_, namespaceErr := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
	}}, create)
	_, accountErr := core.ServiceAccounts(Namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: named}, create)
	_, podErr := core.Pods(Namespace).Create(ctx, &corev1.Pod{ObjectMeta: named, Spec: podSpec(node)}, create)
	if err := errors.Join(namespaceErr, accountErr, podErr); err != nil {
		return "", err
	}
	// Both of BusyBox's nc programs understand -ll.
	relay := Relay{Exec: pod{client}.exec, Listener: []string{"nc", "-ll", "-p", Port, "-e"}}
	var stuck error
	// A new node's kubelet may not yet have the certificate that exec needs.
	err = kube.Eventually(ctx, 5*time.Minute, "reaching pod "+Namespace+"/"+podName, func(ctx context.Context) error {
		var running bool
		if running, stuck = (pod{client}).running(ctx); stuck != nil {
			return nil //nolint:nilerr // This ends the attempts.
		} else if !running {
			return errors.New("it has not started")
		}
		return relay.Start(ctx, lifetime, accept)
	})
	return net.JoinHostPort(ip, Port), errors.Join(stuck, err)
}

// pickNode prefers a control-plane node, which no drill stops.
func pickNode(ctx context.Context, client *kube.Client) (name, ip string, err error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", "", err
	}
	for _, node := range nodes.Items {
		_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP && (name == "" || controlPlane && name != node.Name) {
				name, ip = node.Name, address.Address
			}
		}
	}
	if name == "" {
		return "", "", errors.New("no node has an address")
	}
	return name, ip, nil
}

func podSpec(node string) corev1.PodSpec {
	const nobody = int64(65534)
	return corev1.PodSpec{
		NodeName: node, HostNetwork: true, DNSPolicy: corev1.DNSDefault,
		ServiceAccountName: podName, AutomountServiceAccountToken: new(false), TerminationGracePeriodSeconds: new(int64),
		Tolerations:     []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(nobody), RunAsGroup: new(nobody)},
		Containers:      []corev1.Container{{Name: podName, Image: pins.RelayImage, Command: []string{"sleep", "2147483647"}}},
	}
}

type pod struct{ client *kube.Client }

// running fails only if the pod is not going to start.
func (p pod) running(ctx context.Context) (bool, error) {
	found, err := p.client.CoreV1().Pods(Namespace).Get(ctx, podName, metav1.GetOptions{})
	if err != nil || len(found.Status.ContainerStatuses) == 0 {
		return false, nil //nolint:nilerr // The caller asks again.
	}
	state := found.Status.ContainerStatuses[0].State
	if w := state.Waiting; w != nil && (w.Reason == "ImagePullBackOff" || w.Reason == "CrashLoopBackOff") {
		return false, fmt.Errorf("the relay (%s) does not start: %s: %s", pins.RelayImage, w.Reason, w.Message)
	}
	return state.Running != nil, nil
}

func (p pod) exec(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) error {
	request := p.client.CoreV1().RESTClient().Get().Namespace(Namespace).Resource("pods").Name(podName).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: podName, Command: command, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewWebSocketExecutor(p.client.Config, http.MethodGet, request.URL().String())
	if err != nil {
		return err
	}
	said := &lockedBuffer{}
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: said}); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
}

// lockedBuffer may be read while a stream that was given up still writes to it.
type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.TrimSpace(b.text.String())
}
