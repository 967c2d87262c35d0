package embedded

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

// fluxPrograms maps the name of an image to the program that stands for it.
var fluxPrograms = map[string]string{
	"flux-operator":        "operator",
	"source-controller":    "source-controller",
	"kustomize-controller": "kustomize-controller",
	"helm-controller":      "helm-controller",
}

// Of a pod's environment, only what changes how Flux reconciles reaches a process on the user's machine.
var podSettings = []string{"DEFAULT_SERVICE_ACCOUNT", "DEFAULT_WORKLOAD_IDENTITY_SERVICE_ACCOUNT", "OVERRIDE_MANAGERS"}

// fluxRunner runs the pods of Flux and its operator as processes, with their own flags and service accounts.
// So a repository's lockdown flags and feature gates hold here too. It is used from one goroutine.
type fluxRunner struct {
	*controlPlane
	client *kube.Client
	proxy  *proxy.Proxy
	// running has one process for each Deployment: its newest pod.
	running map[string]runningPod
	// storage has the flags of each source-controller's storage.
	storage map[string][]string
	// builds is kustomize-controller's folder in memory, if it has one.
	builds string
}

type runningPod struct {
	*process
	uid types.UID
}

func newFluxRunner(plane *controlPlane, client *kube.Client, way *proxy.Proxy, builds string) *fluxRunner {
	return &fluxRunner{controlPlane: plane, client: client, proxy: way, running: map[string]runningPod{}, storage: map[string][]string{}, builds: builds}
}

// fluxContainer finds the container of a Deployment's pod that is one of Flux's programs.
func fluxContainer(pod *corev1.Pod) (deployment, program string, container corev1.Container) {
	deployment, ok := strings.CutSuffix(pod.GenerateName, "-"+pod.Labels["pod-template-hash"]+"-")
	if !ok {
		return "", "", container
	}
	for _, container := range pod.Spec.Containers {
		name, _ := nameAndTag(container.Image)
		if program := fluxPrograms[name]; program != "" {
			return pod.Namespace + "." + deployment, program, container
		}
	}
	return "", "", container
}

func (f *fluxRunner) run(pod *corev1.Pod) error {
	name, program, container := fluxContainer(pod)
	if program == "" || f.running[name].uid == pod.UID {
		return nil
	}
	if old, ok := f.running[name]; ok {
		old.stop()
	}
	kubeconfig := f.file(name + ".kubeconfig")
	var err error
	if program == "source-controller" {
		err = f.writeProxiedKubeconfig(kubeconfig, pod)
	} else {
		err = f.writeKubeconfig(kubeconfig, name, "system:serviceaccount:"+pod.Namespace+":"+pod.Spec.ServiceAccountName,
			"system:serviceaccounts", "system:serviceaccounts:"+pod.Namespace)
	}
	if err != nil {
		return err
	}
	local, err := f.localFlags(name, program)
	if err != nil {
		return err
	}
	env, err := f.proxyEnvironment()
	if err != nil {
		return err
	}
	env = append(env, "KUBECONFIG="+kubeconfig, "RUNTIME_NAMESPACE="+pod.Namespace)
	if program == "operator" {
		env = append(env, "GODEBUG=fips140=on", "NOTIFICATIONS_DISABLED=true")
		env = append(env, f.tuned.Env(tuning.Operator)...)
	}
	env = append(env, f.tuned.Env(program)...)
	if program == "kustomize-controller" && f.builds != "" {
		env = append(env, "TMPDIR="+f.builds)
	}
	for _, variable := range container.Env {
		if slices.Contains(podSettings, variable.Name) {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	_, tag := nameAndTag(container.Image)
	started, err := f.start(name, program, tag, processArgs(container.Args, pod.Namespace, local), env)
	if err == nil {
		f.running[name] = runningPod{started, pod.UID}
	}
	return err
}

func (f *fluxRunner) stop(pod *corev1.Pod) {
	maps.DeleteFunc(f.running, func(_ string, running runningPod) bool {
		if running.uid == pod.UID {
			running.stop()
		}
		return running.uid == pod.UID
	})
}

// processArgs puts the local flags last, where they win.
func processArgs(podArgs []string, namespace string, local []string) []string {
	var args []string
	for _, arg := range podArgs {
		if arg != "--" {
			args = append(args, strings.ReplaceAll(arg, "$(RUNTIME_NAMESPACE)", namespace))
		}
	}
	return append(args, local...)
}

// localFlags keep a program on loopback and inside the run's folder, whatever its pod asks for.
func (f *fluxRunner) localFlags(name, program string) ([]string, error) {
	flags := []string{"--metrics-addr=0", "--health-addr=0", "--enable-leader-election=false"}
	if program == "operator" {
		return append(flags, "--web-server-port=0", "--storage-path="+f.programs.manifests), nil
	}
	flags = append(append(flags, "--events-addr="), f.tuned.Flags(program)...)
	switch program {
	case "source-controller":
		storage, err := f.storageFlags(name)
		return append(flags, storage...), err
	default:
		return append(flags, "--insecure-kubeconfig-exec=false"), nil
	}
}
