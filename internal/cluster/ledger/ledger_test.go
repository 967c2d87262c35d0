package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

const writerLedger = "BRINGUP_TEST_WRITER_LEDGER"

// With writerLedger set, this binary is a run that stores facts until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(writerLedger); dir != "" {
		entry, err := Ledger{dir}.Begin("kind", "staging", time.Hour)
		for n := 0; err == nil; n++ {
			if err = entry.Remember("padding", strings.Repeat("x", 1<<18+n)); n == 0 {
				fmt.Println(entry.Name)
			}
		}
		panic(err)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func list(t *testing.T, book Ledger) []Stored {
	t.Helper()
	entries, err := book.List()
	must(t, err)
	return entries
}

func TestAVersion1RecordOpens(t *testing.T) {
	book := Ledger{t.TempDir()}
	must(t, os.CopyFS(book.Dir, os.DirFS("testdata/version-1")))
	entry, err := book.Take("bringup-abcdefg234")
	must(t, err)
	made := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	want := Record{
		Version: 1, Name: "bringup-abcdefg234", Provider: "kind", Owner: "ci@runner", Env: "staging",
		CreatedAt: made, ExpiresAt: made.Add(8 * time.Hour), Facts: map[string]string{"dockerEngine": "engine-1"},
	}
	if !reflect.DeepEqual(entry.Record, want) {
		t.Errorf("got %+v, want %+v", entry.Record, want)
	}
	must(t, entry.Release())
}

func TestAnEntryHasItsOwnerAndExpiryFromTheStart(t *testing.T) {
	t.Setenv("BRINGUP_OWNER", "nightly")
	book := Ledger{filepath.Join(t.TempDir(), "state")}
	if entries := list(t, book); len(entries) > 0 {
		t.Fatalf("a ledger that was never used has %+v", entries)
	}
	entry, err := book.Begin("kind", "staging", time.Hour)
	must(t, err)
	stored := list(t, book)[0]
	if !stored.Live || stored.Owner != "nightly" || stored.Expired() || stored.ExpiresAt.Sub(stored.CreatedAt) != time.Hour {
		t.Errorf("stored %+v", stored)
	}
	if info, err := os.Stat(entry.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is not private: %v, %v", info, err)
	}
	if _, err := book.Take(entry.Name); !errors.Is(err, ErrHeld) {
		t.Errorf("taking a live entry: %v", err)
	}
	must(t, entry.Remove())
	if _, err := book.Take(entry.Name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("taking a removed entry: %v", err)
	}
}

func TestARecordSurvivesAKillInTheMiddleOfAWrite(t *testing.T) {
	book := Ledger{t.TempDir()}
	for round := range 10 {
		writer := exec.Command(os.Args[0])
		writer.Env = append(os.Environ(), writerLedger+"="+book.Dir)
		stdout, err := writer.StdoutPipe()
		must(t, errors.Join(err, writer.Start()))
		name, err := bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		time.Sleep(time.Duration(round) * time.Millisecond)
		must(t, writer.Process.Kill())
		_ = writer.Wait()

		entry, err := book.Take(strings.TrimSpace(name))
		must(t, err)
		if len(entry.Facts["padding"]) < 1<<18 {
			t.Fatalf("the record was cut short: %d bytes", len(entry.Facts["padding"]))
		}
		must(t, entry.Remove())
	}
	if left, _ := os.ReadDir(book.Dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestARecordThatCannotBeReadSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "name": []}`: "from a newer bringup",
		`{"version": 1, "na`:         "is damaged",
		`{}`:                         "has no version",
	} {
		book := Ledger{t.TempDir()}
		must(t, os.CopyFS(book.Dir, os.DirFS("testdata/version-1")))
		path := filepath.Join(book.Dir, "bringup-abcdefg234", recordFile)
		must(t, os.WriteFile(path, []byte(text), 0o600))
		_, takeErr := book.Take("bringup-abcdefg234")
		for _, err := range []error{takeErr, list(t, book)[0].Err} {
			if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, path) {
				t.Errorf("%s: got %v, want its path and %q", text, err, want)
			}
		}
	}
}

func TestAnEntryThatIsBeingMadeIsNeverTakenForLost(t *testing.T) {
	book := Ledger{t.TempDir()}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 25 {
				entry, err := book.Begin("kind", "staging", time.Hour)
				if err == nil {
					err = entry.Remove()
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { runs.Wait(); close(done) }()
	for {
		for _, stored := range list(t, book) {
			if !stored.Live {
				t.Errorf("%s looks lost", stored.Name)
			}
		}
		select {
		case <-done:
			return
		case <-time.After(100 * time.Microsecond):
		}
	}
}
