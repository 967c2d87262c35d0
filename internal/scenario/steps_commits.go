package scenario

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

const drillCommit fact = "commit"

func commitSteps() topic {
	return topic{
		title: "Drills: commits",
		intro: "A commit goes to the copy that the cluster is served, never to your repository, and its step does not wait for Flux. " +
			"A drill runs alone. Afterwards bringup undoes it, and fails it if the cluster does not recover.",
		steps: []*definition{{
			syntax:  `a commit replaces "OLD" with "NEW" in "FILE"`,
			doc:     "FILE is relative to the repository, and must hold the text.",
			example: `When a commit replaces "replicas: 2" with "replicas: 3" in "apps/web.yaml"`,
			tags:    []string{serialTag}, untimed: true, gives: drillCommit, run: (*trial).commitReplacement,
		}, {
			syntax:  "a commit removes the CNI",
			doc:     "Takes the HelmRelease or DaemonSet that installs it out of its file.",
			example: "When a commit removes the CNI",
			tags:    []string{serialTag, Workloads}, untimed: true, gives: drillCommit, run: (*trial).commitWithoutCNI,
		}, {
			syntax:  "the next commit restores the repository",
			doc:     "Reverts the scenario's commits. Only Flux applies it: bringup repairs nothing.",
			example: "When the next commit restores the repository",
			tags:    []string{serialTag}, untimed: true, uses: []fact{drillCommit}, run: (*trial).revert,
		}, {
			syntax:  "every unit is Ready again",
			doc:     "Each is Ready with the latest commit, and its workloads are healthy.",
			example: "Then every unit is Ready again within 5m",
			tags:    []string{serialTag}, run: (*trial).readyAgain,
		}},
	}
}

func (t *trial) readyAgain(ctx context.Context, _ arguments) error {
	return t.awaitRecovery(ctx, time.Until(t.deadline))
}

func (t *trial) commitReplacement(ctx context.Context, args arguments) error {
	file, found := t.Drill.Repository().Files.Get(path.Clean(args["FILE"]))
	switch {
	case !found:
		return fmt.Errorf("the repository has no file %s", args["FILE"])
	case !bytes.Contains(file.Data, []byte(args["OLD"])):
		return fmt.Errorf("%s does not hold %q", file.Path, args["OLD"])
	}
	file.Data = bytes.ReplaceAll(file.Data, []byte(args["OLD"]), []byte(args["NEW"]))
	return t.commit(ctx, file)
}

func (t *trial) commitWithoutCNI(ctx context.Context, _ arguments) error {
	const instead = `break the network with: a commit replaces "OLD" with "NEW" in "FILE"`
	repository := t.Drill.Repository()
	changed := map[string]snapshot.File{}
	for _, o := range repository.CNI() {
		file, found := changed[o.File]
		if !found {
			file, found = repository.Files.Get(o.File)
		}
		if owner := repository.Owner(o.ID); !found || owner == nil || !owner.ID.Is(object.Kustomization) {
			return fmt.Errorf("%s is no document of a file in this repository; %s", o.ID, instead)
		}
		file.Data = blankDocument(file.Data, o.Line)
		changed[o.File] = file
	}
	if len(changed) == 0 {
		return errors.New("bringup finds no CNI in the repository; " + instead)
	}
	var files []snapshot.File
	for _, file := range changed {
		files = append(files, file)
	}
	if err := t.commit(ctx, files...); err != nil {
		return err
	}
	// Flux would refuse such a commit, and the network would never break.
	for _, f := range t.Drill.Repository().Findings {
		if f.Severity == finding.Error && !finding.HasErrors(repository.Findings) {
			return fmt.Errorf("without the CNI, the repository does not build (%s: %s); %s", f.Place(), f.Message, instead)
		}
	}
	return nil
}

// blankDocument empties the lines of the YAML document that has a line, so that the others keep their numbers.
func blankDocument(data []byte, line int) []byte {
	lines := slices.Collect(bytes.Lines(data))
	within := func(i int) bool { return i >= 0 && i < len(lines) && !bytes.HasPrefix(lines[i], []byte("---")) }
	for i := line - 1; within(i); i-- {
		lines[i] = []byte("\n")
	}
	for i := line; within(i); i++ {
		lines[i] = []byte("\n")
	}
	return bytes.Join(lines, nil)
}
