package run

import (
	"context"
	"sync"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// isGone tells an API server that has stopped from one that is only busy.
func isGone(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err)
}

// probeAPIServer asks the API server every second whether it is well, until the context ends. The result says for
// how long it has not been: watches stay silent when their server is gone.
func (c *Cluster) probeAPIServer(ctx context.Context) func() (down time.Duration, why error) {
	var (
		mu       sync.Mutex
		failedAt time.Time
		last     error
	)
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			asked := time.Now()
			err := c.Client.Discovery().RESTClient().Get().AbsPath("/livez/etcd").Timeout(10 * time.Second).MaxRetries(0).Do(ctx).Error()
			mu.Lock()
			if last == nil {
				failedAt = asked
			}
			if ctx.Err() == nil {
				last = err
			}
			mu.Unlock()
		}
	}()
	return func() (time.Duration, error) {
		mu.Lock()
		defer mu.Unlock()
		if last == nil {
			return 0, nil
		}
		return time.Since(failedAt), last
	}
}
