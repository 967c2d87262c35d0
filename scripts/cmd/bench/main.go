// Command bench times the stock recipe beside bringup. scripts/bench starts it in the lab, in the checkout's folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/bringup-dev/bringup/scripts/internal/bench"
	"github.com/bringup-dev/bringup/scripts/internal/command"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	rounds := flag.Int("runs", 3, "how often to run each way")
	ways := flag.String("ways", "stock,kind,embedded,stock-slow,kind-warm,embedded-cold,script,check-cold,check-warm,diff,gate,gate-alone,"+bench.Growth, "the ways to run, in turn")
	failing := flag.Bool("failing", false, "time a repository with a chart version that does not exist, and write out/bench-failing.json")
	flag.Parse()
	if err := run(bench.Subject{Checkout: ".", Failing: *failing}, strings.Split(*ways, ","), *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(subject bench.Subject, ways []string, rounds int) error {
	if rounds < 1 || flag.NArg() > 0 {
		return errors.New("usage: scripts/bench [-runs N] [-ways WAY,...] [-failing], with N at least 1")
	}
	ctx, cancel := signal.NotifyContext(context.Background(), command.Stops...)
	defer cancel()
	out, err := filepath.Abs("out/bench")
	if err != nil {
		return err
	}
	if subject.Failing {
		out += "-failing"
	}
	// An earlier result must not pass for this one's.
	if err := errors.Join(os.RemoveAll(out), os.RemoveAll(out+".json")); err != nil {
		return err
	}
	results := bench.Results{}
	for round := 1; round <= rounds; round++ {
		for _, way := range ways {
			timed, err := subject.Time(ctx, way, filepath.Join(out, fmt.Sprintf("%s-%d", way, round)))
			if err != nil {
				return fmt.Errorf("%s, run %d: %w", way, round, err)
			}
			log.Printf("%s, run %d of %d: %.1f s", way, round, rounds, timed.Seconds)
			results[way] = append(results[way], timed)
		}
	}
	fmt.Print(results.Summary(ways))
	medians, err := json.Marshal(results.Medians())
	if err != nil {
		return err
	}
	return os.WriteFile(out+".json", append(medians, '\n'), 0o644)
}
