package job

import (
	"slices"
	"strings"
	"testing"
)

func TestArgs(t *testing.T) {
	for name, c := range map[string]struct {
		job  Job
		want string
	}{
		"each destination is opened": {
			Job{Command: "test", Provider: Embedded, AllowEgress: []string{"vault.example:8200", "192.0.2.0/24"}},
			"bringup test --provider=embedded --allow-egress=vault.example:8200 --allow-egress=192.0.2.0/24 --report-dir=/reports",
		},
		"kind gets a Docker engine and the same mirrors": {
			Job{Command: "test", Env: "production", Provider: Kind, Mirrors: []string{"ghcr.io=http://m"}},
			"launch -docker=/var/lib/docker -mirror=ghcr.io=http://m " +
				"bringup test --env=production --provider=kind --mirror=ghcr.io=http://m --report-dir=/reports",
		},
		"embedded runs by itself": {
			Job{Command: "test", Env: "staging", Provider: Embedded, KubernetesVersion: "1.36", Tags: "@a", Features: true},
			"bringup test --env=staging --provider=embedded --kubernetes-version=1.36 --tags=@a --features=/features --report-dir=/reports",
		},
		"the module's flags win": {
			Job{Command: "test", Provider: EKS, Flags: []string{"--report-dir=/elsewhere", "--provider=kind"}},
			"bringup test --report-dir=/elsewhere --provider=kind --provider=eks --report-dir=/reports",
		},
		"gate from a folder": {
			Job{Command: "gate", Env: "a", Provider: Tofu, FromSource: true, Rollback: true},
			"bringup gate --env=a --provider=tofu --from=/from --rollback --report-dir=/reports",
		},
		"untuned": {Job{Command: "test", Provider: Embedded, Untuned: true}, "bringup test --provider=embedded --untuned --report-dir=/reports"},
		"diff":    {Job{Command: "diff", From: "main", Only: []string{"a", "b"}, Offline: true}, "bringup diff --from=main --only=a --only=b --offline"},
		"shards":  {Job{Command: "matrix", Shards: 3}, "bringup matrix --shards=3"},
		"check":   {Job{Command: "check", Format: "sarif"}, "bringup check --output=sarif"},
		"matrix":  {Job{Command: "matrix", Since: "main"}, "bringup matrix --since=main"},
		"sweep":   {Job{Command: "sweep", Provider: EKS, DryRun: true}, "bringup sweep --provider=eks --dry-run"},
		"an embedded preview has no Gateway": {
			Job{Command: "preview", Env: "a", Name: "b", Provider: Embedded},
			"launch -preview=/previews/b -api-port=6443 bringup preview up --env=a --provider=embedded --name=b --foreground",
		},
		"a preview keeps its Gateway to itself": {
			Job{Command: "preview", Env: "a", Name: "b", Provider: Kind},
			"launch -docker=/var/lib/docker -preview=/previews/b -api-port=6443 bringup preview up --env=a --provider=kind --name=b --foreground",
		},
		"unless it is asked for": {
			Job{Command: "preview", Env: "a", Name: "b", Provider: Kind, Gateway: true},
			"launch -docker=/var/lib/docker -preview=/previews/b -api-port=6443 -gateway-port=8080 " +
				"bringup preview up --env=a --provider=kind --name=b --foreground --gateway-port=8080",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if err := c.job.Validate(); err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(c.job.Args(), " "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAValueStaysOneArgument(t *testing.T) {
	const value = "--help $(date); 'not' @a"
	if args := (Job{Command: "graph", Env: value}).Args(); !slices.Equal(args, []string{"bringup", "graph", "--env=" + value}) {
		t.Errorf("got %q", args)
	}
}

func TestValidateRefuses(t *testing.T) {
	for want, job := range map[string]Job{
		"choices are: kind, embedded, eks, tofu": {Command: "test", Provider: "k3d"},
		"choices are: eks, tofu":                 {Command: "sweep", Provider: Kind},
		"choices are: kind, embedded":            {Command: "preview", Provider: EKS, Name: "a"},
		"cannot name a preview":                  {Command: "preview", Provider: Kind, Name: "../a"},
		"leave out --gateway":                    {Command: "preview", Provider: Embedded, Name: "a", Gateway: true},
		"not both":                               {Command: "gate", Provider: Kind, From: "main", FromSource: true},
		"name what to upgrade from":              {Command: "test", Provider: Kind, Rollback: true},
		"as --name=value":                        {Command: "test", Provider: Kind, Flags: []string{"--only", "x"}},
		"each of --flags":                        {Command: "test", Provider: Kind, Flags: []string{"--"}},
	} {
		if err := job.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", job, err, want)
		}
	}
}

func TestReadMatrix(t *testing.T) {
	const matrix = `{"include":[{"env":"a","kubernetesVersion":"1.35"},{"env":"a","kubernetesVersion":"1.36"},{"env":"b"}]}`
	for version, want := range map[string][]string{"": {"a/1.35", "a/1.36", "b"}, "1.34": {"a/1.34", "b/1.34"}} {
		entries, err := ReadMatrix(matrix, version)
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("version %q: got %v, %v; want %v", version, got, err, want)
		}
	}
	for _, text := range []string{`{"include":[]}`, `{}`, "Usage:"} {
		if _, err := ReadMatrix(text, ""); err == nil {
			t.Errorf("%s would pass with nothing tested", text)
		}
	}
}

func TestOnlyZeroPasses(t *testing.T) {
	for code, verdict := range map[int]string{0: "pass", 1: "fail", 2: "error", 3: "error", 137: "error"} {
		if err := Assert(code, "why"); Verdict(code) != verdict || (err == nil) != (code == 0) {
			t.Errorf("exit code %d: got %s, %v", code, Verdict(code), err)
		}
	}
	for _, c := range [][3]int{{0, 0, 0}, {0, 1, 1}, {3, 0, 3}, {3, 1, 1}, {1, 137, 1}} {
		if got := Worse(c[0], c[1]); got != c[2] {
			t.Errorf("Worse(%d, %d) = %d", c[0], c[1], got)
		}
	}
}

func TestTextAddsTheReasonWhenThereIsNoVerdict(t *testing.T) {
	for want, outcome := range map[string]Outcome{
		"FAIL":           {ExitFailed, "FAIL\n", "progress\n"},
		"ERROR\n\nwhy":   {ExitNoVerdict, "ERROR\n", "why\n"},
		"no environment": {ExitUsage, "", "no environment\n"},
	} {
		if got := outcome.Text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
