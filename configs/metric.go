package configs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
)

var metricKeys = definitionKeys("source", "agg", "of", "percentile", "estimate", "over_time", "formula", "window", "conversion",
	"where", "format", "better", "target", "label", "watch")

func (l *loader) readMetrics() {
	subjects := l.subjectNames()
	var graph []*metricNode
	l.eachDefinition("metrics", func(entry value) {
		m := &Metric{}
		body := define(&l.project.Metrics, m, "metric", entry.keyText(), entry)
		m.read(body.definitionFields("{source: orders, agg: sum, of: amount}", metricKeys), subjects)
		graph = append(graph, &metricNode{scope: body.scope, metric: m})
	})
	linkMetrics(graph)
}

// subjectNames returns every subject that a source names, in order.
func (l *loader) subjectNames() []string {
	names := map[string]bool{}
	for _, source := range l.project.Sources.All() {
		for _, key := range slices.Concat(source.Subjects, source.Describes, source.Links) {
			names[key.Subject] = true
		}
		if source.Broken {
			l.markUnread("subjects")
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (m *Metric) read(f fields, subjects []string) {
	m.Label = f.get("label").prose()
	m.Where = f.get("where").text()
	m.Format = f.get("format").text().Value
	m.LowerIsBetter = f.get("better").keyword("direction", "higher", "lower").Value == "lower"
	m.Target = f.get("target").text()
	m.Watch = f.get("watch").watch()

	kind := f.oneOf("a metric is one of: `agg` over a `source`, a `formula` over metrics, or a `conversion`", "agg", "formula", "conversion")
	switch kind {
	case "agg":
		m.readAggregation(f)
	case "formula":
		m.Formula = f.get("formula").text()
		m.Window = f.get("window").window()
	case "conversion":
		m.Conversion = f.get("conversion").conversion(subjects)
	default:
		m.Source = f.get("source").text()
		refer(f.scope, &f.project.Sources, "source", m.Source)
		return
	}
	if kind != "agg" {
		f.forbid(kind, "it belongs on the metrics that this one is made from", "source", "of", "percentile", "estimate", "over_time")
	}
	if kind != "formula" {
		f.forbid(kind, fmt.Sprintf("put it on a second metric: {formula: %s, window: 28d}", m.Name), "window")
	}
}

func (m *Metric) readAggregation(f fields) {
	m.Source = f.need("source", "name the source whose rows to aggregate").text()
	source, sound := refer(f.scope, &f.project.Sources, "source", m.Source)
	m.Agg = Agg(f.get("agg").keyword("aggregation", "count", "sum", "avg", "min", "max", "distinct", "percentile").Value)
	m.Of = f.get("of").text()
	if m.Agg != Count && m.Agg != "" {
		f.need("of", fmt.Sprintf("`agg: %s` needs a column or an expression, as in `of: amount`", m.Agg))
	}
	if m.Agg == Percentile {
		m.Percentile = f.need("percentile", "say which one, as in `percentile: 90`").percentile()
		m.Estimate = f.get("estimate").isTrue()
	} else if m.Agg != "" {
		f.forbid("agg: "+string(m.Agg), "write `agg: percentile`, or remove it", "percentile", "estimate")
	}
	m.OverTime = f.get("over_time").keyword("way to read a balance", "last", "avg", "opening")
	if m.OverTime.IsSet() && sound && !source.Time.IsSet() && source.Valid == nil {
		f.fault(m.OverTime, 0, fmt.Sprintf("the source %q has no days to read a balance on", source.Name), "give it `time` or `valid`")
	}
}

func (v value) window() Text {
	t := v.text()
	period, ok := calendar.ParsePeriod(t.Value)
	// Of the periods, those that trail or run to date end in d, as no whole one does.
	if t.IsSet() && (!ok || !strings.HasSuffix(string(period), "d")) {
		v.invalid(t, "a window", fmt.Sprintf("write a number of days up to %d, such as 28d, or wtd, mtd, qtd or ytd", calendar.MaxTrailingDays))
		return Text{}
	}
	return t.with(string(period))
}

func (v value) conversion(subjects []string) *Conversion {
	f := v.fields("conversion: {from: visits, to: orders, subject: customer, within: 7d}", "from", "to", "subject", "within", "after")
	subject := f.need("subject", "name the subject that converts, as in `subject: customer`").text()
	c := &Conversion{
		From:    f.need("from", "name the metric whose events open the window").text(),
		To:      f.need("to", "name the metric whose events count as converting").text(),
		Subject: fold(subject.Value),
		Within:  f.need("within", "say how long a subject has, as in `within: 7d`").within(),
	}
	c.After, _ = f.get("after").duration()
	switch {
	case !subject.IsSet() || slices.Contains(subjects, c.Subject):
	case v.unread["subjects"] || v.unread["sources"]:
		v.definition.Broken = true
	default:
		v.fault(subject, 0, fmt.Sprintf("unknown subject %q", shorten(subject.Value)), Suggest(subject.Value, "subjects", subjects))
	}
	return c
}
