package monitor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// outage is days on which a source has no rows. No band judges those, yet they are the largest drop there is.
type outage struct {
	source *configs.Source
	days   calendar.Range
}

// outages returns those that reach into some days, but for what chance explains in a source with few rows.
func (d *daily) outages(ctx context.Context, days calendar.Range) (found []outage, _ error) {
	for _, empty := range d.empties {
		gaps := slices.DeleteFunc(slices.Clone(empty.gaps), func(day calendar.Date) bool { return day > days.To || isExcepted(empty.source.Checks, day) })
		if len(gaps) == 0 || gaps[len(gaps)-1] < days.From {
			continue
		}
		read := metrics.Inspection{Model: d.model, Source: empty.source, Days: calendar.Range{From: max(empty.from, days.From-band.Memory), To: days.To}}
		byDay, err := read.Fillings(ctx, nil)
		if err != nil {
			return nil, err
		}
		points := judgeRows(byDay, read.Days)
		for _, day := range gaps {
			if day < read.Days.From || points[day-read.Days.From].Status != band.Low {
				continue
			}
			if last := len(found) - 1; last >= 0 && found[last].source == empty.source && day <= found[last].days.To+nearDays {
				found[last].days.To = day
			} else {
				found = append(found, outage{empty.source, calendar.Range{From: day, To: day}})
			}
		}
	}
	return slices.DeleteFunc(found, func(o outage) bool { return o.days.To < days.From }), nil
}

func (o outage) stored() store.Departure {
	return store.Departure{Series: "no rows in " + strings.ToLower(o.source.Name), Days: o.days}
}

func (o outage) story(label string) story {
	when := "on " + dated(o.days.From)
	if o.days.To > o.days.From {
		when = fmt.Sprintf("from %s to %s", dated(o.days.From), dated(o.days.To))
	}
	return story{fmt.Sprintf("%s has no data %s", label, when), []string{
		fmt.Sprintf("Source %s has no rows then, where it usually has some: either they did not load, or nothing happened.", o.source.Name),
	}}
}
