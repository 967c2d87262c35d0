package seal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/pins"
)

const (
	// Namespace holds the guards: on each node of a cloud's cluster, a pod in which bringup runs nft.
	Namespace = "bringup-seal"
	guardName = "guard"
	// Of its programs, the guards use nft, sh, cat and sleep.
	guardImage = "registry.k8s.io/kube-proxy:v" + pins.EmbeddedKubernetes
	cgroupRoot = "/sys/fs/cgroup"
)

func startGuards(ctx context.Context, client *kube.Client) error {
	labels, create := map[string]string{"app.kubernetes.io/name": guardName}, metav1.CreateOptions{}
	_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
	}}, create)
	if err != nil {
		return err
	}
	pod := corev1.PodSpec{
		HostNetwork: true, DNSPolicy: corev1.DNSDefault, AutomountServiceAccountToken: new(false),
		NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		// sleep ignores SIGTERM as a container's first process.
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{
			Name: guardName, Image: guardImage, Command: []string{"sleep", "2147483647"},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
			VolumeMounts:    []corev1.VolumeMount{{Name: "cgroups", MountPath: cgroupRoot, ReadOnly: true}},
		}},
		Volumes: []corev1.Volume{{Name: "cgroups", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: cgroupRoot}}}},
	}
	_, err = client.AppsV1().DaemonSets(Namespace).Create(ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: guardName},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		},
	}, create)
	return err
}

// inGuard runs a command in a guard's pod.
func inGuard(ctx context.Context, client *kube.Client, pod, stdin string, command ...string) (string, error) {
	options := &corev1.PodExecOptions{Container: guardName, Command: command, Stdin: stdin != "", Stdout: true, Stderr: true}
	target := client.CoreV1().RESTClient().Post().Namespace(Namespace).Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(client.Config, http.MethodPost, target)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	streams := remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}
	if options.Stdin {
		streams.Stdin = strings.NewReader(stdin)
	}
	err = executor.StreamWithContext(ctx, streams)
	if ctx.Err() != nil {
		return "", context.Cause(ctx) // The streams may still be written to.
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command[0], err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// surveyScript prints a node's resolv.conf, the interfaces that lead out of it, and its cgroups down to those of pods.
const surveyScript = `cat /etc/resolv.conf
echo
for device in /sys/class/net/*/device; do
	[ -e "$device" ] && echo "uplink ${device%/device}"
done
while read -r name destination _ _ _ _ _ mask _; do
	[ "$destination$mask" = 0000000000000000 ] && echo "uplink $name"
done </proc/net/route
[ -e /sys/class/net/` + calicoDevice + ` ] && echo calico-ebpf
cd ` + cgroupRoot + ` && [ -e cgroup.controllers ] || exit 0
for group in */ */*pod*/ */*/*pod*/ */*/*/*pod*/; do
	[ -d "$group" ] && echo "cgroup ${group%/}"
done
exit 0`

// surveyed gives the rules that follow from a survey. The UIDs are those of the cluster's own pods on the host network.
func surveyed(survey string, ownUIDs []string) (Rules, error) {
	rules := Rules{DHCP: true}
	for line := range strings.Lines(survey) {
		switch kind, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case kind == "calico-ebpf":
			return rules, fmt.Errorf("%w: switch Calico's eBPF mode off for this cluster, or test on kind", ErrBypassed)
		case kind == "uplink" && value != "*" && !slices.Contains(rules.Devices, path.Base(value)):
			rules.Devices = append(rules.Devices, path.Base(value))
		case kind == "cgroup" && ownCgroup(value, ownUIDs):
			rules.OwnCgroups = append(rules.OwnCgroups, value)
		}
	}
	if len(rules.Devices) == 0 {
		return rules, errors.New("no interface leads out of it")
	}
	// A CNI may attach further interfaces, which are sealed by their names before the next survey.
	rules.Uplinks = slices.Concat(rules.Devices, []string{"eth*", "ens*", "enp*", "enX*"})
	// The cluster's own pods need the resolver, through the cluster's DNS, so it stays open.
	servers, search := ReadResolvConf(survey)
	for _, server := range servers {
		rules.Open = append(rules.Open, Destination{Network: single(server), Port: dnsPort})
	}
	rules.Search = search
	return rules, nil
}

// ownCgroup reports whether a cgroup holds the node's services or one of the given pods. The kubelet keeps all pods
// below a cgroup whose name begins with "kube".
func ownCgroup(name string, uids []string) bool {
	if !strings.Contains(name, "/") {
		return !strings.HasPrefix(name, "kube")
	}
	base := strings.ReplaceAll(path.Base(name), "_", "-")
	return slices.ContainsFunc(uids, func(uid string) bool { return strings.Contains(base, "pod"+uid) })
}
