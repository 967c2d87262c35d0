package run

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/observe"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
	"github.com/bringup-dev/bringup/internal/testenv/bootstrap"
)

// bootstrap gives a new cluster what a real one gets, and starts the reconciliation.
func (r *Rollout) bootstrap(ctx context.Context, record *Record) (err error) {
	if err := r.keepSealed(ctx, record); err != nil {
		return err
	}
	record.Stage("installing Flux")
	r.followNodes()
	if err := r.locateAPI(ctx); err != nil {
		return err
	}
	if err := r.serveFlux(ctx); err != nil {
		return err
	}
	if err := r.install(ctx, record); err != nil {
		return err
	}
	if err := r.noteWhatCameFirst(ctx); err != nil {
		return err
	}
	r.timeline, err = timeline.Watch(r.lifetime, r.Client)
	if err != nil {
		return err
	}
	r.startStandIns()
	r.observer = observe.Start(r.lifetime, r.Client)
	r.timeline.Expect(r.packed.Digest)
	return bootstrap.Start(ctx, r.Client, r.Input.Repository.Bootstrap)
}

func (r *Rollout) install(ctx context.Context, record *Record) (err error) {
	if err := r.planStandIns(ctx); err != nil {
		return err
	}
	if err := r.lacks.Prepare(ctx, r.Client); err != nil {
		return err
	}
	before := func(ctx context.Context) error { return r.installEarly(ctx, record) }
	policies := r.policies()
	r.policyDigest = admission.Digest(policies)
	if err := r.plan.Install(ctx, r.Client, policies, before); err != nil {
		return err
	}
	if len(r.provided.Variables) > 0 {
		facts := corev1.ConfigMap(repo.ClusterVars, r.Input.Repository.Bootstrap.Namespace).WithData(r.provided.Variables)
		_, err = r.Client.CoreV1().ConfigMaps(*facts.Namespace).Apply(ctx, facts, metav1.ApplyOptions{FieldManager: kube.FieldManager + "-facts", Force: true})
	}
	return err
}

func (r *Rollout) policies() []admission.Policy {
	repository := r.Input.Repository
	settings := r.Input.Settings
	inCloud, _ := r.cloudPolicies()
	policies := slices.Concat(
		inCloud,
		r.lacks.Policies,
		r.sealPolicies(),
		admission.Kustomizations(repository, settings.StandIns.Variables),
		admission.Excluded(repository.Excluded),
		admission.Controllers(r.tuning()),
		admission.Gates(r.plan.Gates),
		[]admission.Policy{admission.Silenced(), admission.SuspendRemoteUnits(), admission.Instance(r.plan.Version, r.plan.Artifact)},
	)
	if r.api != nil {
		policies = append(policies, admission.PinnedData(r.apiConfigMap(), r.api))
	}
	if r.capabilities.Workloads {
		policies = append(policies, admission.Proxied(repository.Bootstrap.Namespace))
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
func (r *Rollout) noteWhatCameFirst(ctx context.Context) error {
	present, err := observe.Present(ctx, r.Client)
	for id := range present {
		r.before[id] = true
	}
	for _, o := range slices.Concat(roots(r.Input.Repository), r.Input.Repository.Bootstrap.Before) {
		r.before[o.ID] = true
	}
	return err
}

// differences lists how the cluster differs from what the repository declares.
func (r *Rollout) differences() []report.StandIn {
	list := slices.Concat(r.fixed, r.plan.StandIns, r.lacks.StandIns, r.standIns.Used(), r.redirector.StandIns(), r.tuning().StandIns())
	if mirrors := r.Input.Settings.Mirrors; len(mirrors.Registries)+len(mirrors.Charts) > 0 {
		list = append(list, report.StandIn{
			What: "images and charts came from a mirror",
			Why:  "the settings name one; the credentials and signatures of the sources that it replaces were not used",
		})
	}
	return list
}
