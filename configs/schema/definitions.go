package schema

var dimension = either(scalar, nothing, object("A dimension.", described, keys{"expr": text("A column or an expression.")}))

var source = object("A file, a table or a query.", described, keys{
	"file":       text("A file, a folder or a glob."),
	"encoding":   text("The encoding of a text file, such as windows-1252."),
	"date_order": word("How to read 01/02/2026.", "mdy", "dmy"),
	"decimal":    word("The decimal mark of a text file.", ".", ",", "point", "comma"),
	"sheet":      text("The sheet of a workbook."),
	"table":      text("A warehouse's table or view, as schema.name or catalog.schema.name."),
	"sql":        text("One SELECT in the engine's dialect, over other sources by name."),
	"time":       text("When each row happened."),
	"timezone":   text("The zone of timestamps that have none."),
	"grain":      word("The period that each row stands for, as in a plan.", "day", "week", "month", "quarter", "year"),
	"partition": shortOr(list(scalar), object("The columns that the rows are filed by.", keys{
		"column": texts("One that holds a date, or those of the year, month and day."),
		"grain":  word("What one partition holds.", "day", "month", "year"),
		"early":  text("How long before its time a row may be filed."),
		"late":   text("How long after its time a row may be filed."),
	})),
	"changes": object("A promise of how a warehouse's rows change.", keys{
		"within": text("How long after its time a row can still change."),
		"at":     text("The column that says when it last did."),
	}),
	"subjects":   byName("The column of each id that the rows carry.", scalar),
	"describes":  byName("The column of each subject that has one row here.", scalar),
	"links":      byName("The columns of ids that are the same person.", scalar),
	"valid":      texts("The two columns between which each row holds."),
	"dimensions": list(either(scalar, byName("Names for expressions.", dimension))).about("What the rows can be cut and filtered by."),
	"assignments": object("The columns that make this an assignment log.", keys{
		"experiment": text("The experiment's name. Leave it out where the log holds one."),
		"variant":    text("The variant."),
	}),
	"sample_by": text("The subject or column that a sample keeps or drops rows by."),
	"materialize": shortOr(word("", "whole", "day", true, false), object("Keep a copy of the query's rows.", keys{
		"by":         word("What is rebuilt together.", "day"),
		"look_back":  text("How far back a day's rows read."),
		"look_ahead": text("How far ahead they read."),
		"days_of":    texts("The sources whose days those are."),
	})),
	"complete": shortOr(word("", "all"), object("How far it has loaded.", keys{
		"through": text("The last whole day."),
		"lag":     text("How long rows take to arrive."),
	})),
	"checks": checks,
	"access": texts("The groups that may see it through the server."),
})

var checks = object("What must hold before anything that rests on the source is delivered.", keys{
	"rows": shortOr(word("", "usual"), object("How many rows a day has.", keys{
		"min":    text("The fewest."),
		"max":    text("The most."),
		"usual":  yesOrNo("Hold it to its usual range."),
		"within": text("How far from the usual it may be, such as 30%."),
	})),
	"not_null": list(either(scalar, byName("The share that may be blank.", scalar))).about("Columns that must have values."),
	"unique":   cuts("Columns whose values must not repeat. A list within is one key."),
	"fresh":    text("How old the last row may be, such as 26h."),
	"days":     text("How many days back to check."),
	"except": list(shortOr(scalar, object("A run of days.", keys{
		"from": text("The first."),
		"to":   text("The last."),
	}))).about("Days not to check."),
})

var metric = object("An aggregate, a formula or a conversion.", described, keys{
	"source":     text("The source to aggregate."),
	"agg":        word("The aggregate.", "count", "sum", "avg", "min", "max", "distinct", "percentile"),
	"of":         text("A column, an expression or a subject."),
	"percentile": text("A number between 0 and 100."),
	"estimate":   yesOrNo("Allow an approximate percentile."),
	"over_time":  word("How to read a balance over a period.", "last", "avg", "opening"),
	"formula":    text("Arithmetic over metrics."),
	"window":     text("A length such as 28d, or wtd, mtd, qtd or ytd."),
	"conversion": object("The share of subjects that go on from one event to another.", keys{
		"from":    text("The metric of the first event."),
		"to":      text("The metric of the second."),
		"subject": text("Who converts."),
		"within":  text("How long they have, such as 7d."),
		"after":   text("How long before that time begins."),
	}),
	"where":  text("A filter."),
	"label":  text("A heading."),
	"format": text(`A number format, such as "$#,##0" or "0.0%".`),
	"better": word("Which way is good.", "higher", "lower"),
	"target": text("The metric that holds its plan."),
	"watch": shortOr(yesOrNo(""), object("Look for unusual days.", keys{
		"by":         cuts("Segments to watch too."),
		"only":       word("The direction that matters.", "drops", "rises"),
		"min_change": text("The least change worth an alert, such as 10%."),
		"alerts":     alerts,
	})),
})

func uses(description string) node {
	return list(shortOr(scalar, object("A metric, as this experiment uses it.", keys{
		"metric":    text("The metric."),
		"name":      text("Another name for it here."),
		"margin":    text("How much worse a guardrail may get, such as 2%."),
		"within":    text("How long after exposure events count, such as 7d."),
		"cap":       text("The most for one subject: a number, or a percentile such as p99.9."),
		"covariate": text("A column of the log to adjust by, in place of the pre-period."),
	}))).about(description)
}

var variants = list(either(scalar, byName("The planned weights.", scalar))).about("The variants, with their weights where those are known.")

var experiment = object("An experiment.", described, published, keys{
	"assignments": text("The source that is its log."),
	"key":         text("Its name in the log."),
	"subject":     text("What was randomised."),
	"variants":    variants,
	"control":     text("The variant that the others are compared with."),
	"start":       text("The first day."),
	"end":         text("The planned last day."),
	"goals":       uses("The metrics that it should move."),
	"guardrails":  uses("The metrics that it must not harm."),
	"metrics":     uses("Other metrics to show."),
	"dimensions":  texts("What to cut the results by."),
	"where":       text("A filter on the log's rows."),
	"activation":  text("A metric, from whose first event a subject counts."),
	"strata":      text("The dimension within which subjects were randomised."),
	"splits":      list(object("A later split.", keys{"from": text("When it began."), "variants": variants})).about("Changes of the split."),
	"alpha":       text("The rate of false results, such as 5%."),
	"cuped":       text("The pre-period, such as 14d, or off."),
	"mde":         text("The smallest lift worth finding."),
	"prior":       shortOr(word("", "flat"), object("A prior on the lift, for the Bayesian view.", keys{"mean": text("Its mean."), "sd": text("Its standard deviation.")})),
	"traffic":     text("The share of subjects that take part."),
	"ramp":        list(object("A step.", keys{"from": text("When it begins."), "traffic": text("The share from then on.")})).about("Later shares of traffic."),
	"seed":        text("What is hashed with each id."),
	"layer": object("Its part of a set of mutually exclusive experiments.", keys{
		"name": text("The set."),
		"from": text("Where its part begins, such as 0%."),
		"to":   text("Where it ends."),
	}),
	"forced":   byName("Ids that always get a variant.", list(scalar)),
	"reassign": yesOrNo("Allow changes that take subjects out of their variants."),
})

var table = keys{
	"title":       text("A heading."),
	"metrics":     texts("The metrics."),
	"by":          cuts("[a, b] is two cuts, and [[a, b]] crosses them."),
	"where":       text("A filter."),
	"periods":     texts("Periods such as week, month, mtd, qtd, ytd and 28d."),
	"compare":     list(word("", "dod", "wow", "mom", "qoq", "yoy", "target")).about("What each period is set against."),
	"trend":       object("Recent periods, side by side.", keys{"weeks": text("How many weeks."), "months": text("How many months.")}),
	"top":         text("How many segments of a cut get their own rows."),
	"what_moved":  yesOrNo("Break each change down by segment."),
	"experiments": texts("true, or names and tags: list finished experiments instead."),
}

var report = object("A report.", described, published, table, keys{
	"sections": list(object("A table, with the report's keys as defaults.", table)).about("Its tables."),
	"as_of":    word("Report on the last whole one of these.", "week", "month", "quarter"),
})
