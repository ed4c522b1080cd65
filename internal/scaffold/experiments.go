package scaffold

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/scorecard"
)

const (
	maxGoals = 2
	maxCuts  = 2
)

type experiment struct {
	name, key      string
	log            *source
	subject        string
	arms           []tally
	variants       []string
	control        string
	end            *calendar.Date
	goals, metrics []string
	dimensions     []string
	comments       []string
}

func (d *drafter) addExperiments() error {
	taken := names{}
	for _, log := range filter(d.sources, func(s *source) bool { return s.variant != nil }) {
		logged, err := d.logged(log)
		if err != nil {
			return err
		}
		for _, e := range logged {
			for _, arm := range e.arms {
				e.variants = append(e.variants, arm.value)
			}
			slices.Sort(e.variants)
			if len(e.variants) < 2 || len(e.variants) > maxArms || strings.ContainsFunc(strings.Join(e.variants, ""), unicode.IsControl) {
				d.caution(log.name, &log.comments, "Left out experiment %q: it needs 2 to %d variants with printable names, and has %.20q.",
					e.key, maxArms, e.variants[:min(len(e.variants), 3)])
				continue
			}
			e.name = taken.claim(wordsOf(e.key).or(log.name).name())
			d.chooseSubject(e)
			d.chooseControl(e)
			d.chooseMetrics(e)
			e.dimensions = d.cuts(log, e.subject, maxCuts)
			d.experiments = append(d.experiments, e)
		}
	}
	return nil
}

// logged returns the experiments of a log in order of their keys, each with its arms.
func (d *drafter) logged(log *source) (logged []*experiment, err error) {
	d.engine.Progress("Listing the experiments of "+log.name, 0, 0)
	variant, err := log.variant.label()
	name, where := "''", fmt.Sprintf("WHERE trim(%s) <> ''", variant)
	if err == nil && log.experiment != nil {
		name, err = log.experiment.label()
		where += fmt.Sprintf(" AND trim(%s) <> ''", name)
	}
	if err != nil {
		return nil, err
	}
	err = d.query(log, name+", "+variant+", count(*)", where+" GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2", func(row engine.Row) {
		i := slices.IndexFunc(logged, func(e *experiment) bool { return scorecard.SameVariant(e.key, row.Text(0)) })
		if i < 0 {
			i, logged = len(logged), append(logged, &experiment{key: strings.TrimSpace(row.Text(0)), log: log})
		}
		logged[i].arms = add(logged[i].arms, row.Text(1), row.Int(2))
	})
	slices.SortFunc(logged, func(a, b *experiment) int { return strings.Compare(a.key, b.key) })
	return logged, err
}

func (d *drafter) chooseSubject(e *experiment) {
	keys := ranked(filter(e.log.keys, func(k *key) bool { return k.isPerson() || k.unique || k.distinct > fewClasses }), func(k *key) float64 {
		return points(k.isPerson(), 1) - 1/float64(k.distinct+1)
	})
	if len(keys) == 0 {
		keys = e.log.keys
	}
	if len(keys) == 0 {
		d.caution(e.name, &e.comments, "No column looks like an id, so each row counts as one subject.")
		return
	}
	if e.subject = keys[0].subject.name(); len(e.log.keys) > 1 || !keys[0].isPerson() && !keys[0].unique {
		d.caution(e.name, &e.comments, "Took %s for the subject that was randomised; change `subject` if it was another.", e.subject)
	}
}

func (d *drafter) chooseControl(e *experiment) {
	if usual := scorecard.UsualControl(e.variants); usual >= 0 {
		e.control = e.variants[usual]
		return
	}
	e.control = ranked(e.variants, func(name string) float64 { return points(wordsOf(name).any(incumbentValues), 1) })[0]
	d.caution(e.name, &e.comments, "No variant is named like a control, so %q is a guess. If it is wrong, every lift is the wrong way round: change `control`.", e.control)
}

func (d *drafter) chooseMetrics(e *experiment) {
	reaching := filter(d.metrics, e.measures)
	e.end = lastDay(append([]*metric{e.log.metrics[0]}, reaching...))
	if len(reaching) == 0 {
		e.metrics = []string{e.log.metrics[0].name}
		d.caution(e.name, &e.comments, "No source has outcomes for its subjects, so its scorecard only checks the split. Add a source of their events, and metrics on it.")
		return
	}
	goals := filter(reaching, func(m *metric) bool { return m.isOutcome(e.subject) })
	goals = ranked(goals, func(m *metric) float64 {
		return points(!m.lower, 4) + points(m.source.hasValues(), 2) + points(m.agg != "sum", 1)
	})
	if len(goals) == 0 {
		// With nothing else to go by, a flat file's outcome is its last column.
		goals = reaching[len(reaching)-1:]
	}
	goals = goals[:min(len(goals), maxGoals)]
	for _, m := range reaching {
		if slices.Contains(goals, m) {
			e.goals = append(e.goals, m.name)
		} else {
			e.metrics = append(e.metrics, m.name)
		}
	}
}

// lastDay returns where the metrics' data ends, if all of it is finished.
func lastDay(metrics []*metric) (last *calendar.Date) {
	for _, m := range metrics {
		switch days, timed := m.source.days(); {
		case timed && !m.source.finished:
			return nil
		case timed && (last == nil || days.To > *last):
			last = &days.To
		}
	}
	return last
}

// measures reports whether a metric can tell the experiment's arms apart.
func (e *experiment) measures(m *metric) bool {
	own := m.source.key(e.subject)
	switch {
	case m.source == e.log && m.column == nil:
		// Where the log also holds the events, their number is an outcome.
		return own != nil && !own.unique && e.log.experiment == nil && e.log.hasValues() && m.subject != e.subject
	case m.source == e.log:
		return true
	case own == nil || m.source.variant != nil:
		return false
	case len(own.describes) > 0:
		// Such a row is dated when its subject was new, which is before the exposure, so it would never count.
		return m.source.time == nil && m.column != nil
	}
	return m.subject == "" || m.subject == e.subject
}

func (m *metric) isOutcome(subject string) bool {
	if m.column == nil {
		return m.subject != "" && m.subject == subject
	}
	return m.column.words.any(outcomeWords) || m.agg == "sum" && m.column.words.any(moneyWords)
}
