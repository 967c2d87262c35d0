package fixturetest

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

// patience is long enough for a machine that is very busy.
const patience = 3 * time.Minute

// Preview is a line of 'preview list'.
type Preview struct {
	Name, Env, Revision, Health, Why, Cluster, Kubeconfig, Gateway string
	ExpiresAt                                                      time.Time
	PID                                                            int
}

// NewPreviewer is a user whose previews and clusters end with the test.
func NewPreviewer(t *testing.T) *User {
	t.Helper()
	user := NewUser(t)
	t.Cleanup(func() {
		user.Run("preview", "down", "--all").WantCode(0)
		user.Run("sweep").WantCode(0)
	})
	return user
}

// Previews lists the user's previews by name.
func (u *User) Previews() map[string]Preview {
	u.t.Helper()
	var listed []Preview
	if err := json.Unmarshal([]byte(u.Run("preview", "list", "--output", "json").WantCode(0).Output()), &listed); err != nil {
		u.t.Fatal(err)
	}
	previews := map[string]Preview{}
	for _, p := range listed {
		previews[p.Name] = p
	}
	return previews
}

// Kubeconfig is the path in the command's line for the shell.
func (r *Run) Kubeconfig() string {
	r.t.Helper()
	return strings.Trim(r.find(`(?m)^export KUBECONFIG=(.+)\n`), "'")
}

// Cluster waits for the name of the command's cluster.
func (r *Run) Cluster() string {
	r.t.Helper()
	return r.Await(", on ").find(`(bringup-[a-z2-7]{10}), on `)
}

func (r *Run) find(pattern string) string {
	r.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.Output())
	if match == nil {
		r.t.Fatalf("the output lacks %s:\n%s", pattern, r.Output())
	}
	return match[1]
}

// Connect reaches a cluster as kubectl would.
func Connect(t *testing.T, kubeconfig string) *kube.Client {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	client, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Connect reaches the cluster of one of the user's runs.
func (u *User) Connect(cluster string) *kube.Client {
	u.t.Helper()
	return Connect(u.t, filepath.Join(u.State, cluster, "kubeconfig"))
}

// Greeting reads the value that the tests of fixtures/preview edit.
func Greeting(t *testing.T, client *kube.Client) string {
	t.Helper()
	settings, err := client.CoreV1().ConfigMaps("default").Get(t.Context(), "settings", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return settings.Data["greeting"]
}

// Held is a repository whose run stays in its scenarios until Release. With --tags @brief, it does not.
func Held(t *testing.T) string {
	t.Helper()
	dir := Copy(t, "fixtures/preview")
	Write(t, dir, "features/shop.feature", `Feature: Shop
  @brief
  Scenario: the settings are there
    Then the ConfigMap "default/settings" exists

  Scenario: the test lets it end
    Then the ConfigMap "default/released" exists within 1h
`)
	return dir
}

// Release lets a run of Held end.
func Release(t *testing.T, client *kube.Client) {
	t.Helper()
	released := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "released"}}
	if _, err := client.CoreV1().ConfigMaps("default").Create(t.Context(), released, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
}

// Until ends the test if a condition does not come to hold.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatal("waited in vain until " + what)
		}
	}
}
