package run

import (
	"context"
	"sync"

	"github.com/bringup-dev/bringup/internal/repo"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/standin"
)

// planStandIns works out what the cluster lacks for the revision.
func (r *Rollout) planStandIns(ctx context.Context) error {
	nodes, err := r.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// The nodes of a local cluster share one machine.
	var room corev1.ResourceList
	if len(nodes.Items) > 0 {
		room = nodes.Items[0].Status.Allocatable
	}
	r.lacks = standin.NewPlan(r.Input.Repository, r.Input.Settings, r.capabilities, standin.Facts{Room: room, Services: r.services})
	return nil
}

// startStandIns starts the stand-ins of the current revision, in place of any earlier ones.
func (r *Rollout) startStandIns() {
	var earlier []report.StandIn
	if r.stopStandIns != nil {
		r.stopStandIns()
		earlier = r.standIns.Used()
	}
	for _, supplied := range r.lacks.Objects {
		r.before[object.Of(supplied)] = true
	}
	var ctx context.Context
	ctx, r.stopStandIns = context.WithCancel(r.lifetime)
	r.standIns = standin.Start(ctx, r.Client, standin.Options{
		Repository: r.Input.Repository, Settings: r.Input.Settings.StandIns, Plan: r.lacks, Trees: r.packed.Trees, Capabilities: r.capabilities,
		Timeline: r.timeline, Earlier: earlier, MakeFolder: r.provided.MakeFolder,
	})
}

// imageQuestions asks the registries about each image once, in the background, and starts with those that the files name.
func (r *Rollout) imageQuestions() func(image string) (missing, known bool) {
	var answers sync.Map
	turns := make(chan struct{}, 16)
	ask := func(image string) (missing, known bool) {
		answer, asked := answers.LoadOrStore(image, nil)
		if !asked {
			go func() {
				turns <- struct{}{}
				answers.Store(image, r.Input.store.ImageMissing(r.lifetime, image))
				<-turns
			}()
		}
		missing, known = answer.(bool)
		return missing, known
	}
	for _, image := range r.Input.Repository.Images(func(*repo.Unit) bool { return false }) {
		ask(image)
	}
	return ask
}
