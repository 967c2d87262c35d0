package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
)

// refusedPod advises on what keeps a pod from being created, or a container of it.
func refusedPod(container, text string) advice {
	key := flux.MissingKey.Find(text)
	reference := flux.MissingReference.Find(text)
	level := flux.BreaksPodSecurity.Part(text)
	switch {
	case key != nil:
		return advice{mention(key[1]), fmt.Sprintf("Add the key %s to the %s %s, or name one that it has.", key[1], key[2], key[3])}
	case reference != nil:
		return advice{referenceTo(reference[2]), createFix(reference[1], reference[2])}
	case flux.RunsAsRoot.In(text):
		return advice{inContainer(container, "securityContext"), "Set securityContext.runAsUser of container " + container + " to a number other than 0."}
	case level != "":
		return advice{firstOf("spec.template.spec", "spec.values"),
			"Change the pod's securityContext to meet the level " + level + ", or the label pod-security.kubernetes.io/enforce of its Namespace."}
	case container != "":
		return advice{inContainer(container), "Check the env, envFrom and volumeMounts of container " + container + "."}
	}
	return advice{firstOf("spec.template.spec", "spec.values"), "Change spec.template so that the quotas, limits and policies of its namespace admit the pod."}
}

// referenceTo points at where a pod names an object. A label, a container or a volume may have the same name.
func referenceTo(name string) locator {
	return func(o *repo.Object) (string, int) {
		for path, text := range object.Leaves(o.Object) {
			if end := strings.Join(path[max(0, len(path)-2):], "."); text == name && referringField.MatchString(end) {
				return o.Place(path...)
			}
		}
		return mention(name)(o)
	}
}

var referringField = regexp.MustCompile(`(Ref|configMap|secret)\.name$|Name$`)

// atImage points at a container's image, or at the value of a release that has its tag.
func atImage(container, image string) locator {
	return func(o *repo.Object) (string, int) {
		tag := image[strings.LastIndexAny(image, ":/")+1:]
		if path := object.PathTo(object.At(o.Object, "spec", "values"), tag); path != nil {
			return atValue(path)(o)
		}
		return inContainer(container, "image")(o)
	}
}

// crashed advises on a container that has ended in failure.
func crashed(container string, ended *corev1.ContainerStateTerminated) advice {
	switch {
	case ended != nil && ended.Reason == "OOMKilled":
		return advice{inContainer(container, "resources.limits.memory"), "Raise resources.limits.memory of container " + container + "."}
	// A shell ends with 126 or 127 when it cannot run a program.
	case ended != nil && (ended.Reason == "StartError" || ended.ExitCode == 126 || ended.ExitCode == 127):
		return advice{inContainer(container, "command", "args"), "Make the command of container " + container + " name a program that its image has."}
	}
	return advice{inContainer(container, "args", "command", "env"),
		"The program in container " + container + " ends by itself. Check its args, its env and the files that it mounts against its log."}
}

// failedProbe takes the kind of probe as the kubelet writes it.
func failedProbe(container, kind string) advice {
	name := strings.ToLower(kind) + "Probe"
	return advice{inContainer(container, name), "Make the " + name + " of container " + container + " ask for a port and a path that it serves, or give it more time."}
}

// failingProbe advises on a pod that runs and is not Ready.
func (v *View) failingProbe(pod *corev1.Pod) (given advice, fails bool) {
	kind := flux.FailedProbe.Part(v.Warnings[podID(pod)]["Unhealthy"].Message)
	i := slices.IndexFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return !status.Ready })
	if kind == "" || i < 0 {
		return advice{}, false
	}
	return failedProbe(pod.Status.ContainerStatuses[i].Name, kind), true
}
