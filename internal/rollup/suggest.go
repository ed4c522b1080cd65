package rollup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
)

// Suggestions are rollups that the project lacks, the most useful first.
type Suggestions struct {
	Rollups []*Suggestion `json:"rollups"`
	// Notes say what none of them helps.
	Notes []string `json:"notes"`
}

// Suggestion is a rollup, and what it would serve.
type Suggestion struct {
	Name       string   `json:"name"`
	Source     string   `json:"source"`
	Dimensions []string `json:"dimensions"`
	Rows       int64    `json:"rows"`
	SourceRows int64    `json:"source_rows"`
	Reports    []string `json:"reports"`
	Queries    int      `json:"queries"`
	Seconds    float64  `json:"query_seconds"`
}

// These say when a rollup is worth having, and when two are better as one. Any of fewRows is quick to read.
const (
	fewRows        = 20_000
	manyRows       = 500_000
	leastShrinkage = 2
	ampleShrinkage = 20
	// mostWeighed bounds the needs that are looked into, since each takes a read or two of its source.
	mostWeighed = 12
)

type suggester struct {
	Suggestions
	ctx   context.Context
	model *metrics.Model
	needs []*Suggestion
}

// Suggest proposes rollups for the reports, and for the logged reads.
func Suggest(ctx context.Context, m *metrics.Model, log []metrics.Use) (*Suggestions, error) {
	s := &suggester{Suggestions{[]*Suggestion{}, []string{}}, ctx, m, nil}
	for _, report := range m.Project.Reports.All() {
		statements, err := reports.Explain(ctx, m, report, nil)
		if err != nil {
			s.note("Report %s is left out: %s.", report.Name, metrics.Cause(err))
		}
		for _, statement := range statements {
			if need := s.needOf(statement.Use); need != nil {
				need.Reports = grid.AppendNew(need.Reports, report.Name)
			}
		}
	}
	for _, use := range log {
		if need := s.needOf(use); need != nil {
			need.Queries, need.Seconds = need.Queries+1, need.Seconds+use.Seconds
		}
	}
	slices.SortStableFunc(s.needs, func(a, b *Suggestion) int {
		return cmp.Or(len(b.Reports)-len(a.Reports), cmp.Compare(b.Seconds, a.Seconds))
	})
	weighed := 0
	for _, need := range s.needs {
		if i := slices.IndexFunc(s.Rollups, func(r *Suggestion) bool { return r.Source == need.Source && hasAll(r.Dimensions, need.Dimensions) }); i >= 0 {
			s.Rollups[i].serve(need)
		} else if weighed++; weighed <= mostWeighed {
			s.weigh(need)
		}
	}
	if weighed > mostWeighed {
		s.note("Not looked into: %s of dimensions that took less time.", grid.Plural(weighed-mostWeighed, "set"))
	}
	s.name()
	return &s.Suggestions, ctx.Err()
}

func (s *suggester) note(format string, args ...any) {
	s.Notes = grid.AppendNew(s.Notes, fmt.Sprintf(format, args...))
}

func hasAll(have, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(have, name) })
}

// needOf returns the need that a use adds to, or nil if no rollup could serve it, or one of the project's does.
func (s *suggester) needOf(use metrics.Use) *Suggestion {
	source, ok := s.model.Project.Sources.Get(use.Source)
	if !ok || !use.Rollable || len(s.fullNames(source, texts(use.Dimensions))) < len(use.Dimensions) {
		return nil
	}
	if slices.ContainsFunc(s.model.Project.Rollups.All(), func(r *configs.Rollup) bool {
		return strings.EqualFold(r.Source.Value, source.Name) && hasAll(s.fullNames(source, r.Dimensions), use.Dimensions)
	}) {
		return nil
	}
	at := slices.IndexFunc(s.needs, func(n *Suggestion) bool { return n.Source == source.Name && slices.Equal(n.Dimensions, use.Dimensions) })
	if at < 0 {
		at, s.needs = len(s.needs), append(s.needs, &Suggestion{Source: source.Name, Dimensions: append([]string{}, use.Dimensions...), Reports: []string{}})
	}
	return s.needs[at]
}

func texts(values []string) (all []configs.Text) {
	for _, value := range values {
		all = append(all, configs.Text{Value: value})
	}
	return all
}

// fullNames leaves out what is no longer a dimension.
func (s *suggester) fullNames(source *configs.Source, names []configs.Text) (full []string) {
	for _, name := range names {
		if name, ok := s.model.FullName(source, name.Value); ok {
			full = append(full, name)
		}
	}
	return full
}

func (r *Suggestion) serve(need *Suggestion) {
	r.Reports, r.Queries, r.Seconds = grid.AppendNew(r.Reports, need.Reports...), r.Queries+need.Queries, r.Seconds+need.Seconds
}

func (s *suggester) size(source string, dimensions []string) (rows, sourceRows int64, err error) {
	s.model.Engine.Progress("Sizing a rollup of "+source, 0, 0)
	return s.model.RollupSize(s.ctx, &configs.Rollup{Source: configs.Text{Value: source}, Dimensions: texts(dimensions)})
}

// weigh widens a suggestion to meet a need where that leaves it small, and otherwise makes one of the need.
func (s *suggester) weigh(need *Suggestion) {
	for _, r := range s.Rollups {
		if r.Source != need.Source {
			continue
		}
		both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Dimensions, need.Dimensions))))
		rows, sourceRows, err := s.size(r.Source, both)
		if err == nil && rows <= max(fewRows, min(sourceRows/ampleShrinkage, manyRows)) {
			r.Dimensions, r.Rows = both, rows
			r.serve(need)
			return
		}
	}
	var err error
	switch need.Rows, need.SourceRows, err = s.size(need.Source, need.Dimensions); {
	case err != nil:
		s.note("No rollup of %s by %s: %s.", need.Source, need.by(", "), metrics.Cause(err))
	case need.Rows > max(fewRows, need.SourceRows/leastShrinkage), need.Rows >= need.SourceRows && len(need.Dimensions) == 0:
		s.note("No rollup of %s by %s: it would have %s, and the source has only %s.", need.Source, need.by(", "), grid.Plural(need.Rows, "row"), grid.Plural(need.SourceRows, "row"))
	default:
		s.Rollups = append(s.Rollups, need)
	}
}

func (r *Suggestion) by(separator string) string {
	return cmp.Or(strings.Join(r.Dimensions, separator), "day")
}

var (
	unfitForName = regexp.MustCompile(`[^a-z0-9]+`)
	plainInYAML  = regexp.MustCompile(`^\pL[\pL\pN_.]*$`)
)

func (s *suggester) name() {
	var taken []string
	for _, r := range s.Rollups {
		stem := strings.Trim(unfitForName.ReplaceAllString(strings.ToLower(fmt.Sprintf("%s by %.40s", r.Source, r.by(" "))), "_"), "_")
		r.Name = stem
		for n := 2; ; n++ {
			if _, defined := s.model.Project.Rollups.Get(r.Name); !defined && !slices.Contains(taken, r.Name) {
				break
			}
			r.Name = fmt.Sprint(stem, "_", n)
		}
		taken = append(taken, r.Name)
	}
}

// YAML writes the suggestions to be pasted into a project, with the reasons as comments.
func (s *Suggestions) YAML() string {
	quote := func(name string) string {
		if plainInYAML.MatchString(name) && !strings.EqualFold(name, "null") {
			return name
		}
		return strconv.Quote(name)
	}
	text := "rollups:\n"
	if len(s.Rollups) == 0 {
		text = "# No report or logged query would gain from another rollup.\n"
	}
	for _, r := range s.Rollups {
		var uses, dimensions []string
		for _, report := range r.Reports {
			uses = append(uses, "report "+report)
		}
		if r.Queries > 0 {
			uses = append(uses, fmt.Sprintf("%s that took %.1f s", grid.Plural(r.Queries, "logged read"), r.Seconds))
		}
		for _, name := range r.Dimensions {
			dimensions = append(dimensions, quote(name))
		}
		text += fmt.Sprintf("  # %s in place of %s. For %s.\n  %s: {source: %s, dimensions: [%s]}\n",
			grid.Plural(r.Rows, "row"), grid.Plural(r.SourceRows, "row"), strings.Join(uses, ", "), r.Name, quote(r.Source), strings.Join(dimensions, ", "))
	}
	for _, note := range s.Notes {
		text += "# " + note + "\n"
	}
	return text
}
