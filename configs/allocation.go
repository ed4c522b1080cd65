package configs

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/assign"
	"github.com/noctua-metrics/noctua/calendar"
)

// assigningKeys say that Noctua assigns an experiment. One without them may be another system's, so
// only a request to assign it holds it to the rules of package assign.
var (
	assigningKeys  = []string{"traffic", "ramp", "seed", "layer", "reassign"}
	allocationKeys = append([]string{"forced"}, assigningKeys...)
)

// allocation is what an experiment says of how its subjects get their variants.
type allocation struct {
	assigned   assign.Definition
	isAssigned bool
	written    fields // for the places of faults
}

func (e *Experiment) readAllocation(f fields) {
	d := assign.Definition{
		Key: e.Key, Seed: f.get("seed").literal().Value, Subject: e.Subject, Ramp: f.get("ramp").ramp(),
		Reassign: f.get("reassign").isTrue(), Layer: f.get("layer").layer(), Forced: f.get("forced").forced(e.Variants),
	}
	for _, variant := range e.Variants {
		d.Variants, d.Weights = append(d.Variants, variant.Name), append(d.Weights, variant.Weight)
	}
	if f.has("ramp") {
		f.need("traffic", "say what share takes part before the ramp's first step: traffic: 10%")
	}
	if f.has("traffic") {
		d.Traffic = new(f.get("traffic").share())
	}
	if e.Start != nil {
		d.Start = e.Start.Start(f.project.Timezone)
	}
	if e.End != nil {
		d.End = (*e.End + 1).Start(f.project.Timezone)
	}
	for _, split := range e.Splits {
		d.Splits = append(d.Splits, assign.Split{From: split.From, Weights: split.Weights})
	}
	e.allocation = allocation{d, slices.ContainsFunc(assigningKeys, f.has), f}
	e.ForcedIDs = slices.Sorted(maps.Keys(d.Forced))
}

// Reach returns the share of subjects that the traffic and the layer let in, on average over some days.
func (e *Experiment) Reach(days calendar.Range, zone *time.Location) float64 {
	d, total := e.assigned, 0.0
	for day := days.From; day <= days.To; day++ {
		traffic := 1.0
		if d.Traffic != nil {
			traffic = *d.Traffic
		}
		for _, step := range d.Ramp {
			if step.From.Before((day + 1).Start(zone)) {
				traffic = step.Traffic
			}
		}
		total += traffic
	}
	if d.Layer != nil {
		total *= d.Layer.Range[1] - d.Layer.Range[0]
	}
	return total / float64(days.Days())
}

func (v value) ramp() (steps []assign.Step) {
	items := v.items()
	if len(items) > maxSplits {
		v.refuse(fmt.Sprintf("there are more than %d steps", maxSplits), "take larger ones")
		return nil
	}
	for _, item := range items {
		f := item.fields("[{from: 2026-03-08, traffic: 50%}]", "from", "traffic")
		from, _ := f.need("from", "say when this step begins: 2026-03-08, or 2026-03-08 14:30").moment()
		steps = append(steps, assign.Step{From: from, Traffic: f.need("traffic", "say what share takes part from then on: 50%").share()})
	}
	return steps
}

func (v value) layer() *assign.Layer {
	if !v.given() {
		return nil
	}
	const example = "{name: checkout, from: 0%, to: 50%}"
	f := v.fields(example, "name", "from", "to")
	const hint = "name the layer, and the part of it that this experiment owns: " + example
	return &assign.Layer{Name: fold(f.need("name", hint).literal().Value), Range: assign.Range{f.need("from", hint).share(), f.need("to", hint).share()}}
}

// forced reads the ids under each variant, and returns the variant of each id.
func (v value) forced(variants []Variant) (byID map[string]string) {
	entries, _ := v.entries("forced: {treatment: [qa-1, qa-2]}")
	if len(entries) == 0 || len(variants) == 0 {
		return nil
	}
	names := variantNames(variants)
	byID, first := map[string]string{}, map[string]Place{}
	for _, entry := range entries {
		index := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(entry.key) })
		if index < 0 {
			entry.refuse(fmt.Sprintf("unknown variant %q", shorten(entry.key)), "list ids under their variant; "+Suggest(entry.key, "variants", names))
			continue
		}
		for _, item := range entry.items() {
			id := item.literal()
			at, taken := first[id.Value]
			switch err := assign.CheckID(id.Value); {
			case !id.IsSet():
			case err != nil:
				message, hint, _ := strings.Cut(err.Error(), "; ")
				v.fault(id, 0, message, hint)
			case id.quote == "" && strings.Contains(id.Value, ","):
				v.fault(id, 0, "this would be one id", listHint(id.Value, "")+", or else put the id in quotes")
			case taken:
				v.fault(id, 0, fmt.Sprintf("the id %q is forced twice", shorten(id.Value)), fmt.Sprintf("the first is at %s; remove one", at))
			default:
				byID[id.Value], first[id.Value] = names[index], id.At
			}
		}
	}
	return byID
}

// readHoldout follows the experiments, and checks those that Noctua assigns against each other.
func (l *loader) readHoldout() {
	p := l.project
	if setting := l.setting("holdout"); setting.given() {
		if holdout, sound := refer(setting.scope, &p.Experiments, "experiment", setting.text()); sound {
			p.Holdout, holdout.isAssigned = holdout, true
		}
	}
	var forcedAnywhere []string
	for _, e := range p.Experiments.All() {
		if p.Holdout != nil && e.Subject == p.Holdout.Subject {
			forcedAnywhere = append(forcedAnywhere, e.ForcedIDs...)
		}
	}
	if p.Holdout != nil {
		p.Holdout.ForcedIDs = slices.Compact(slices.Sorted(slices.Values(forcedAnywhere)))
	}
	p.checkAllocation(nil, func(e *Experiment, at Place, message, hint string) { e.written.faultAt(at, message, hint) })
}

// Allocation returns what package assign needs for the experiments, with the holdout. Its error is Problems.
func (p *Project) Allocation(experiments []*Experiment) (assign.Config, error) {
	var problems Problems
	p.checkAllocation(experiments, func(e *Experiment, at Place, message, hint string) {
		problems = append(problems, Text{At: at, Owner: e.written.owner}.Problem(-1, message, hint))
	})
	if p.Holdout != nil {
		experiments = append(slices.Clone(experiments), p.Holdout)
	}
	return p.configOf(experiments), problems.Err()
}

func (p *Project) configOf(experiments []*Experiment) (config assign.Config) {
	for _, e := range experiments {
		// Several analyses of one experiment share its key.
		if !slices.ContainsFunc(config.Experiments, func(d assign.Definition) bool { return d.Key == e.Key && reflect.DeepEqual(d, e.assigned) }) {
			config.Experiments = append(config.Experiments, e.assigned)
		}
		if e == p.Holdout {
			config.Holdout = &assign.Holdout{Experiment: e.Key, HeldOut: e.Variants[e.Control].Name}
		}
	}
	return config
}

// checkAllocation reports the faults of the wanted experiments, and of all that Noctua assigns.
func (p *Project) checkAllocation(wanted []*Experiment, report func(e *Experiment, at Place, message, hint string)) {
	var checked []*Experiment
	byKey := map[string]*Experiment{}
	for _, e := range p.Experiments.All() {
		switch {
		case e.Broken || !e.isAssigned && !slices.Contains(wanted, e):
		case !e.Planned:
			report(e, e.placeOf("variants"), "variants with no weights cannot be assigned", "give each its share: {control: 50, treatment: 50}")
		default:
			checked, byKey[e.Key] = append(checked, e), e
		}
	}
	_, err := assign.New(p.configOf(checked))
	faults, _ := errors.AsType[assign.Faults](err)
	for _, fault := range faults {
		e := byKey[fault.Experiment]
		report(e, e.placeOf(fault.Field), fault.Message, fault.Fix)
	}
}

// placeOf returns where a key is written, or else the experiment's name.
func (e *Experiment) placeOf(key string) Place {
	if e.written.has(key) {
		return e.written.get(key).keyPlace()
	}
	return e.At
}
