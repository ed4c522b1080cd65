package configs

import (
	"fmt"
	"slices"
	"time"
)

// Split is the variants' weights from a moment on.
type Split struct {
	From time.Time
	// Weights follow the experiment's variants, and sum to 1. A variant that gets nobody has 0.
	Weights []float64
}

const maxSplits = 100

func (e *Experiment) readSplits(list value) {
	const example = "[{from: 2026-03-08, variants: {control: 50, treatment: 50}}]"
	items := list.items()
	if len(items) > maxSplits {
		list.refuse(fmt.Sprintf("there are more than %d splits", maxSplits), "merge the periods that have the same weights")
		return
	}
	for _, item := range items {
		f := item.fields(example, "from", "variants")
		from, at := f.need("from", "say when this split began: 2026-03-08, or 2026-03-08 14:30").moment()
		variants, planned := f.need("variants", "for example: "+example).variants()
		if len(variants) == 0 || len(e.Variants) == 0 || !at.IsSet() {
			continue
		}
		split := Split{From: from, Weights: make([]float64, len(e.Variants))}
		for _, variant := range variants {
			i := slices.IndexFunc(e.Variants, func(have Variant) bool { return fold(have.Name) == fold(variant.Name) })
			if i < 0 {
				f.get("variants").refuse(fmt.Sprintf("unknown variant %q", shorten(variant.Name)), "list every variant under the experiment's own `variants`")
				continue
			}
			split.Weights[i] = variant.Weight
		}
		switch {
		case !planned:
			f.get("variants").refuse("a split needs weights", "for example: {control: 50, treatment: 50}")
		case len(e.Splits) > 0 && !from.After(e.Splits[len(e.Splits)-1].From):
			f.fault(at, 0, "this split does not begin after the one before it", "list the splits in order of time")
		case e.End != nil && !from.Before((*e.End + 1).Start(list.project.Timezone)):
			f.fault(at, 0, fmt.Sprintf("this split begins after the experiment's end, %s", e.End), "remove it; a launch is no part of the experiment")
		default:
			e.Splits = append(e.Splits, split)
		}
	}
}

// WeightsAt returns the variants' weights at a moment.
func (e *Experiment) WeightsAt(at time.Time) []float64 {
	for _, split := range slices.Backward(e.Splits) {
		if !at.Before(split.From) {
			return split.Weights
		}
	}
	weights := make([]float64, len(e.Variants))
	for i, variant := range e.Variants {
		weights[i] = variant.Weight
	}
	return weights
}
