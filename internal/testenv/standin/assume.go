package standin

import (
	"context"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// needsItsWorld matches the charts and images of what only runs on real disks, devices or hosts, or with a cloud's account.
var needsItsWorld = regexp.MustCompile(`(^|/)(` + strings.Join([]string{
	`rook-ceph(-cluster)?`, `rook/ceph`, `ceph-?csi.*`, `longhorn(-manager)?`, `piraeus.*`, `linstor.*`, `democratic-csi`, `csi-driver-(nfs|smb)`, `nfs-subdir-external-provisioner`, `(hcloud|synology|proxmox)-csi.*`,
	`gpu-operator`, `nvidia-.*`, `.*device-plugins?(-.*)?`, `intel-gpu-.*`, `dcgm-exporter`,
	`aws-load-balancer-controller`, `aws-(ebs|efs|fsx)-csi-driver`, `.*cloud-controller-manager`, `karpenter`, `cluster-autoscaler`, `external-dns`, `cloudflared`, `tailscale-operator`,
	`kured`, `system-upgrade-controller`, `spegel`, `multus(-cni)?`,
}, "|") + `)([:@]|$)`)

func (p *Plan) isAssumed(u *repo.Unit) bool {
	for above := u; above != nil; above = above.Parent {
		if slices.ContainsFunc(p.settings.Assume, above.IsNamed) {
			return true
		}
	}
	if p.capabilities.Billed {
		return false
	}
	images, all := 0, true
	for _, o := range u.Objects {
		pod, _ := reference.PodOf(o.Unstructured)
		if containers := object.Maps(pod.Spec, "containers"); len(containers) > 0 {
			images++
			all = all && slices.ContainsFunc(containers, func(c map[string]any) bool { return needsItsWorld.MatchString(object.String(c, "image")) })
		}
	}
	return images > 0 && all || u.Release != nil && needsItsWorld.MatchString(u.Release.Chart)
}

// assume has the objects of some units applied, and none of their pods run.
func (p *Plan) assume() {
	var names, releases []string
	byKind := map[string][]object.ID{}
	for _, u := range p.repository.Units {
		if !p.isAssumed(u) {
			continue
		}
		p.assumed, names = append(p.assumed, u), append(names, u.ID.String())
		if u.ID.Is(object.HelmRelease) {
			releases = append(releases, u.ID.Namespace+"/"+u.ID.Name)
		}
		for _, o := range u.Objects {
			if byKind[o.ID.Kind] = append(byKind[o.ID.Kind], o.ID); o.ID.Is(object.CRD) {
				p.idle = append(p.idle, object.String(o.Object, "spec", "group"))
			}
		}
	}
	if len(names) == 0 {
		return
	}
	label := func(name string) string {
		return `object.metadata.?labels.orValue({})[?"` + object.HelmGroup + "/" + name + `"].orValue("")`
	}
	// The labels find the objects of a chart that was not read, and the hooks of an upgrade.
	ofRelease := label("namespace") + ` + "/" + ` + label("name") + " in " + admission.Literal(releases)
	add := func(group, kind string, mutations ...string) {
		resource := strings.ToLower(kind) + "s"
		p.Policies = append(p.Policies, admission.New("assumed-"+resource, group, resource,
			"has(object.spec) && has(object.metadata.name) && ("+admission.Among(byKind[kind])+" || "+ofRelease+")", mutations...))
	}
	add("apps", "Deployment", admission.Set("/spec/replicas", "0"))
	add("apps", "StatefulSet", admission.Set("/spec/replicas", "0"))
	add("apps", "DaemonSet", admission.Set("/spec/template/spec/nodeSelector", `{"bringup.dev/assumed": "true"}`))
	add("batch", "Job", admission.All(admission.Set("/spec/completions", "0"), admission.Set("/spec/parallelism", "0")))
	add("batch", "CronJob", admission.Set("/spec/suspend", "true"))
	if p.capabilities.Workloads {
		for _, kind := range []string{object.ValidatingWebhooks.Kind, object.MutatingWebhooks.Kind} {
			// No policy may change these, so the runner does.
			p.silenced = append(p.silenced, byKind[kind]...)
		}
		p.tasks = append(p.tasks, (*Runner).silenceWebhooks)
		p.Policies = append(p.Policies, admission.WithoutControllers(p.idle, byKind["APIService"])...)
	}
	p.StandIns = append(p.StandIns, report.StandIn{What: report.Some(names, 3) + " did not run, and is not proved", Caveat: true,
		Why: "the objects of " + report.Some(names, 50) + " are applied and the pods left out: they need what a test cluster lacks, or assume in bringup.yaml names them"})
}

// silenceWebhooks lets requests pass that a webhook of an assumed unit would have to answer.
func (r *Runner) silenceWebhooks(ctx context.Context) {
	for _, name := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"} {
		resource := schema.GroupVersionResource{Group: object.ValidatingWebhooks.Group, Version: "v1", Resource: name}
		r.client.Follow(ctx, kube.Follower{Resource: resource, Reconcile: func(u *unstructured.Unstructured) {
			blocks := func(webhook map[string]any) bool { return webhook["failurePolicy"] != "Ignore" }
			if !slices.Contains(r.Plan.silenced, object.Of(u)) || !slices.ContainsFunc(object.Maps(u.Object, "webhooks"), blocks) {
				return
			}
			u = u.DeepCopy()
			for _, webhook := range object.Maps(u.Object, "webhooks") {
				webhook["failurePolicy"] = "Ignore"
			}
			_, _ = r.client.Dynamic.Resource(resource).Update(ctx, u, metav1.UpdateOptions{})
		}})
	}
}
