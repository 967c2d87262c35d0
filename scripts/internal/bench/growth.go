package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// tenfold ends the name of a way that has ten times the input.
const tenfold = "-x10"

// Growth lists the ways that show how a command grows with its input. The last two run test on embedded, and the others check.
const Growth = "objects,objects-x10,chain,chain-x10,keys,keys-x10,variables,variables-x10,units,units-x10"

const growthUnit = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {interval: 1h, prune: true, path: ./apps/%[1]s, sourceRef: {kind: GitRepository, name: flux-system}, %s}
`

const growthConfigMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: default}\ndata:\n  key: value\n"

// growthFiles returns a repository with much of one thing, or nil.
func growthFiles(what string, scale int) map[string]string {
	repeat := func(count int, line func(int) string) string {
		var text strings.Builder
		for i := range count * scale {
			text.WriteString(line(i))
		}
		return text.String()
	}
	const units, manifests = "clusters/production/units.yaml", "apps/app/all.yaml"
	files := map[string]string{units: fmt.Sprintf(growthUnit, "app", "wait: true"), manifests: fmt.Sprintf(growthConfigMap, "app")}
	// chains makes units that each wait for the one before, and starts anew after so many.
	chains := func(count, length int) string {
		return repeat(count, func(i int) string {
			name, before := fmt.Sprint("unit-", i), fmt.Sprint("unit-", i-1)
			if i%length == 0 {
				before = "app"
			}
			files["apps/"+name+"/map.yaml"] = fmt.Sprintf(growthConfigMap, name)
			return fmt.Sprintf(growthUnit, name, "wait: true, dependsOn: [{name: "+before+"}]")
		})
	}
	switch what {
	case "objects":
		files[manifests] = repeat(500, func(i int) string { return fmt.Sprintf(growthConfigMap, fmt.Sprint("map-", i)) })
	case "chain":
		files[units] += chains(200, 200*scale)
	case "units":
		files[units] += chains(50, 5)
	case "keys":
		files[manifests] += repeat(3000, func(i int) string { return fmt.Sprintf("  key-%d: value\n", i) })
	case "variables":
		files[units] = fmt.Sprintf(growthUnit, "app", "postBuild: {substitute: {defined: value}}")
		files[manifests] += repeat(300, func(i int) string { return fmt.Sprintf("  key-%d: ${undefined_%[1]d}\n", i) })
	default:
		return nil
	}
	return files
}

func (s Subject) timeGrowth(ctx context.Context, way, dir string) (Run, error) {
	what, large := strings.CutSuffix(way, tenfold)
	scale := 1
	if large {
		scale = 10
	}
	files := growthFiles(what, scale)
	if files == nil {
		return Run{}, errors.New("there is no such way")
	}
	for name, text := range files {
		path := filepath.Join(repository(dir), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return Run{}, err
		}
	}
	if err := commit(ctx, repository(dir)); err != nil {
		return Run{}, err
	}
	s.Failing = what == "variables"
	args := []string{"check", "--offline"}
	if what == "units" {
		args = []string{"test", "--provider", Embedded, "--report-dir", dir}
	}
	seconds, err := s.run(exec.CommandContext(ctx, "bringup", args...), dir)
	return Run{Seconds: seconds}, err
}
