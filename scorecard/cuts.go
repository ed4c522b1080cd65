package scorecard

import (
	"errors"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

func (a *analysis) planCuts() error {
	var faults []error
	for i := 0; i < len(a.definition.Dimensions) && a.cutFaults == nil; i++ {
		name := a.definition.Dimensions[i]
		cut, err := a.planCut(name)
		if a.cutFaults = a.faultsOfCut(name, err); a.cutFaults == nil {
			a.main.Cuts, faults = append(a.main.Cuts, cut), append(faults, err)
		}
	}
	if name := a.definition.Strata; name.IsSet() {
		cut, err := a.planCut(name)
		if err == nil && cut.Kind.CutsEvents() {
			err = name.Problem(0, fmt.Sprintf("%q differs among a subject's events, so subjects cannot have been randomised within it", name.Value),
				"name a dimension of the assignment log, or of the subject")
		}
		a.main.Strata, faults = &cut, append(faults, err)
	}
	return errors.Join(faults...)
}

// planCut resolves a dimension. What the assignment log has or leads to comes first, because the
// treatment cannot have changed it.
func (a *analysis) planCut(name configs.Text) (cut plan.Cut, err error) {
	dimension, found, err := a.model.FindDimension(a.log.rows.Source(), name)
	if err != nil {
		return cut, err
	}
	cut = plan.Cut{Name: name.Value, Kind: plan.OfExposure}
	add := func(r *read, feed plan.Feed, dimension metrics.Dimension) error {
		sql, err := r.rows.Segment(dimension)
		cut.Labels = append(cut.Labels, plan.Label{Feed: feed, SQL: sql})
		return err
	}
	switch {
	case found && len(dimension.Path) > 0 && dimension.Path[0].Subject == a.definition.Subject && !dimension.Path.Changes():
		// The kernel has the subjects' keys at hand, and makes this join itself.
		var r *read
		var id engine.ID
		if r, err = a.use(metrics.Aggregate{Source: dimension.Path[0].Source}); err != nil {
			return cut, err
		}
		if id, err = r.rows.Described(a.definition.Subject); err != nil {
			return cut, err
		}
		cut.Kind, dimension.Path = plan.OfSubject, dimension.Path[1:]
		err = add(r, plan.Feed{Source: r.source, ID: id}, dimension)
	case found:
		if err = add(a.log, a.main.Log.Feed, dimension); err == nil {
			err = a.settleUnorderedCut(&cut)
		}
	default:
		cut.Kind = plan.OfEvent
		for _, feed := range a.eventFeeds() {
			r := a.readOf(feed)
			dimension, found, findErr := a.model.FindDimension(r.rows.Source(), name)
			if err = errors.Join(err, findErr); found {
				err = errors.Join(err, add(r, feed, dimension))
			}
		}
	}
	if err == nil && len(cut.Labels) == 0 {
		var rows []*metrics.Rows
		for _, r := range a.used {
			rows = append(rows, r.rows)
		}
		err = metrics.UnknownDimension(name, "the experiment", rows...)
	}
	return cut, err
}

// settleUnorderedCut deals with a dimension that differs among a subject's rows in a log with no time,
// where none of them is the first. If the rows are also the outcomes, it cuts those.
func (a *analysis) settleUnorderedCut(cut *plan.Cut) error {
	if a.log.clock != nil || a.definition.Subject == "" {
		return nil
	}
	log, varies := a.main.Log, false
	where := expr.And(log.ID.SQL+" IS NOT NULL", a.ownRows())
	rest := fmt.Sprintf(" WHERE %s GROUP BY %s HAVING count(DISTINCT nullif(%s, '')) > 1 LIMIT 1", expr.And(where, log.Filter), log.ID.SQL, cut.Labels[0].SQL)
	if err := a.log.query("1", rest, func(engine.Row) { varies = true }); err != nil || !varies {
		return err
	}
	if !slices.Contains(a.eventFeeds(), log.Feed) {
		return a.problem(fmt.Sprintf("a subject has several values of %s in %s, which has no `time` to tell the first", cut.Name, log.Source.Name), "give that source a `time`")
	}
	cut.Kind = plan.OfEvent
	a.notes = append(a.notes, fmt.Sprintf("%s differs among a subject's rows, so it cuts the rows, and a subject can be in several segments.", cut.Name))
	return nil
}

// explainRepeatedKey finds the rows behind what the kernel saw only as hashes.
func (p *planner) explainRepeatedKey(repeated *plan.RepeatedKeyError, planned *plan.Plan) error {
	var labels []string
	for _, e := range planned.Experiments {
		for _, cut := range e.SubjectCuts() {
			if sql, ok := cut.Label(repeated.Feed); ok && cut.Kind == plan.OfSubject {
				labels = append(labels, sql)
			}
		}
	}
	source, _ := p.model.Project.Sources.Get(repeated.Feed.Source.Name)
	if err := p.reads[readKey{source: source}].rows.CheckDescribes(repeated.Subject, labels); err != nil {
		return err
	}
	return repeated
}
