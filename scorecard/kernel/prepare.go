package kernel

import (
	"strconv"

	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// maxCubeCells bounds the cells of a cube that crosses several cuts. One fold then serves them all.
const maxCubeCells = 1024

// prepare settles what depends on the values that the scan met.
func (x *experiment) prepare() error {
	x.nameArms()
	for i := range x.cuts {
		x.nameSegments(&x.cuts[i])
	}
	labels := []string{""}
	if x.Strata != nil {
		labels = x.cuts[len(x.Cuts)].segments
	}
	if err := x.CheckCells(len(labels), func(cut int) int { return len(x.cuts[cut].segments) }); err != nil {
		return err
	}
	for period := range len(x.splits) + 1 {
		for _, label := range labels {
			x.strata = append(x.strata, plan.Stratum{Period: period, Label: label})
		}
	}

	x.cubes = [][]int{nil}
	cells := len(x.strata)
	for i, c := range x.cuts[:len(x.Cuts)] {
		if c.kind.CutsEvents() {
			continue
		}
		if cells *= len(c.segments); cells > maxCubeCells {
			x.cubes, cells = append(x.cubes, nil), len(x.strata)*len(c.segments)
		}
		x.cubes[len(x.cubes)-1] = append(x.cubes[len(x.cubes)-1], i)
	}
	return nil
}

// nameArms numbers the planned variants first, and then the others that the log has.
func (x *experiment) nameArms() {
	arms := map[string]int32{"": blankArm}
	arm := func(name string) int32 {
		name = plan.FoldName(name)
		if _, ok := arms[name]; !ok {
			arms[name], x.armNames = int32(len(x.armNames)), append(x.armNames, name)
		}
		return arms[name]
	}
	for _, name := range x.Variants {
		arm(name)
	}
	for _, name := range x.variant.dictionary.Texts {
		x.armOf = append(x.armOf, arm(name))
	}
}

func (x *experiment) nameSegments(c *cut) {
	switch c.kind {
	case plan.OfEvent:
		c.mergeSegments()
	case plan.SinceEntry:
		for day := range x.endDay - x.firstDay {
			c.segments = append(c.segments, strconv.Itoa(day))
		}
	case plan.OfExperiment:
		c.segments = []string{""}
		for _, name := range c.other.Variants {
			c.segments = append(c.segments, plan.FoldName(name))
		}
	default:
		c.segments = c.labels[0].dictionary.Texts
	}
}

func (c *cut) mergeSegments() {
	index := map[string]int32{}
	for _, l := range c.labels {
		segmentOf := make([]int32, len(l.dictionary.Texts))
		for code, text := range l.dictionary.Texts {
			if _, ok := index[text]; !ok {
				index[text], c.segments = int32(len(c.segments)), append(c.segments, text)
			}
			segmentOf[code] = index[text]
		}
		c.segmentOf = append(c.segmentOf, segmentOf)
	}
}
