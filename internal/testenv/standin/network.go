package standin

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/config"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

func fixedAddresses(service *repo.Object) []string {
	return slices.DeleteFunc(append(object.Strings(service.Object, "spec", "clusterIPs"), object.String(service.Object, "spec", "clusterIP")),
		func(address string) bool { return address == "" || address == "None" })
}

// ServiceRange returns the range for Services that holds the repository's first fixed address, if a local cluster can have it.
func ServiceRange(r *repo.Repository, settings config.Settings) netip.Prefix {
	for _, o := range r.Objects() {
		for _, text := range fixedAddresses(o) {
			address, _ := netip.ParseAddr(text)
			// Docker's networks lie outside this range, and the pods' inside.
			if o.ID.Is(object.Service) && netip.MustParsePrefix("10.0.0.0/8").Contains(address) && !cluster.PodRange.Contains(address) && !slices.Contains(settings.StandIns.Off, "network") {
				return netip.PrefixFrom(address, 16).Masked()
			}
		}
	}
	return cluster.DefaultServiceRange
}

// network frees the Services of the addresses that the cluster cannot give, and makes way for the repository's own DNS.
func (p *Plan) network() {
	if p.capabilities.Billed {
		return
	}
	if p.facts.Services != cluster.DefaultServiceRange && p.facts.Services.IsValid() {
		p.note("Services have addresses in "+p.facts.Services.String(), "the repository gives one a fixed address there")
	}
	var freed []object.ID
	for _, o := range p.ofKind(object.Service) {
		unfit := slices.ContainsFunc(fixedAddresses(o), func(text string) bool {
			address, err := netip.ParseAddr(text)
			isDNS := err == nil && p.capabilities.Workloads && strings.HasSuffix(text, ".0.10") && o.ID.Name != "kube-dns"
			return err == nil && !p.facts.Services.Contains(address) || isDNS || repo.Unresolved(text)
		})
		if unfit || object.String(o.Object, "spec", "ipFamilyPolicy") == "RequireDualStack" || slices.Contains(object.Strings(o.Object, "spec", "ipFamilies"), "IPv6") {
			p.note(o.ID.String()+" has an IPv4 address of the cluster's", "a test cluster has no IPv6, and one range for Services")
			p.Policies = append(p.Policies, admission.New(fmt.Sprint("service-", len(freed)), "", "services", admission.Among([]object.ID{o.ID}), admission.All(
				admission.Set("/spec/ipFamilyPolicy", `"PreferDualStack"`), admission.Set("/spec/ipFamilies", `["IPv4"]`),
				admission.When(fmt.Sprint(unfit), admission.Drop("/spec", "clusterIP", "clusterIPs")))))
			freed = append(freed, o.ID)
		}
	}
	own := p.repository.Find(object.New(object.Deployment, metav1.NamespaceSystem, "coredns"))
	if own != nil && object.Map(own.Object, "spec", "selector") != nil && p.capabilities.Workloads {
		p.note("the cluster's CoreDNS makes way for the repository's", "both have the same name")
		p.preparations = append(p.preparations, makeWayForDNS)
	}
}

// makeWayForDNS deletes the Deployment of kubeadm's CoreDNS. Its pods stay and answer, and Flux takes its other objects over.
func makeWayForDNS(ctx context.Context, client *kube.Client) error {
	err := kube.Eventually(ctx, time.Minute, "waiting for the pods of CoreDNS", func(ctx context.Context) error {
		pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
		if err == nil && len(pods.Items) == 0 {
			return errors.New("there is none")
		}
		return err
	})
	if err == nil {
		err = client.AppsV1().Deployments(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)})
	}
	return err
}
