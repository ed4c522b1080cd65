package configs

import (
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Source is a file, a table or a query, and what its columns mean.
type Source struct {
	Definition
	// Exactly one of File, Table and SQL is set. File is the absolute path of a file, a folder or a glob.
	File, Table, SQL Text
	// Pattern is File as written, and Dir the folder that it starts from unless it is absolute. Dir is
	// literal: brackets in a project's own path are no glob.
	Dir, Pattern string

	Time        Text
	Partition   *Partition
	Grain       calendar.Grain // of a source of targets; empty otherwise
	Subjects    []Key
	Describes   []Key
	Links       []Key
	Valid       *Validity
	Dimensions  Set[*Dimension]
	Assignments *Assignments
	Complete    Completeness
	Changes     Changes
	Materialize *Materialize
	// SampleBy is the subject or column whose rows a sample keeps or drops together.
	SampleBy Text
	Checks   *Checks // nil with none
	// Access lists the groups that may see the source through a server. With none, everybody may.
	Access []string

	Encoding  string
	DateOrder string // "", "mdy" or "dmy"
	Decimal   string // "", "." or ","
	Sheet     string
	Timezone  *time.Location // of timestamps that have none; never nil
}

// Key says which column or expression holds a subject's id.
type Key struct {
	Subject string // lower case
	Column  Text
}

// Validity names the columns of a half-open interval.
type Validity struct{ From, To Text }

// Dimension is a column or expression to cut by.
type Dimension struct {
	Definition
	Expr Text
}

// Assignments names the columns of an assignment log. Experiment is empty where the log holds one.
type Assignments struct{ Experiment, Variant Text }

// Completeness says how far a source has loaded. The zero value asks for the default rule.
type Completeness struct {
	All     bool
	Through *calendar.Date
	Lag     *time.Duration
}

// Changes is a promise of how a source's rows change, for rollups of one that has no sure sign of it.
type Changes struct {
	// Within is how many days after its own a day can still change.
	Within *int
	// At is a column that is set to the time, or to a rising number, whenever its row is written.
	At Text
}

// Agg is a way to aggregate rows.
type Agg string

// The aggregations.
const (
	Count      Agg = "count"
	Sum        Agg = "sum"
	Avg        Agg = "avg"
	Min        Agg = "min"
	Max        Agg = "max"
	Distinct   Agg = "distinct"
	Percentile Agg = "percentile"
)

// Metric is an aggregation of a source, a formula over other metrics, or a conversion.
type Metric struct {
	Definition
	Label string // for headings; empty means the name

	Source     Text
	Agg        Agg
	Of         Text
	Percentile float64
	Estimate   bool // the percentile may be approximate
	OverTime   Text // last, avg or opening

	Formula Text
	Parsed  expr.Node // Formula's tree
	Window  Text      // in lower case: 28d, mtd

	Conversion *Conversion

	Where         Text
	Format        string // a spreadsheet number format
	LowerIsBetter bool
	Target        Text   // another metric
	Watch         *Watch // nil unless anomalies are looked for
}

// Conversion is the share of subjects with one metric's event who go on to another's.
type Conversion struct {
	From, To      Text
	Subject       string
	Within, After time.Duration
}

// Experiment is a test and what to measure in it.
type Experiment struct {
	Definition
	Assignments Text   // a source with an assignments key
	Key         string // the value in the log's experiment column; by default the name
	Subject     string // lower case; empty where each row of the log is its own subject
	Variants    []Variant
	Planned     bool // whether the variants have weights
	Control     int  // index into Variants
	Start, End  *calendar.Date
	Metrics     []ExperimentMetric // goals, then guardrails, then the others
	Dimensions  []Text
	Strata      Text
	Splits      []Split // later ones, in order; Variants holds the first
	Where       Text
	Activation  Text // a metric, from whose first event on a subject counts
	// ForcedIDs were given their variants by hand, so no analysis may count them. They are sorted. A
	// holdout has those of all experiments on its subject.
	ForcedIDs []string
	Inference
	Publishing
	allocation
}

// MetricNames returns the metrics that the experiment reads: the goals, the guardrails, the others and the activation.
func (e *Experiment) MetricNames() (names []Text) {
	for _, use := range e.Metrics {
		names = append(names, use.Metric)
	}
	if e.Activation.IsSet() {
		names = append(names, e.Activation)
	}
	return names
}

// Variant is an arm of an experiment. Weights sum to 1, and are equal where no split was planned.
type Variant struct {
	Name   string
	Weight float64
}

// Role says what an experiment uses a metric for.
type Role string

// The roles.
const (
	Goal      Role = "goal"
	Guardrail Role = "guardrail"
	Other     Role = "metric"
)

// ExperimentMetric is a metric as one experiment uses it.
type ExperimentMetric struct {
	Metric Text
	Name   string // in results; by default the metric's
	Role   Role
	Margin float64 // a guardrail's tolerated relative harm: 0.02 for 2%, and 0 by default
	Within time.Duration
	Cap    *Cap
	// Covariate is a column of the assignment log that takes the pre-period's place.
	Covariate Text
}

// Cap limits subjects' totals to Value, or to a percentile (0 to 100) of the non-zero totals.
type Cap struct{ Value, Percentile float64 }

// Report is a table of periods and comparisons.
type Report struct {
	Definition
	Title    string         // by default the name
	Sections []Section      // a report without sections has one, with no title
	AsOf     calendar.Grain // empty, or week, month or quarter
	Publishing
}

// Section is one table of a report. Keys that it leaves out are filled in from the report.
type Section struct {
	Title         string
	Metrics       []Text
	By            [][]Text // each cut's dimensions
	Where         []Text   // the report's and the section's; all must hold
	Periods       []calendar.Period
	Compare       []calendar.Comparison
	CompareTarget Text // set where compare lists target
	Trend         *Trend
	Top           int // how many segments of each cut get rows of their own
	WhatMoved     bool
	// Experiments is set where the section lists finished experiments. Then only Title, Metrics (which may be empty) and Periods apply.
	Experiments *Selection
}

// Selection is the experiments that a section may list.
type Selection struct {
	Written []string      // the names and tags; none for all
	Ending  []*Experiment // those of them that have an end, in the project's order
}

// Trend asks for the last weeks and months.
type Trend struct {
	At            Place
	Weeks, Months int
}

// Publishing says when and where a report or a scorecard goes.
type Publishing struct {
	Schedule Text
	Slots    *calendar.Schedule // nil with no schedule
	Deadline time.Duration
	Deliver  []Delivery
	// Alerts are the e-mails and webhooks that hear of trouble.
	Alerts []Delivery
}

// Delivery is one of a file, a tab of a spreadsheet, an e-mail and a webhook. A file, a tab or a subject may hold {date}.
type Delivery struct {
	At                        Place
	File                      string // absolute
	Spreadsheet, Tab, DataTab string
	Email                     []string
	Subject                   string
	Webhook                   string // the name of the environment variable that holds its URL
}

// Rollup is a source aggregated ahead of time by day and some dimensions.
type Rollup struct {
	Definition
	Source     Text
	Dimensions []Text
}
