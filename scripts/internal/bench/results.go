package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// baselines says what each way is compared with.
var baselines = map[string]string{
	Kind: Stock, Embedded: Stock, KindWarm: StockSlow, EmbeddedCold: StockSlow, CheckCold: Script, CheckWarm: Script, Diff: CheckWarm, Gate: GateAlone,
}

// Results holds each way's runs.
type Results map[string][]Run

// Medians returns each way's median time, to a hundredth of a second.
func (r Results) Medians() map[string]float64 {
	medians := map[string]float64{}
	for way, runs := range r {
		medians[way] = math.Round(median(totals(runs))*100) / 100
	}
	return medians
}

// Summary shows, for each of the ways, its runs, how it compares with its baseline, and its stages' medians.
func (r Results) Summary(ways []string) string {
	var text strings.Builder
	medians := r.Medians()
	for _, way := range ways {
		fmt.Fprintf(&text, "%s: %.2f s, the median of %.2f", way, medians[way], totals(r[way]))
		if baseline, measured := medians[baselines[way]]; measured {
			fmt.Fprintf(&text, ", %.1f times as fast as %s", baseline/medians[way], baselines[way])
		}
		if tenth, measured := medians[strings.TrimSuffix(way, tenfold)]; measured && strings.HasSuffix(way, tenfold) {
			fmt.Fprintf(&text, ", %.1f times as long as with a tenth of the input", medians[way]/tenth)
		}
		text.WriteString("\n")
		for _, stage := range medianStages(r[way]) {
			fmt.Fprintf(&text, "  %6.1f s  %s\n", stage.Seconds, stage.Name)
		}
	}
	return text.String()
}

func totals(runs []Run) (seconds []float64) {
	for _, run := range runs {
		seconds = append(seconds, run.Seconds)
	}
	return seconds
}

func medianStages(runs []Run) (stages []Stage) {
	times := map[string][]float64{}
	for _, run := range runs {
		for _, stage := range run.Stages {
			if times[stage.Name] == nil {
				stages = append(stages, stage)
			}
			times[stage.Name] = append(times[stage.Name], stage.Seconds)
		}
	}
	for i := range stages {
		stages[i].Seconds = median(times[stages[i].Name])
	}
	return stages
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
