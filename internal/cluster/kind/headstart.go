package kind

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// nodesUp is a logger for kind that only notes when the nodes have booted. A command in a node before that can break its cgroups.
type nodesUp struct {
	kindlog.NoopLogger
	kindlog.NoopInfoLogger
	reached func()
}

func (n nodesUp) V(kindlog.Level) kindlog.InfoLogger { return n }

func (n nodesUp) Infof(format string, args ...any) {
	if strings.Contains(fmt.Sprintf(format, args...), "Starting control-plane") {
		n.reached()
	}
}

// earlyClient waits until the API server admits its administrator, which is seconds before kind has finished.
func earlyClient(ctx context.Context, kind *kindcluster.Provider, name string, daemon daemon) (client *kube.Client, err error) {
	err = kube.Eventually(ctx, time.Minute, "reading the kubeconfig", func(context.Context) error {
		text, err := kind.KubeConfig(name, false)
		if err != nil {
			return err
		}
		config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
		if err == nil {
			err = daemon.correct(config)
		}
		if err == nil {
			client, err = kube.New(config)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return client, kube.Eventually(ctx, time.Minute, "reaching the API server", func(ctx context.Context) error {
		return client.CoreV1().RESTClient().Get().Resource("namespaces").MaxRetries(0).Do(ctx).Error()
	})
}
