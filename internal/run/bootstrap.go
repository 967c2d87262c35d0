package run

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/bringup-dev/bringup/internal/admission"
	"github.com/bringup-dev/bringup/internal/bootstrap"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/order"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/standin"
	"github.com/bringup-dev/bringup/internal/timeline"
)

// bootstrap gives a new cluster what a real one gets, and starts the reconciliation.
func (s *Session) bootstrap(ctx context.Context, record *Record) (err error) {
	if err := s.keepSealed(ctx, record); err != nil {
		return err
	}
	record.Stage("installing Flux")
	s.followNodes()
	if err := s.locateAPI(ctx); err != nil {
		return err
	}
	if err := s.serveFlux(ctx); err != nil {
		return err
	}
	if err := s.install(ctx, record); err != nil {
		return err
	}
	if err := s.noteWhatCameFirst(ctx); err != nil {
		return err
	}
	s.play()
	if s.timeline, err = timeline.Watch(s.lifetime, s.Client); err != nil {
		return err
	}
	s.observer = diagnose.Observe(s.lifetime, s.Client)
	s.timeline.Expect(s.packed.Digest)
	return bootstrap.Start(ctx, s.Client, s.Input.Repository.Bootstrap)
}

func (s *Session) install(ctx context.Context, record *Record) (err error) {
	before := func(ctx context.Context) error { return s.installEarly(ctx, record) }
	if err := s.plan.Install(ctx, s.Client, s.policies(), before); err != nil {
		return err
	}
	if len(s.cluster.Variables) > 0 {
		facts := corev1.ConfigMap(repo.ClusterVars, s.Input.Repository.Bootstrap.Namespace).WithData(s.cluster.Variables)
		_, err = s.Client.CoreV1().ConfigMaps(*facts.Namespace).Apply(ctx, facts, metav1.ApplyOptions{FieldManager: kube.FieldManager + "-facts", Force: true})
	}
	return err
}

func (s *Session) policies() []admission.Policy {
	r, settings := s.Input.Repository, s.Input.Settings
	inCloud, _ := s.cloudPolicies()
	policies := slices.Concat(
		inCloud,
		s.sealPolicies(),
		admission.Kustomizations(r, settings.StandIns.Variables),
		admission.Excluded(r.Excluded),
		admission.Controllers(s.tuning()),
		admission.Gates(s.plan.Gates),
		[]admission.Policy{admission.Silenced(), admission.StayingHome(), admission.Instance(s.plan.Version, s.plan.Artifact)},
	)
	if s.api != nil {
		policies = append(policies, admission.PinnedData(s.apiConfigMap(), s.api))
	}
	if s.capabilities.Workloads {
		policies = append(policies, admission.Proxied(r.Bootstrap.Namespace))
	} else {
		policies = append(policies, admission.WithoutContainers()...)
	}
	return policies
}

// roots are the objects that start the reconciliation.
func roots(r *repo.Repository) []*repo.Object {
	if r.Bootstrap.Instance == nil {
		return r.Bootstrap.Sync
	}
	return append([]*repo.Object{r.Bootstrap.Instance}, r.Bootstrap.Sync...)
}

// noteWhatCameFirst records what no unit has to wait for.
func (s *Session) noteWhatCameFirst(ctx context.Context) error {
	present, err := order.Present(ctx, s.Client)
	s.before = map[object.ID]bool{}
	for id := range present {
		s.before[id] = true
	}
	for _, o := range slices.Concat(roots(s.Input.Repository), s.Input.Repository.Bootstrap.Before) {
		s.before[o.ID] = true
	}
	return err
}

// play starts the stand-ins of the current revision, in place of any earlier ones.
func (s *Session) play() {
	var earlier []report.StandIn
	if s.dismiss != nil {
		s.dismiss()
		earlier = s.players.Used()
	}
	var ctx context.Context
	ctx, s.dismiss = context.WithCancel(s.lifetime)
	s.players = standin.Start(ctx, s.Client, standin.Options{
		Repository: s.Input.Repository, Settings: s.Input.Settings.StandIns, Trees: s.packed.Trees, Capabilities: s.capabilities, Earlier: earlier,
	})
}

func (s *Session) standIns() []report.StandIn {
	list := slices.Concat(s.fixed, s.plan.StandIns, s.players.Used(), s.redirector.StandIns(), s.tuning().StandIns())
	if mirrors := s.Input.Settings.Mirrors; len(mirrors.Registries)+len(mirrors.Charts) > 0 {
		list = append(list, report.StandIn{
			What: "images and charts came from a mirror",
			Why:  "the settings name one; the credentials and signatures of the sources that it replaces were not used",
		})
	}
	return list
}
