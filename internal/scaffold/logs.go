package scaffold

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/scorecard"
)

const (
	maxArms = 20 // in one experiment
	// maxLogged is the most experiments, or names of variants, in one log.
	maxLogged = 500
)

// tally is a value and its rows.
type tally struct {
	value string
	rows  int64
}

// add counts a spelling under the one that came first.
func add(tallies []tally, value string, rows int64) []tally {
	i := slices.IndexFunc(tallies, func(t tally) bool { return scorecard.SameVariant(t.value, value) })
	if i < 0 {
		return append(tallies, tally{strings.TrimSpace(value), rows})
	}
	tallies[i].rows += rows
	return tallies
}

func (d *drafter) tallies(s *source, c *column) (tallies []tally, err error) {
	label, err := c.label()
	if err != nil {
		return nil, err
	}
	err = d.query(s, label+", count(*)", "WHERE "+label+" IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1", func(row engine.Row) {
		tallies = add(tallies, row.Text(0), row.Int(1))
	})
	return tallies, err
}

// findLog sees whether a source says which variant each subject is in.
func (d *drafter) findLog(s *source) error {
	labels := filter(s.columns, func(c *column) bool {
		return c.fault == nil && c.filled > 0 && c.kind != timeKind && c.distinct <= maxLogged && (c.kind != numberKind || c.whole)
	})
	experiments := filter(labels, func(c *column) bool { return c.words.without(idWords).without(nameWords).all(experimentWords) })
	var best float64
	for _, c := range labels {
		others := filter(experiments, func(other *column) bool { return other != c && other.kind != flagKind })
		if c.distinct < 2 || c.distinct > maxArms && (len(others) == 0 || !c.words.any(variantWords)) {
			continue
		}
		score, err := d.variantScore(s, c, len(others) > 0)
		if err != nil {
			return err
		}
		if score > best {
			if best, s.variant, s.experiment = score, c, nil; len(others) > 0 {
				s.experiment = others[0]
			}
		}
	}
	if s.variant == nil {
		return nil
	}
	keys := filter(s.keys, func(k *key) bool { return k.column != s.variant && k.column != s.experiment })
	if s.isSummary(keys) {
		d.caution(s.name, &s.comments, "%q looks like a variant, but the rows seem to be totals. A scorecard needs a row for each subject, so there is no experiment.", s.variant.Name)
		s.variant, s.experiment = nil, nil
		return nil
	}
	if s.keys, s.variant.used = keys, true; s.experiment != nil {
		s.experiment.used = true
	}
	return nil
}

// variantScore weighs the evidence that a column holds variants. At 0 there is too little: products
// have variants too, and anything can have a group or a version.
func (d *drafter) variantScore(s *source, c *column, besideExperiment bool) (float64, error) {
	w := c.words.without(idWords).without(nameWords)
	strong := w.any(variantWords) && len(w.without(variantWords).without(maybeVariantWords).without(vocabulary{"is", "assigned", "exp"})) == 0 ||
		len(w) == 2 && experimentWords.has(w[0]) && w.endsIn(maybeVariantWords)
	weak := w.all(maybeVariantWords)
	if !strong && !weak && (c.kind != textKind || c.hasPlainValue) { // which spares a scan
		return 0, nil
	}
	values, err := d.tallies(s, c)
	if len(values) < 2 {
		return 0, err
	}
	every := func(holds func(string) bool) bool {
		return !slices.ContainsFunc(values, func(t tally) bool { return !holds(t.value) })
	}
	control := slices.ContainsFunc(values, func(t tally) bool { return wordsOf(t.value).any(controlValues) && wordsOf(t.value).all(armValues) })
	named := every(func(value string) bool { return wordsOf(value).any(armValues) })
	lettered := every(func(value string) bool { return utf8.RuneCountInString(value) == 1 }) || c.kind == flagKind
	even := len(values) <= 4 && float64(values[len(values)-1].rows) >= 0.9*float64(values[0].rows)
	announced := besideExperiment || s.words.any(logWords)
	ofPeople := slices.ContainsFunc(s.keys, (*key).isPerson)
	oneEach := slices.ContainsFunc(s.keys, func(k *key) bool { return k.unique && (k.isPerson() || k.words.all(idWords)) })

	switch {
	case control && (strong || weak || named),
		strong && (announced || named || lettered || oneEach || even && ofPeople),
		weak && (announced || oneEach && (lettered || even) || lettered && even && (ofPeople || s.time == nil)):
		return 1 + points(control, 4) + points(strong, 2) + points(!w.all(experimentWords), 1) + points(even, 0.5), err
	}
	return 0, err
}

// isSummary reports whether each row adds up many subjects.
func (s *source) isSummary(keys []*key) bool {
	if slices.ContainsFunc(keys, func(k *key) bool { return k.isPerson() || k.distinct > fewClasses }) {
		return false
	}
	rowADay := s.time != nil && s.time.distinct > 1 && s.rows == s.time.distinct*s.variant.distinct
	return rowADay || slices.ContainsFunc(s.free(numberKind), func(c *column) bool { return c.words.any(summaryWords) })
}
