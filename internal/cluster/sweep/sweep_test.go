package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/scratch"
)

const doomedHome = "BRINGUP_TEST_DOOMED_HOME"

// With doomedHome set, this binary is a run that dies while a program of its own is still making the cluster.
// That program only goes on once a sweep has deleted the first part.
func TestMain(m *testing.M) {
	if home := os.Getenv(doomedHome); home != "" {
		entry, err := ledger.Ledger{Dir: filepath.Join(home, "state")}.Begin("local", "staging", time.Hour)
		if err != nil {
			panic(err)
		}
		_, _, scratchErr := scratch.New()
		path := filepath.Join(home, "local", entry.Name)
		late := exec.Command("sh", "-c", `while [ -e "$1" ]; do sleep 0.05; done; sleep 0.3; : >"$1"; : >"$2"`, "sh", path, filepath.Join(home, "made"))
		if err := errors.Join(scratchErr, os.WriteFile(path, nil, 0o600), late.Start()); err != nil {
			panic(err)
		}
		os.Exit(0)
	}
	m.Run()
}

// files is a provider whose clusters are files in a folder.
type files struct {
	cluster.Provider
	dir     string
	refusal error
}

func (f *files) Delete(_ context.Context, entry *ledger.Entry) error {
	if f.refusal != nil {
		return f.refusal
	}
	return os.RemoveAll(filepath.Join(f.dir, entry.Name))
}

// marked also finds clusters without a ledger.
type marked struct {
	*files
	records []ledger.Record
	asked   bool
}

func (m *marked) Find(context.Context, cluster.Spec) ([]ledger.Record, error) {
	m.asked = true
	return m.records, nil
}

type machine struct {
	*testing.T
	home  string
	book  ledger.Ledger
	local *files
	cloud *marked
}

func newMachine(t *testing.T) *machine {
	home := t.TempDir()
	m := &machine{T: t, home: home, book: ledger.Ledger{Dir: filepath.Join(home, "state")}}
	m.local, m.cloud = &files{dir: filepath.Join(home, "local")}, &marked{files: &files{dir: filepath.Join(home, "cloud")}}
	for _, dir := range []string{"local", "cloud", "tmp"} {
		m.must(os.Mkdir(filepath.Join(home, dir), 0o700))
	}
	t.Setenv("TMPDIR", filepath.Join(home, "tmp"))
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, text string) {
	m.Helper()
	path = filepath.Join(m.home, path)
	m.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (m *machine) live(provider string, lifetime time.Duration) *ledger.Entry {
	m.Helper()
	entry, err := m.book.Begin(provider, "staging", lifetime)
	m.must(err)
	m.Cleanup(func() { _ = entry.Release() })
	m.write(filepath.Join(provider, entry.Name), "")
	return entry
}

func (m *machine) lost(provider string) string {
	m.Helper()
	entry := m.live(provider, time.Hour)
	m.must(entry.Release())
	return entry.Name
}

func (m *machine) sweep(options Options) (map[string]Action, error) {
	actions := map[string]Action{}
	options.Report = func(item Item) { actions[filepath.Base(item.Name)] = item.Action }
	err := Sweeper{Ledger: m.book, Provider: func(name string) (cluster.Provider, error) {
		if provider := map[string]cluster.Provider{"local": m.local, "cloud": m.cloud}[name]; provider != nil {
			return provider, nil
		}
		return nil, errors.New("unknown provider")
	}}.Sweep(m.Context(), options)
	return actions, err
}

func (m *machine) has(folder string, want ...string) {
	m.Helper()
	entries, err := os.ReadDir(filepath.Join(m.home, folder))
	m.must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		m.Errorf("%s has %v, want %v", folder, got, want)
	}
}

func TestOnlyLostRunsAreSwept(t *testing.T) {
	m := newMachine(t)
	lost, lostInCloud, live, overdue := m.lost("local"), m.lost("cloud"), m.live("local", time.Hour).Name, m.live("local", -time.Hour).Name
	const bystander = "bringup-production"
	m.write("local/"+bystander, "")

	actions, err := m.sweep(Options{DryRun: true})
	if m.must(err); actions[lost] != WouldRemove || actions[lostInCloud] != WouldRemove || actions[live] != Kept || actions[overdue] != Kept {
		t.Errorf("a dry run said %v", actions)
	}
	m.has("local", lost, live, overdue, bystander)
	m.has("state", lost, lostInCloud, live, overdue)

	actions, err = m.sweep(Options{})
	if m.must(err); actions[lost] != Removed || actions[lostInCloud] != Removed || len(actions) != 4 {
		t.Errorf("the sweep said %v", actions)
	}
	m.has("local", live, overdue, bystander)
	m.has("cloud")
	m.has("state", live, overdue)
	if m.cloud.asked {
		t.Error("the cloud was searched without --provider")
	}
}

func TestAnotherMachinesClustersGoOnceTheyExpire(t *testing.T) {
	m := newMachine(t)
	otherProvider, overdue := m.lost("local"), m.live("cloud", -time.Hour)
	m.cloud.records = []ledger.Record{
		overdue.Record,
		{Name: "bringup-expired", ExpiresAt: time.Now().Add(-time.Minute)},
		{Name: "bringup-fresh", ExpiresAt: time.Now().Add(time.Minute)},
		{Name: "bringup-undated"},
	}
	for _, record := range m.cloud.records {
		m.write("cloud/"+record.Name, "")
	}
	_, err := m.sweep(Options{Provider: "cloud", DryRun: true})
	m.must(err)
	m.has("cloud", overdue.Name, "bringup-expired", "bringup-fresh", "bringup-undated")

	_, err = m.sweep(Options{Provider: "cloud"})
	m.must(err)
	m.has("cloud", overdue.Name, "bringup-fresh", "bringup-undated")
	m.has("local", otherProvider)
}

func TestWhatIsNotRemovedStaysRecorded(t *testing.T) {
	m := newMachine(t)
	refused, unknown, newer := m.lost("cloud"), m.lost("future"), m.lost("local")
	m.lost("local")
	m.write("state/"+newer+"/record.json", `{"version": 2}`)
	m.cloud.refusal = errors.New("access denied")

	_, err := m.sweep(Options{})
	for _, want := range []string{refused + " was not removed: access denied", `no provider "future"`, "from a newer bringup"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
	m.has("state", refused, unknown, newer)
	m.has("local", newer)

	m.cloud.refusal = nil
	if actions, _ := m.sweep(Options{}); actions[refused] != Removed {
		t.Errorf("the second sweep said %v", actions)
	}
	m.has("cloud")
}

func TestOtherPeoplesFoldersAreNoEntries(t *testing.T) {
	m := newMachine(t)
	live := m.live("local", time.Hour)
	m.must(os.CopyFS(filepath.Join(m.book.Dir, "bringup-backupcopy"), os.DirFS(live.Dir)))
	m.write("state/bringup-production/notes.txt", "")
	m.write("state/bringup-diedatonce/lock", "")
	m.write("state/bringup-diedatonce/.record.json123", `{"vers`)
	m.write("tmp/bringup-scratch-notes/notes.txt", "")
	inUse, remove, err := scratch.New()
	m.must(err)
	defer remove()

	_, err = m.sweep(Options{})
	m.must(err)
	m.has("state", live.Name, "bringup-backupcopy", "bringup-production")
	m.has("state/bringup-production", "notes.txt")
	m.has("local", live.Name)
	m.has("tmp", filepath.Base(inUse), "bringup-scratch-notes")
}

func TestAProgramThatOutlivesItsRunLeavesNothing(t *testing.T) {
	m := newMachine(t)
	doomed := exec.Command(os.Args[0])
	doomed.Env, doomed.Stderr = append(os.Environ(), doomedHome+"="+m.home), os.Stderr
	m.must(doomed.Run())

	actions, err := m.sweep(Options{})
	if m.must(err); len(actions) != 2 {
		t.Errorf("want a cluster and a scratch folder, got %v", actions)
	}
	if _, err := os.Stat(filepath.Join(m.home, "made")); err != nil {
		t.Errorf("the sweep ended before the program did: %v", err)
	}
	m.has("local")
	m.has("state")
	m.has("tmp")
}
