package embedded

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

func TestARevisionThatNeverComesUpIsHeldOnlyOnce(t *testing.T) {
	var generation atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "never", "uid": "1", "generation": %d}}`, generation.Load())
	}))
	defer api.Close()
	client, err := kube.New(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	h := &holder{client: client}
	held := func() bool {
		asked := &authorizationv1.ResourceAttributes{Group: "batch", Resource: "jobs", Namespace: "default", Name: "never"}
		return errors.Is(h.pending(t.Context(), asked), errNotUp)
	}
	if !held() {
		t.Error("a new Job is not held")
	}
	if time.Sleep(holdLimit); held() {
		t.Error("it is held again")
	}
	if generation.Add(1); !held() {
		t.Error("its next revision is not held")
	}
}
