package seal

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

func addresses(texts ...string) []netip.Addr {
	var list []netip.Addr
	for _, text := range texts {
		list = append(list, netip.MustParseAddr(text))
	}
	return list
}

// pod has the given address and one of IPv6. Further fields of its metadata and its spec may follow.
func pod(name, address string, fields ...string) *unstructured.Unstructured {
	fields = append(fields, "", "")
	u := &unstructured.Unstructured{}
	text := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, %s}, spec: {nodeName: one, %s},
  status: {podIPs: [{ip: %s}, {ip: "2001:db8:2::5"}]}}`, name, fields[0], fields[1], address)
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		panic(err)
	}
	return u
}

func wantRefusals(t *testing.T, refusals []report.Refusal, want ...string) {
	t.Helper()
	var got []string
	for _, refusal := range refusals {
		got = append(got, refusal.From+" "+refusal.To)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the refusals are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"Vault.Example.com.": "vault.example.com", "vault.example.com:8200": "vault.example.com:8200", "nas": "nas",
		"192.0.2.7": "192.0.2.7", "192.0.2.7/24:443": "192.0.2.0/24:443", "2001:db8::1": "2001:db8::1",
		"[2001:db8::/32]:443": "[2001:db8::/32]:443", "::ffff:192.0.2.7": "192.0.2.7", "0.0.0.0/0": "0.0.0.0/0",
	} {
		if got, err := Parse(text); err != nil || got[0].String() != want {
			t.Errorf("%s is read as %v (%v), want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"https://vault.example.com": "is a URL", "*.example.com": "wildcard", "localhost:80": "the pod itself", "127.0.0.1": "the pod itself",
		"example.com:0": "no port", "example.com:https": "no port", "192.0.2.300": "no destination", "192.0.2.0/33": "no destination",
		"": "no destination", "a accept": "no destination", strings.Repeat("a", 64) + ".com": "no destination",
	} {
		if _, err := Parse(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("for %q the error is %v, want %q", text, err, want)
		}
	}
}

func TestAServiceThatIsMissingIsNotOutside(t *testing.T) {
	for name, want := range map[string]bool{
		"acme-v02.api.letsencrypt.org": true, "nas.lan": true, "router.home.arpa": true, "metadata.google.internal": true, "S3.Example.COM": true,
		"db": false, "io": false, "db.production": false, "db.media.svc": false, "db.media.svc.cluster.local": false, "example.com.cluster.local": false,
		"7.2.0.192.in-addr.arpa": false, "db.production.ec2.internal": false, "long.default.svc.…": false, "long.name.…": true,
	} {
		if got := outsideName(name, []string{"ec2.internal"}); got != want {
			t.Errorf("%s is outside: %t", name, got)
		}
	}
}

func TestAttemptsAreListedUnderWhoBeganThem(t *testing.T) {
	a, rules := newAttempts(), Rules{Resolvers: addresses("198.51.100.1"), Nodes: addresses("198.51.100.2")}
	from := func(address, to string) record {
		destination, _ := parse(to)
		if strings.HasSuffix(to, cut) {
			destination = Destination{Name: to}
		}
		return record{netip.MustParseAddr(address), destination}
	}
	a.notePod(pod("web-5d-x", "10.244.0.5", "labels: {pod-template-hash: 5d}, ownerReferences: [{kind: ReplicaSet, name: web-5d, controller: true}]"))
	a.notePod(pod("coredns", "10.244.0.2", "labels: {k8s-app: kube-dns}"))
	a.notePod(pod("tunnel", "198.51.100.2", "", "hostNetwork: true"))
	records := []record{
		from("10.244.0.5", "acme.example"), from("10.244.0.2", "acme.example"),
		from("10.244.0.5", "long.outside.…"), from("10.244.0.2", "long.outside.…"), from("10.244.0.5", "long.inside.…"),
		from("10.244.0.5", "10.244.0.2:80"), from("198.51.100.2", "203.0.113.7:7844"), from("10.244.0.9", "203.0.113.7:443"),
	}
	const web, host = "Deployment/default/web ", "the host network of Node/one 203.0.113.7:7844"
	a.add("one", rules, records)
	wantRefusals(t, a.report(), web+"acme.example", web+"long.outside.…", "a pod at 10.244.0.9 203.0.113.7:443", host)

	// One pod's address becomes known, and another's passes to a pod that has tried nothing.
	a.notePod(pod("hook", "10.244.0.9"))
	a.notePod(pod("successor", "10.244.0.5"))
	a.add("one", rules, records)
	wantRefusals(t, a.report(), web+"acme.example", web+"long.outside.…", "Pod/default/hook 203.0.113.7:443", host)
	if pods := a.byPod(); len(pods) != 3 || fmt.Sprint(pods[object.New(object.Pod, "default", "tunnel")]) != "[203.0.113.7:7844]" {
		t.Errorf("the pods' refusals are %v", pods)
	}
}

func TestACloudsCNIThatBypassesTheSealIsRefused(t *testing.T) {
	if _, err := surveyed("uplink ens5\ncalico-ebpf\n", nil); !breached(err) {
		t.Errorf("for Calico, the error is %v", err)
	}
	config := map[string]string{"kube-proxy-replacement": "true", "enable-ipv4-masquerade": "true"}
	for _, step := range []struct {
		key  string
		want bool
	}{{"enable-hubble", false}, {"enable-bpf-masquerade", true}, {"enable-host-legacy-routing", false}} {
		if config[step.key] = "true"; routesWithBPF(config) != step.want {
			t.Errorf("Cilium with %v routes with eBPF: %t", config, !step.want)
		}
	}
}
