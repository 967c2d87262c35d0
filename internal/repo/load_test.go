package repo_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const layouts = "../../fixtures/layouts/"

// outline lists the units by name, each with those that it waits for.
func outline(r *repo.Repository) string {
	var units []string
	for _, u := range r.Units {
		text := u.ID.Name
		for _, id := range u.DependsOn {
			text += "<" + id.Name
		}
		units = append(units, text)
	}
	slices.Sort(units)
	return strings.Join(units, " ")
}

func TestLayouts(t *testing.T) {
	for _, tc := range []struct{ dir, env, only, want string }{
		{"infra-only", "production", "", "audit-configs<audit-controllers<broker-controllers audit-controllers broker broker-configs<broker-controllers broker-controllers"},
		{"infra-only", "production", "audit", "audit-configs<audit-controllers<broker-controllers audit-controllers broker broker-controllers"},
		{"infra-only", "production", "broker", "broker broker-configs<broker-controllers broker-controllers"},
		{"two-repositories/fleet", "production", "", "app apps<infra configs<controllers controllers flux flux-system infra tenants"},
		{"classic", "production", "", "apps<infrastructure broker flux-system infrastructure legacy"},
		{"flat", "home", "", "everything flux-system"},
		{"layered", "production", "", "apps<observability<security cloud<crds crds<namespaces flux flux-system namespaces observability<crds security<cloud"},
		{"layered", "staging", "security", "cloud<crds crds<namespaces flux flux-system namespaces security<cloud"},
	} {
		r, _ := rt.Load(t, layouts+tc.dir, tc.env, strings.Fields(tc.only)...)
		if got := outline(r); got != tc.want || len(r.Findings) > 0 || len(r.Opaque()) > 0 {
			t.Errorf("%s %s:\n got %s\nwant %s\n%v %v", tc.dir, tc.only, got, tc.want, r.Findings, r.NotChecked)
		}
	}
}

func TestTheWrapperSuppliesWhatTheManifestsUse(t *testing.T) {
	r, _ := rt.Load(t, layouts+"infra-only", "production")
	var got []string
	for _, o := range r.Bootstrap.Sync {
		if o.ID.Is(object.Namespace, object.ServiceAccount) {
			got = append(got, o.ID.String())
		}
	}
	if want := []string{"Namespace/compliance", "Namespace/messaging", "ServiceAccount/messaging/deployer"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(r.InferredOrder) != 1 || !strings.Contains(r.InferredOrder[0].Because, "Queue") {
		t.Errorf("the inferred order is %v", r.InferredOrder)
	}
}

func TestObjectsAreAsFluxAppliesThem(t *testing.T) {
	r, _ := rt.Load(t, layouts+"classic", "production")
	web := r.Find(object.New(object.Deployment, "web", "web"))
	env := object.Maps(object.Maps(web.Object, "spec", "template", "spec", "containers")[0], "env")[0]
	password := r.Find(object.New(object.Secret, "web", "password"))
	got := fmt.Sprintln(web.File, object.Int(web.Object, "spec", "replicas"), object.Map(web.Object, "spec")["minReadySeconds"], env["value"],
		password.Encrypted, password.Object["sops"], r.Find(object.New(object.ConfigMap, "default", "legacy")) == nil)
	if want := "apps/web/deployment.yaml 2 0 www.example.com true <nil> true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestBothRepositoriesAreServed(t *testing.T) {
	r, _ := rt.Load(t, layouts+"two-repositories/fleet", "production")
	var got []string
	for _, tree := range r.Trees {
		got = append(got, fmt.Sprint(tree.Sources, tree.Snapshot.Entries(".")))
	}
	want := []string{"[OCIRepository/flux-system/flux-system] [bringup.yaml clusters tenants]",
		"[GitRepository/shop/infra] [apps components]", "[OCIRepository/broker/infra] [configs controllers]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	read := func(dir string) map[string]any {
		r, _ := rt.Load(t, dir, "production")
		objects := map[string]any{"findings": fmt.Sprint(r.Findings)}
		for _, o := range r.Objects() {
			objects[o.ID.String()] = o.Object
		}
		return objects
	}
	want := read(layouts + "layered")
	for name, save := range map[string]func(string) string{
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":              func(text string) string { return "\ufeff" + text },
		"no final newline": strings.TrimSpace,
		"empty documents":  func(text string) string { return "# Comment.\n---\n" + text + "---\n\n---\n" },
	} {
		dir := rt.Copy(t, layouts+"layered")
		err := filepath.WalkDir(dir, func(file string, entry os.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(file)
			return errors.Join(err, os.WriteFile(file, []byte(save(string(data))), 0o644))
		})
		if got := read(dir); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s changes the result: %v %v", name, err, got["findings"])
		}
	}
}

func TestBadUsage(t *testing.T) {
	base := rt.File("clusters/test/a.yaml", rt.Kustomization("a", "postBuild: {substitute: {NAME: a}}")) + rt.File("a/a.yaml", rt.ConfigMap("default/a", `k: "${NAME}"`))
	for _, tc := range []struct{ env, only, settings, want string }{
		{"tset", "", "", "The choices are: test"},
		{"", "", "", "name an environment"},
		{"../test", "", "", "unknown environment"},
		{"test", "b", "", `namespace or path is named "b"`},
		{"test", "", "environments: {test: {path: nowhere}}", "bringup.yaml:1: path: nowhere is no folder"},
		{"test", "", "standIns: {secrets: [{name: unused}]}", "nothing uses Secret/flux-system/unused"},
		{"test", "", "standIns: {patches: [{patch: '[]', target: {kind: Job}}]}", "matches no object"},
		{"test", "", "standIns: {terraform: [{name: absent}]}", "no Terraform object"},
		{"test", "", "beforeFlux: [crds]", "crds is not there"},
	} {
		_, _, err := rt.Read(t, rt.New(t, base+rt.File("bringup.yaml", tc.settings)), tc.env, strings.Fields(tc.only)...)
		if !errors.As(err, &config.UsageError{}) || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v gives %v", tc, err)
		}
	}
}

func TestUnitsThatMultiplyAreStopped(t *testing.T) {
	next := strings.Replace(rt.Kustomization("a", `postBuild: {substitute: {NAME: "x${NAME}"}}`), "name: a,", `name: "x${NAME}",`, 1)
	r, _ := rt.Load(t, rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("a", "postBuild: {substitute: {NAME: a}}"))+rt.File("a/a.yaml", next)), "test")
	if len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Message, "limit") {
		t.Errorf("got %d units and %v", len(r.Units), r.Findings)
	}
}

func TestAnEncryptedFileOfAGeneratorKeepsItsShape(t *testing.T) {
	const encrypted = "ENC[AES256_GCM,data:AA==,type:str]"
	r, _ := rt.Load(t, rt.New(t, rt.File("clusters/test/a.yaml", rt.Kustomization("a", "decryption: {provider: sops}"))+
		rt.File("a/kustomization.yaml", "secretGenerator: [{name: s, namespace: default, files: [values.txt], options: {disableNameSuffixHash: true}}]\n")+
		rt.File("a/values.txt", "auth:\n  password: "+encrypted+"\nsops:\n  mac: "+encrypted+"\n")), "test")
	got, _ := base64.StdEncoding.DecodeString(object.String(r.Find(object.New(object.Secret, "default", "s")).Object, "data", "values.txt"))
	if string(got) != `{"auth":{"password":"bringup-placeholder"}}` || !strings.Contains(fmt.Sprint(r.StandIns), "Secret/default/s holds placeholders") {
		t.Errorf("it holds %s, and the stand-ins are %v", got, r.StandIns)
	}
}

func TestAFolderMayHaveTheNameOfItsCluster(t *testing.T) {
	dir := rt.New(t, rt.File("clusters/production/a.yaml", rt.Kustomization("production", ""))+rt.File("production/a.yaml", rt.ConfigMap("default/a", "")))
	r, _ := rt.Load(t, dir, "production")
	if r.Owner(object.New(object.ConfigMap, "default", "a")) == nil {
		t.Errorf("the folder production was not read: %+v", r.Report())
	}
}
