package tofu

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
)

const (
	answerLimit = 5 * time.Minute
	// clockSlack is how far a new cluster's clock may be behind this machine's.
	clockSlack = 2 * time.Minute
)

// connect saves the kubeconfig, and makes a client of it.
func (w *workspace) connect(settings config.Settings, kubeconfig output) (*kube.Client, error) {
	name := kubeconfigOutput(settings)
	if err := w.saveKubeconfig(kubeconfig.text()); err != nil {
		return nil, settings.Faultf("tofu.kubeconfigOutput", "the output %q %w", name, err)
	}
	connection, err := w.connection()
	if err != nil {
		return nil, settings.Faultf("tofu.kubeconfigOutput", "the output %q cannot be used: %w", name, err)
	}
	if connection.ExecProvider != nil {
		if err := checkProgram(connection.ExecProvider.Command); err != nil {
			return nil, err
		}
	}
	return kube.New(connection)
}

// adopt takes the kubeconfig's cluster for the run's own, if it is new.
func (p Provider) adopt(ctx context.Context, w *workspace, settings config.Settings, kubeconfig output) error {
	client, err := w.connect(settings, kubeconfig)
	if err != nil {
		return err
	}
	if err := p.checkNew(ctx, client, w.entry.CreatedAt); err != nil {
		return err
	}
	if err := w.entry.Remember(newFact, "true"); err != nil {
		return err
	}
	return w.keep(ctx)
}

// open turns the outputs of an adopted cluster into one that Flux can be installed on.
func (w *workspace) open(ctx context.Context, settings config.Settings, outputs map[string]output) (*cluster.Cluster, error) {
	if err := checkOutputs(settings, slices.Sorted(maps.Keys(outputs))); err != nil {
		return nil, err
	}
	connection, err := w.connection()
	if err != nil {
		return nil, err
	}
	client, err := kube.New(connection)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	for key, output := range settings.Tofu.ClusterVars {
		variables[key] = outputs[output].text()
	}
	return &cluster.Cluster{Config: connection, Variables: variables}, checkNoFlux(ctx, client)
}

// saveKubeconfig keeps the parser's error to itself, since that quotes the text.
func (w *workspace) saveKubeconfig(text string) error {
	kubeconfig, err := clientcmd.Load([]byte(text))
	if err != nil || len(kubeconfig.Contexts) == 0 {
		return errors.New("is not the text of a kubeconfig; for a path, output file(PATH)")
	}
	if len(kubeconfig.Contexts) == 1 {
		kubeconfig.CurrentContext = slices.Collect(maps.Keys(kubeconfig.Contexts))[0]
	}
	for _, user := range kubeconfig.AuthInfos {
		keepSecret([]any{user.Token, user.Password, string(user.ClientKeyData), base64.StdEncoding.EncodeToString(user.ClientKeyData)})
	}
	if err := api.MinifyConfig(kubeconfig); err != nil {
		return fmt.Errorf("names no one cluster: %w", err)
	}
	if err := clientcmd.ResolveConfigPaths(kubeconfig, w.copyOf(w.module)); err != nil {
		return err
	}
	// A sweep on another machine has no file at those paths.
	if err := api.FlattenConfig(kubeconfig); err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	return clientcmd.WriteToFile(*kubeconfig, w.entry.Kubeconfig())
}

// connection reads that one file, and never falls back to the cluster that bringup may be running in.
func (w *workspace) connection() (*rest.Config, error) {
	kubeconfig, err := clientcmd.LoadFromFile(w.entry.Kubeconfig())
	if err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
}

// checkNew refuses a cluster that the module has merely looked up: the run would install Flux on it and delete its volumes.
func (p Provider) checkNew(ctx context.Context, client *kube.Client, began time.Time) error {
	var born time.Time
	err := kube.Eventually(ctx, cmp.Or(p.patience, answerLimit), "reaching the module's cluster", func(ctx context.Context) error {
		namespace, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err == nil {
			born = namespace.CreationTimestamp.Time
		}
		return err
	})
	if err == nil && born.Before(began.Add(-clockSlack)) {
		return config.Usagef("the module's kubeconfig leads to a cluster from %s, before this run, so bringup leaves it alone: have the module make a new one",
			born.UTC().Format(time.RFC3339))
	}
	return err
}

// checkNoFlux refuses a Flux that is already applying the real repository, whose success would pass for the working tree's.
func checkNoFlux(ctx context.Context, client *kube.Client) error {
	for _, kind := range []schema.GroupKind{object.FluxInstance, object.Kustomization} {
		items, err := client.List(ctx, kind, "")
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		if len(items) > 0 {
			return config.Usagef("the module has made %s, but Flux must start from the working tree: add the resource that makes it to tofu.exclude", object.Of(&items[0]))
		}
	}
	return nil
}
