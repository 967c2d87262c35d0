package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// knowing gives the test a redactor of its own.
func knowing(t *testing.T, values ...string) {
	t.Helper()
	before := process
	process = newRedactor()
	t.Cleanup(func() { process = before })
	Add(values...)
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEachEchoOfAValueIsHidden(t *testing.T) {
	const plain, odd = "Hunter2-Planted", "pl<an\"ted & é\\tü/9+"
	asJSON, _ := json.Marshal(odd)
	for name, c := range map[string]struct{ value, echo, want string }{
		"as it is":                {plain, plain, "***"},
		"in lower case":           {plain, "c-" + strings.ToLower(plain) + ".example", "c-***.example"},
		"in upper case":           {"größe-planted", "GRÖßE-PLANTED", "***"},
		"made into a name":        {"Hunter2_Planted", "hunter2-planted", "***"},
		"inside a word":           {plain, "x" + plain + "y", "***"},
		"with its signs":          {"!planted?", "!planted?", "***"},
		"folded":                  {plain, "Hunter2-Pla\n    nted", "***"},
		"short and folded":        {"zq7xk", "zq\n  7xk", "***"},
		"short after an escape":   {"zq7xk", `a\nzq7xk`, `a\***`},
		"in base64":               {plain + "x", encoded(plain + "x"), "***"},
		"in wrapped base64":       {plain, encoded(plain)[:9] + "\n" + encoded(plain)[9:], "***"},
		"in a login's base64":     {plain, encoded("u:" + plain), "***="},
		"in another one's":        {plain, encoded("bob:" + plain + "!!"), "***"},
		"in hex":                  {plain, hex.EncodeToString([]byte(plain)), "***"},
		"as Go's bytes":           {plain, fmt.Sprintf("%d", []byte(plain)), "[***]"},
		"quoted by Go":            {odd, strconv.Quote(odd), `"***"`},
		"quoted twice":            {`pass"word9`, strconv.Quote(strconv.Quote(`pass"word9`)), `"\"***\""`},
		"in JSON":                 {odd, string(asJSON), `"***"`},
		"in a URL":                {odd, url.QueryEscape(odd), "***"},
		"in HTML":                 {odd, html.EscapeString(odd), "***"},
		"without its newlines":    {"alpha\nomega\n", "alphaomega", "***"},
		"one of its lines":        {"alpha\nomega\n", "omega", "***"},
		"one value of its YAML":   {"database:\n  password: hunter2\n", "hunter2", "***"},
		"one value of a .env":     {"A=1\nexport B='hunter2'\n", "hunter2", "***"},
		"the password of its URL": {"postgres://app:hunter2@db/app", "hunter2", "***"},
		"a registry's password":   {`{"auths":{"a":{"auth":"` + encoded("bob:hunter2") + `"}}}`, "hunter2", "***"},
		"the token of its URL":    {"https://hooks.example/a/T0K3N4ND50M3M0R3", "T0K3N4ND50M3M0R3", "***"},
		"cut short":               {"abcdef0123456789abcdef", "abcdef01234567…", "***…"},
		"all signs":               {"$%^&*(", "$%^&*(", "***"},
		"an ordinary word, with!": {"Secret!", "Secret!", "***"},
	} {
		knowing(t)
		text := "got " + c.echo + " here"
		if Text(text) != text {
			t.Errorf("%s: with no secret known it became %q", name, Text(text))
		}
		AddSecret(map[string]any{"data": map[string]any{"key": encoded(c.value)}})
		if got := Text(text); got != "got "+c.want+" here" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestTheRestStaysReadable(t *testing.T) {
	knowing(t, "", "it", "true", "controlplane", "toolkit", "flux-system", "value", "error", "schema", "grafana", "postgres", "kube", "1234", "late", "${DB_HOST}",
		"apiVersion: v1\nreplicas: 3\n", "apps/production", "bringup-placeholder", "https://github.com/acme/private")
	Public(func() []string { return []string{"apps/grafana/release.yaml", "postgresql-ha"} })
	for _, text := range []string{
		"give it wait: true", "resourcesets.fluxcd.controlplane.io", "kustomize.toolkit.fluxcd.io/v1", "Kustomization/flux-system/grafana",
		"error: Give it a value [schema]", "Pod/db/postgresql-ha-0", "grafana-5d9f", "kubectl get", "1.2.3.4 at 12:34, 512345", "the latest template",
		"${DB_HOST} has no value", "apiVersion: v1", "apps/production/a.yaml", "https://github.com/acme/public",
		"ssh://git@github.com/a/b", "oci://host:5000/a/b:1.0@sha256:abc", "nginx:1.29@sha256:abc", "main@sha1:abc", "https://host/a@b.example",
		"https://host/base?ref=v1.2&timeout=90s", "Did you mean https://a.example/b?", "user@example.com",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := Text("the user controlplane, and postgres"); got != "the user ***, and ***" {
		t.Errorf("outside a public name: %q", got)
	}
}

func TestWhatIsNotKnownIsHiddenByItsPlace(t *testing.T) {
	knowing(t)
	for text, want := range map[string]string{
		`Get "http://u:PLANTED@127.0.0.1:80/a": no`:              `Get "http://***@127.0.0.1:80/a": no`,
		"https://PLANTED@host/a":                                 "https://***@host/a",
		"https://u:PLAN/T@E#D@host/a":                            "https://***@host/a",
		"u:PLANTED@git.example/a":                                "***@git.example/a",
		"(https://host/a?token=PLANTED&ref=v1&sig=PLANTED%3D).":  "(https://host/a?token=***&ref=v1&sig=***).",
		"'https://host/a?PLANTED': 503":                          "'https://host/a?***': 503",
		"host/a?k=P":                                             "host/a?k=***",
		`parse [patch: "p: \"PLANTED]\""] now`:                   "parse [patch: ***] now",
		"builtin X with config: `\npatch: PLANTED\n`: no target": "builtin X with config: `***`: no target",
		"yaml: unknown anchor 'PLANTED' referenced":              "yaml: unknown anchor '***' referenced",
		"cannot unmarshal !!str `PLANTED...` into int":           "cannot unmarshal !!str `***` into int",
	} {
		if got := Text(text); got != want || Text(got) != got {
			t.Errorf("%q became %q, then %q", text, got, Text(got))
		}
	}
}

func TestTheLoginOfAURLIsHiddenAlone(t *testing.T) {
	knowing(t)
	AddURL("https://plantedUser:planted%40one/two@host/a?ref=v1.2.3&key=plantedKey")
	AddURL("oci://registry.example:5000/team/app@sha256:abc")
	const text = `plantedUser or planted@one/two, invalid port ":planted%40one", plantedKey, v1.2.3, registry.example:5000/team/app`
	if got := Text(text); got != `*** or ***, invalid port ":***", ***, v1.2.3, registry.example:5000/team/app` {
		t.Errorf("got %q", got)
	}
}

func TestADocumentKeepsItsSyntaxAndItsOriginal(t *testing.T) {
	knowing(t, `plan"ted`, "plantedtwo", "2026", "Name")
	type level string
	type unit struct {
		Name   string
		Needs  []string
		Level  level
		Year   int
		Labels map[string]any
	}
	original := &[]unit{{`k-plan"ted`, []string{"k-plantedtwo"}, "2026", 2026, map[string]any{"a": "https://h/a?k=v"}}, {Name: "k-plantedtwo"}}
	var out strings.Builder
	w, hidden := Document(Writer(Writer(&out)), original)
	if err := json.NewEncoder(w).Encode(hidden); err != nil {
		t.Fatal(err)
	}
	want := `[{"Name":"k-***","Needs":["k-***~2"],"Level":"2026","Year":2026,"Labels":{"a":"https://h/a?k=***"}},` +
		`{"Name":"k-***~2","Needs":null,"Level":"","Year":0,"Labels":null}]` + "\n"
	if out.String() != want {
		t.Errorf("got %s", &out)
	}
	if (*original)[0].Needs[0] != "k-plantedtwo" {
		t.Errorf("the original changed: %v", *original)
	}
}

func FuzzNoValueSurvives(f *testing.F) {
	f.Add("pa\"ss\nİß\xff word", "before ", " after")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		const marker = "Zq7Xk9Wv"
		knowing(t, marker+value)
		if got := Text(before + " " + marker + value + " " + after); strings.Count(got, marker) > strings.Count(before+value+after, marker) {
			t.Errorf("got %q", got)
		}
	})
}
