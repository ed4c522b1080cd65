package configs

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var experimentKeys = definitionKeys("assignments", "key", "subject", "variants", "control", "start", "end",
	"goals", "guardrails", "metrics", "dimensions", "strata", "splits", "where", "activation", "alpha", "cuped", "prior", "mde",
	"schedule", "deadline", "deliver", "alerts")

func readExperiment(entry value) {
	e := &Experiment{}
	f := define(&entry.project.Experiments, e, "experiment", entry.keyText(), entry).
		definitionFields("{assignments: exposures, variants: [control, treatment], goals: [orders]}", slices.Concat(experimentKeys, allocationKeys))
	e.readLog(f)
	e.Variants, e.Planned = f.need("variants", "for example: variants: {control: 50, treatment: 50}").variants()
	e.readControl(f)
	e.Start, e.End = f.get("start").date(), f.get("end").date()
	if e.Start != nil && e.End != nil && *e.Start > *e.End {
		f.fault(f.get("end").text(), 0, fmt.Sprintf("the experiment ends before its start, %s", e.Start), "`end` is its planned last day")
	}
	e.readMetrics(f)
	e.Dimensions = f.get("dimensions").texts()
	e.Strata = f.get("strata").text()
	e.readSplits(f.get("splits"))
	e.Where, e.Activation = f.get("where").text(), f.get("activation").text()
	refer(f.scope, &f.project.Metrics, "metric", e.Activation)
	e.readAllocation(f)
	e.Inference = f.inference()
	e.Publishing = f.publishing()
}

func (e *Experiment) readLog(f fields) {
	e.Assignments = f.need("assignments", "name the source that says who saw which variant").text()
	key, subject := f.get("key").literal(), f.get("subject").text()
	e.Key, e.Subject = asLogged(e.Name), fold(subject.Value)
	if key.IsSet() {
		e.Key = asLogged(key.Value)
	}
	log, sound := refer(f.scope, &f.project.Sources, "source", e.Assignments)
	if !sound {
		return
	}
	if log.Assignments == nil {
		f.fault(e.Assignments, 0, fmt.Sprintf("the source %q is not an assignment log", log.Name), fmt.Sprintf("add `assignments: {variant: COLUMN}` to it, at %s", log.At))
		return
	}
	if key.IsSet() && !log.Assignments.Experiment.IsSet() {
		f.fault(key, 0, fmt.Sprintf("the source %q has no `experiment` column to find the key in", log.Name), "name the column in its `assignments`, or remove `key`")
	}
	var names []string
	for _, key := range log.Subjects {
		names = append(names, key.Subject)
	}
	switch {
	case subject.IsSet() && !slices.Contains(names, e.Subject):
		hint := "give the source `subjects`, or remove `subject` to count each row as one"
		if len(names) > 0 {
			hint = Suggest(subject.Value, "log's subjects", names)
		}
		f.fault(subject, 0, fmt.Sprintf("the source %q has no subject %q", log.Name, shorten(subject.Value)), hint)
	case len(names) == 1:
		e.Subject = names[0]
	case len(names) > 1:
		f.need("subject", "say which of the log's subjects was randomised: "+strings.Join(names, ", "))
	}
}

func (e *Experiment) readControl(f fields) {
	control := f.get("control").literal()
	names := variantNames(e.Variants)
	wanted := "control"
	if control.IsSet() {
		wanted = fold(asLogged(control.Value))
	}
	switch index := slices.IndexFunc(names, func(name string) bool { return fold(name) == wanted }); {
	case index >= 0:
		e.Control = index
	case len(names) == 0:
	case control.IsSet():
		f.fault(control, 0, fmt.Sprintf("unknown variant %q", shorten(control.Value)), Suggest(control.Value, "variants", names))
	default:
		f.need("control", "no variant is named control, so say which the others are compared with: "+strings.Join(names, ", "))
	}
}

func (e *Experiment) readMetrics(f fields) {
	none := true
	first := firstPlaces{}
	for _, role := range []Role{Goal, Guardrail, Other} {
		list := f.get(string(role) + "s")
		items := list.items()
		none = none && len(items) == 0 && (list.given() || f.lacks(list.key))
		for _, item := range items {
			m, name := item.experimentMetric(role)
			if !m.Metric.IsSet() {
				continue
			}
			if at, taken := first[fold(m.Name)]; taken {
				f.fault(name, 0, fmt.Sprintf("two results are named %q", m.Name), fmt.Sprintf("the first is at %s; remove one, or give it a `name`", at))
				continue
			}
			first[fold(m.Name)] = name.At
			e.Metrics = append(e.Metrics, m)
		}
	}
	if none {
		f.refuse("there are no metrics", "list some under `goals`, `guardrails` or `metrics`")
	}
}

// experimentMetric reads a metric's name, or a map that holds it. It also returns what names the result.
func (v value) experimentMetric(role Role) (m ExperimentMetric, name Text) {
	m.Role = role
	if v.is(yaml.MappingNode) {
		f := v.fields("", "metric", "name", "margin", "within", "cap", "covariate")
		m.Metric = f.need("metric", "for example: {metric: revenue, within: 7d}").text()
		m.Within = f.get("within").within()
		m.Cap = f.get("cap").cap()
		m.Covariate = f.get("covariate").text()
		if role == Guardrail {
			m.Margin = f.get("margin").fraction("a margin", "2%")
		} else {
			f.forbid(v.key, "move the metric to `guardrails`, or remove the margin", "margin")
		}
		if name = f.get("name").text(); name.IsSet() {
			v.checkName("result", name)
		}
	} else {
		m.Metric = v.text()
	}
	metric, _ := refer(v.scope, &v.project.Metrics, "metric", m.Metric)
	if !name.IsSet() {
		name = m.Metric
		if metric != nil {
			name = name.with(metric.Name)
		}
	}
	m.Name = strings.TrimSpace(name.Value)
	return m, name
}

// variantNames returns the names of some variants, in order.
func variantNames(variants []Variant) (names []string) {
	for _, variant := range variants {
		names = append(names, variant.Name)
	}
	return names
}
