package helm

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/source/cache"
)

// configMap is a template of one object, with a line of data.
func configMap(name, data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  " + data + "\n"
}

// render installs a chart of pairs of a file's name and its text.
func render(t *testing.T, kept *cache.Cache, job Job, files ...string) *Result {
	t.Helper()
	all := map[string][]byte{"Chart.yaml": []byte("{apiVersion: v2, name: app, version: 1.0.0}")}
	for i := 0; i < len(files); i += 2 {
		all[files[i]] = []byte(files[i+1])
	}
	job.Name, job.Namespace, job.Kubernetes = "app", "shop", "v1.35.0"
	result, err := Render(t.Context(), kept, Files(all), job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAChartEndsAtItsLimits(t *testing.T) {
	for limit, template := range map[string]string{
		"processor time": `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`,
		"memory":         `{{ $s := "xx" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`,
		"output":         `{{ repeat 70000000 "#" }}`,
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			if fault := render(t, nil, Job{}, "templates/a.yaml", template).Fault; fault == nil || fault.Stage != Limit || !strings.Contains(fault.Message, limit) {
				t.Errorf("got %+v", fault)
			}
			if after := render(t, nil, Job{}, "templates/a.yaml", configMap("a", "k: v")); len(after.Objects) != 1 {
				t.Errorf("the next chart gives %+v", after)
			}
		})
	}
}

func TestAChartReadsNothingOfTheMachine(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(outside, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	if result := render(t, nil, Job{}, "templates/a.yaml", `{{ env "HOME" }}`); result.Fault == nil {
		t.Error("a template may call env")
	}
	result := render(t, nil, Job{}, "values.schema.json", `{"$ref": "file://`+outside+`"}`,
		"templates/a.yaml", configMap("a", `k: "{{ .Files.Get "`+outside+`" }}{{ getHostByName "localhost" }}"`))
	if result.Fault != nil || !bytes.Contains(result.Objects[0].JSON, []byte(`"k":""`)) || !strings.Contains(result.SchemaGap, outside) {
		t.Errorf("got %+v", result)
	}
}

func TestASchemaFindsTheChartsOwnFilesByTheirURL(t *testing.T) {
	for replicas, refused := range map[any]bool{2: false, "two": true} {
		result := render(t, nil, Job{Values: map[string]any{"replicas": replicas}},
			"values.schema.json", `{"$ref": "https://charts.example/app/schemas/top.json"}`, "schemas/top.json", `{"properties": {"replicas": {"type": "integer"}}}`)
		if (result.Fault != nil) != refused || result.SchemaGap != "" {
			t.Errorf("%v gives %+v", replicas, result)
		}
	}
}

func TestLookupsAndRandomValuesAreMarkedAndRepeat(t *testing.T) {
	files := []string{
		"templates/a.yaml", configMap("a", `k: "{{ lookup "v1" "Secret" "shop" "a" | len }}"`),
		"templates/b.yaml", configMap("b", "{fixed: v, drawn: '{{ randAlphaNum 8 }}'}"),
		"templates/c.yaml", configMap("c", "k: v"),
	}
	result := render(t, nil, Job{}, files...)
	var got []string
	for _, o := range result.Objects {
		got = append(got, fmt.Sprint(o.Template, " ", o.Lookup, o.Random))
	}
	if want := "app/templates/a.yaml true [],app/templates/b.yaml false [[data drawn]],app/templates/c.yaml false []"; strings.Join(got, ",") != want {
		t.Errorf("got %q", got)
	}
	if again := render(t, nil, Job{}, files...); !reflect.DeepEqual(again, result) {
		t.Errorf("a second run gives %+v", again)
	}
}

func TestAChartSeesTheAPIsOfTheEnvironment(t *testing.T) {
	template := `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}` + configMap("a", "k: {{ .Capabilities.KubeVersion.Version }}") + "{{ end }}"
	if bare := render(t, nil, Job{}, "templates/a.yaml", template); len(bare.Objects) > 0 || fmt.Sprint(bare.Asked) != "[example.com/v1]" {
		t.Errorf("without the API: %+v", bare)
	}
	if served := render(t, nil, Job{Served: []string{"example.com/v1"}}, "templates/a.yaml", template); len(served.Objects) != 1 || !bytes.Contains(served.Objects[0].JSON, []byte("v1.35.0")) {
		t.Errorf("with the API: %+v", served)
	}
}

func TestTheCacheKeepsAResultAndNoSecret(t *testing.T) {
	const secret = "hunter2-hunter2"
	dir := t.TempDir()
	with := func(password string) *Result {
		return render(t, cache.New(dir, 1<<20), Job{Values: map[string]any{"password": password}}, "templates/a.yaml", configMap("a", "k: {{ .Values.password }}"))
	}
	first, other, second := with(secret), with("another"), with(secret)
	if !reflect.DeepEqual(first, second) || reflect.DeepEqual(first, other) {
		t.Errorf("got %+v, %+v and %+v", first, other, second)
	}
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, entry := range entries {
		if data, _ := os.ReadFile(entry); bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s holds the secret", entry)
		}
	}
	if len(entries) != 2 {
		t.Errorf("the cache holds %v", entries)
	}
}
