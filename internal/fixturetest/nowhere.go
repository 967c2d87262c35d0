package fixturetest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// WantNowhere fails if one of the values is in a run's output or reports, in a folder, or in the Secrets, ConfigMaps, pods
// or events of a cluster. The client may be nil.
func WantNowhere(t *testing.T, values []string, run *Run, client *kube.Client, folders ...string) {
	t.Helper()
	places := map[string]string{"the output": run.Output()}
	for _, folder := range append(folders, run.ReportDir) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				data, _ := os.ReadFile(path) // A running cluster removes files too.
				places[path] = string(data)
			}
			return nil
		})
	}
	if client != nil {
		for _, resource := range []string{"configmaps", "pods", "events"} {
			data, err := client.CoreV1().RESTClient().Get().Resource(resource).SetHeader("Accept", "application/json").DoRaw(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			places[resource] = string(data)
		}
		secrets, err := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, secret := range secrets.Items {
			places["Secret "+secret.Namespace+"/"+secret.Name] = fmt.Sprintf("%s", secret.Data)
		}
	}
	for place, text := range places {
		for _, value := range values {
			if strings.Contains(text, value) {
				t.Errorf("%s holds %q", place, value)
			}
		}
	}
}
