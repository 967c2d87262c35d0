package standin

import (
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// Plan is what a repository needs and a test cluster lacks, as bringup works it out from the files.
type Plan struct {
	// Policies change objects as they are applied.
	Policies []admission.Policy
	// Objects appear as soon as their namespace exists.
	Objects  []*unstructured.Unstructured
	StandIns []report.StandIn

	repository   *repo.Repository
	settings     config.Settings
	capabilities cluster.Capabilities
	facts        Facts
	// applied holds the objects of the units that run, and asked the keys that they read of each ConfigMap and Secret.
	applied []*repo.Object
	asked   map[object.ID]map[string]string
	// assumed holds the units whose pods do not run, and idle the API groups that therefore have no controller.
	assumed []*repo.Unit
	idle    []string
	// silenced holds their webhooks.
	silenced []object.ID
	// preparations run once before Flux, and tasks while the revision is in the cluster.
	preparations []func(context.Context, *kube.Client) error
	tasks        []func(*Runner, context.Context)
}

// kinds has one entry for each of config.StandInKinds. Each is a file.
var kinds = map[string]func(*Plan){
	"assumed": (*Plan).assume, "issuers": (*Plan).issuers, "stores": (*Plan).stores, "values": (*Plan).values,
	"storage": (*Plan).storage, "nodes": (*Plan).nodes, "network": (*Plan).network, "bootstrap": (*Plan).bootstrap,
}

// Facts are those of the cluster.
type Facts struct {
	// Room is what the nodes have for pods.
	Room corev1.ResourceList
	// Services is the range of their addresses.
	Services netip.Prefix
}

// NewPlan reads nothing but its arguments.
func NewPlan(r *repo.Repository, settings config.Settings, capabilities cluster.Capabilities, facts Facts) *Plan {
	p := &Plan{repository: r, settings: settings, capabilities: capabilities, facts: facts}
	for _, u := range r.Units {
		p.applied = append(p.applied, u.Objects...)
	}
	p.noteAskedKeys()
	for _, name := range config.StandInKinds {
		if p.has(name) {
			kinds[name](p)
		}
	}
	p.tasks = append(p.tasks, (*Runner).playControllers)
	return p
}

func (p *Plan) has(kind string) bool { return !slices.Contains(p.settings.StandIns.Off, kind) }

// Prepare does what has to come before Flux.
func (p *Plan) Prepare(ctx context.Context, client *kube.Client) error {
	for _, prepare := range p.preparations {
		if err := prepare(ctx, client); err != nil {
			return err
		}
	}
	return nil
}

// Idle reports whether no controller writes the status of an object's kind, or only one that cannot succeed here.
func (p *Plan) Idle(id object.ID) bool {
	return !p.capabilities.Workloads || slices.Contains(p.idle, id.Group) || p.has("stores") && slices.Contains(outsideSecretKinds, id.Kind)
}

// Assumed reports whether the pods of a unit are left out.
func (p *Plan) Assumed(u *repo.Unit) bool { return slices.Contains(p.assumed, u) }

func (p *Plan) note(what, why string) {
	if standIn := (report.StandIn{What: what, Why: why}); !slices.Contains(p.StandIns, standIn) {
		p.StandIns = append(p.StandIns, standIn)
	}
}

func (p *Plan) ofKind(kinds ...schema.GroupKind) []*repo.Object {
	return slices.DeleteFunc(slices.Clone(p.applied), func(o *repo.Object) bool { return !o.ID.Is(kinds...) })
}

// comesFromOutside is true of an object that nothing in the repository makes, and whose name is no slip for one that it does.
func (p *Plan) comesFromOutside(id object.ID) bool {
	r := p.repository
	return r.Find(id) == nil && r.Maker(id) == nil && !repo.Unresolved(id.String()) && !slices.ContainsFunc(r.Objects(), func(o *repo.Object) bool {
		if _, isCopy := o.Spec().CopyOf(); isCopy {
			return false
		}
		return slices.ContainsFunc(append(reference.Makes(o.Unstructured), reference.Made{ID: o.ID}), func(other reference.Made) bool {
			return other.ID.Is(id.GroupKind()) && (other.ID.Name == id.Name || reference.Misspelt(id.Name, other.ID.Name))
		})
	})
}

// manifest makes an object of a built-in kind.
func manifest(id object.ID, fields map[string]any) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	return u
}
