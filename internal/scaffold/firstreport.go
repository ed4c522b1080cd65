package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/metrics"
)

const (
	maxFirstCuts = 2
	firstTop     = 5
	// A dimension with more values than this is a poor first cut.
	maxCutValues = 300
)

// FirstReport is a report drafted from the metrics and dimensions that a source already has.
type FirstReport struct {
	Name string
	// YAML is its entry under `reports`, not indented.
	YAML []byte
}

// isSparse reports whether too few of a span's days have rows for a week to mean anything.
func isSparse(span, withRows int) bool { return withRows > 2 && span > 20*withRows }

// periodsFor returns the periods and comparisons that data of so many days can fill.
func periodsFor(span int, sparse bool) (periods, compare []string) {
	switch {
	case sparse:
		return []string{"mtd", "qtd", "ytd"}, []string{"mom", "yoy"}
	case span > 366:
		return []string{"week", "mtd", "ytd"}, []string{"wow", "yoy"}
	case span > 62:
		return []string{"week", "mtd"}, []string{"wow", "mom"}
	case span > 21:
		return []string{"week"}, []string{"wow"}
	}
	return []string{"day"}, []string{"dod"}
}

// NewFirstReport drafts a report on the named source.
func NewFirstReport(ctx context.Context, model *metrics.Model, name string) (*FirstReport, error) {
	source, ok := model.Project.Sources.Get(name)
	switch {
	case !ok:
		return nil, fmt.Errorf("unknown source %q; %s", name, configs.Suggest(name, "sources", model.Project.Sources.Names()))
	case !source.Time.IsSet() && source.Valid == nil:
		return nil, fmt.Errorf("source %q has no `time`, so it has no periods to report on; name its date column with `time`", source.Name)
	}
	shown, err := metricsOf(model, source)
	if err != nil {
		return nil, err
	}
	coverage, err := model.Coverage(ctx, shown[0].Aggregates[0])
	if err != nil {
		return nil, err
	}
	cuts, err := firstCuts(ctx, model, source)
	if err != nil {
		return nil, err
	}
	span := coverage.Known.Days()
	sparse := isSparse(span, len(coverage.Days)) || source.Grain != ""
	periods, compare := periodsFor(span, sparse)
	var names []string
	for _, metric := range shown {
		if names = append(names, metric.Name); metric.Target.IsSet() && !slices.Contains(compare, "target") {
			compare = append(compare, "target")
		}
	}

	r := &FirstReport{Name: source.Name}
	for n := 2; slices.ContainsFunc(model.Project.Reports.Names(), func(taken string) bool { return strings.EqualFold(taken, r.Name) }); n++ {
		r.Name = fmt.Sprintf("%s_%d", source.Name, n)
	}
	var p page
	p.line(0, scalar(r.Name)+":")
	p.field(1, "title", scalar(append(wordsOf(source.Name), "review").label()))
	p.field(1, "periods", list(periods))
	p.field(1, "compare", list(compare))
	p.line(1, "sections:")
	p.line(2, "- metrics: "+list(names))
	p.field(3, "trend", trendFor(span, sparse))
	if len(cuts) > 0 {
		p.line(2, "- title: Segments")
		p.field(3, "metrics", list(names[:min(len(names), maxCutMetrics)]))
		p.field(3, "by", list(cuts))
		p.field(3, "top", fmt.Sprint(firstTop))
	}
	r.YAML = p.Bytes()
	return r, nil
}

func trendFor(span int, sparse bool) string {
	count := func(days, most int) string {
		if n := min(span/days-1, most); n >= 2 {
			return fmt.Sprint(n)
		}
		return ""
	}
	if sparse {
		return mapping("months", count(31, 12))
	}
	return mapping("weeks", count(7, 6), "months", count(31, 12))
}

// metricsOf returns the first metrics that come from the source alone, leaving out other metrics' targets.
func metricsOf(model *metrics.Model, source *configs.Source) ([]*metrics.Metric, error) {
	var own []*metrics.Metric
	for _, name := range model.Project.Metrics.Names() {
		metric, err := model.Metric(configs.Text{Value: name})
		if err != nil {
			return nil, err
		}
		if slices.Equal(metric.Sources(), []*configs.Source{source}) && (!model.IsTarget(name) || source.Grain != "") {
			own = append(own, metric)
		}
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("source %q has no metrics; add one under `metrics`, such as {source: %s, agg: count}", source.Name, scalar(source.Name))
	}
	// Segments are ranked by the first metric, and a plain total suits that best.
	slices.SortStableFunc(own, func(a, b *metrics.Metric) int { return cmp.Compare(headlineRank(a), headlineRank(b)) })
	return own[:min(len(own), maxReportMetrics)], nil
}

func headlineRank(m *metrics.Metric) int {
	switch {
	case m.Target.IsSet():
		return 0
	case (m.Agg == configs.Sum || m.Agg == configs.Count) && !m.Where.IsSet():
		return 1
	case m.Where.IsSet():
		return 3
	}
	return 2
}

// firstCuts returns the source's first dimensions that split its rows, those with a handful of values before the rest.
func firstCuts(ctx context.Context, model *metrics.Model, source *configs.Source) ([]string, error) {
	const tried = 12
	var best, others []string
	names := model.DimensionNames(source)
	for _, name := range names[:min(len(names), tried)] {
		dimension, found, _ := model.FindDimension(source, configs.Text{Value: name})
		if !found || len(best) == maxFirstCuts {
			continue
		}
		rows, err := model.Rows(ctx, source)
		if err != nil {
			return nil, err
		}
		label, err := rows.Segment(dimension)
		if err != nil {
			return nil, err
		}
		switch values, err := rows.Values(label, maxCutValues+1); {
		case err != nil:
			return nil, err
		case len(values) > 2 && len(values) <= 4*firstTop:
			best = append(best, name)
		case len(values) > 1 && len(values) <= maxCutValues:
			others = append(others, name)
		}
	}
	cuts := append(best, others...) //nolint:gocritic // best is not used again
	return cuts[:min(len(cuts), maxFirstCuts)], nil
}

var reportsKey = regexp.MustCompile(`(?m)^reports:[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *)`)

// AddTo returns a project's main file with the report in it, and all else as it was. It fails where
// the file is laid out in a way that text cannot safely be added to.
func (r *FirstReport) AddTo(project *configs.Project, file []byte) ([]byte, error) {
	newline := "\n"
	if bytes.Contains(file, []byte("\r\n")) {
		newline = "\r\n"
	}
	edited := slices.Concat(file, []byte(newline+"reports:"+newline+r.indented("  ", newline)))
	if at := reportsKey.FindSubmatchIndex(file); at != nil {
		// It goes first, above any comment on the report that was.
		lineEnd := at[0] + bytes.IndexByte(file[at[0]:], '\n') + 1
		edited = slices.Concat(file[:lineEnd], []byte(r.indented(cmp.Or(string(file[at[2]:at[3]]), "  "), newline)+newline), file[lineEnd:])
	}
	if loaded, err := configs.Parse(project.Dir, edited); err != nil || len(loaded.Reports.All()) != len(project.Reports.All())+1 {
		return nil, fmt.Errorf("%s was left as it is, since its layout has no safe place for a report; add this under `reports`:\n\n%s", configs.FileName, r.YAML)
	}
	return edited, nil
}

// Standalone returns the report as a file of its own, for `include`.
func (r *FirstReport) Standalone() []byte {
	return []byte("reports:\n" + r.indented("  ", "\n"))
}

func (r *FirstReport) indented(indent, newline string) (text string) {
	for line := range strings.Lines(string(r.YAML)) {
		text += indent + strings.TrimSuffix(line, "\n") + newline
	}
	return text
}
