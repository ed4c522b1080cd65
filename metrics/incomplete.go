package metrics

import (
	"context"
	"fmt"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
)

// Lack says in words how far a source is complete.
type Lack struct{ Source, Text string }

// Incomplete says, for each of the metrics' sources that is not complete through a day, how far it is.
// An assignment log only has to have reached the day, since its last rows may be its last for good.
func (m *Model) Incomplete(ctx context.Context, names []configs.Text, logs []*configs.Source, day calendar.Date) ([]Lack, error) {
	var lowered []*Metric
	for _, name := range names {
		metric, err := m.Metric(name)
		if err != nil {
			return nil, err
		}
		lowered = append(lowered, metric)
	}
	coverages, err := m.Coverages(ctx, lowered)
	if err != nil {
		return nil, err
	}
	var lacking []Lack
	lacks := func(c *Coverage, through calendar.Date) {
		switch {
		case c.Known.Days() <= 0:
			lacking = append(lacking, Lack{c.Source.Name, c.Of + " has no rows"})
		case through < day:
			lacking = append(lacking, Lack{c.Source.Name, fmt.Sprintf("%s is complete only through %s", c.Of, through)})
		}
	}
	for _, c := range coverages {
		lacks(c, c.Loaded.To)
	}
	// A table of subjects does not set a report's day, but a count of its late rows would still be a false drop.
	for _, metric := range lowered {
		for _, a := range metric.Aggregates {
			if len(a.Source.Describes) > 0 && a.hasDays() && !m.isPlan(metric, a) {
				c, err := m.Latest(ctx, a)
				if err != nil {
					return nil, err
				}
				lacks(c, c.Loaded.To)
			}
		}
	}
	for _, log := range logs {
		if log.Time.IsSet() && !log.Complete.All {
			c, err := m.SourceCoverage(ctx, log)
			if err != nil {
				return nil, err
			}
			lacks(c, c.Known.To)
		}
	}
	return lacking, nil
}
