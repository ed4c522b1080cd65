package schema

func project() node {
	return object("Metrics, experiments and reports, each defined once.", keys{
		"timezone": text("An IANA name, such as Europe/Paris. It decides where a day ends."),
		"calendar": object("How days make up weeks and years.", keys{
			"week_start": text("A day, such as sunday."),
			"year_start": text("A month, such as february."),
			"retail":     word("A calendar of whole weeks.", "4-4-5", "4-5-4", "5-4-4", "nrf"),
			"year_end":   word("Which week ends a retail year.", "nearest", "last"),
		}),
		"engine":      text("The URL of a Trino or PostgreSQL. Without it, files are read in this process."),
		"scratch":     text("The warehouse's schema that rollups are built in."),
		"cache_for":   text("How long a server reuses a result from a warehouse, such as 5m."),
		"holdout":     text("The experiment that is the global holdout."),
		"key_metrics": texts("The metrics of the home page."),
		"owners":      byName("Where each owner hears of anomalies.", alerts),
		"server":      server,
		"catalog": object("What the catalog takes from the warehouse.", keys{
			"schemas":        texts("Patterns for the schemas to list. With none, all are."),
			"profile":        texts("Patterns for the schemas whose tables' values may be shown."),
			"refresh":        text("How often to list them, such as 6h."),
			"write_comments": yesOrNo("Write a table's description back as its comment."),
		}),
		"include":     texts("Globs of more files with definitions."),
		"sources":     byName("Files, tables and queries, and what their columns mean.", source),
		"metrics":     byName("Metrics, by name.", metric),
		"experiments": byName("Experiments, by name.", experiment),
		"reports":     byName("Reports, by name.", report),
		"rollups": byName("Precomputed tables, by name.", object("A source's counts and sums by day and some dimensions.", described, keys{
			"source":     text("The source to aggregate."),
			"dimensions": texts("The dimensions to keep."),
		})),
		"imports": byName("Other tools' files, which the catalog keeps reading.", object("An import.", described, keys{
			"kind":     word("The files' format.", "dbt", "openlineage", "superset", "querylog", "posts", "csv"),
			"path":     text("A file or a folder."),
			"schedule": text("A cron line. Without it, the files are read whenever they change."),
			"url":      text("Where the tool's pages are, for links to them."),
			"platform": text("The kind of warehouse that the tables are in."),
			"database": text("The tables' database, where the files do not say."),
			"schema":   text("The tables' schema, where the files do not say."),
		})),
	})
}

var described = keys{
	"description": either(scalar, nothing).about("What it is, for people."),
	"owner":       either(scalar, nothing).about("The team or person to ask."),
	"tags":        texts("Words to find it by."),
}

var server = object("Where the project is shared, and who may sign in.", keys{
	"url": text("The address that people open."),
	"oidc": object("Sign-in through an OpenID Connect provider.", keys{
		"issuer":        text("The provider's issuer URL."),
		"client_id":     text("The id that the provider has for Noctua."),
		"client_secret": text("An environment variable, such as ${OIDC_SECRET}."),
		"scopes":        texts("More scopes to ask for."),
		"groups_claim":  text("The claim that lists a person's groups."),
		"domains":       texts("The e-mail domains that may sign in."),
		"groups":        texts("The groups that may sign in."),
		"editors":       texts("The groups that may change things."),
		"session":       text("How long a sign-in lasts, such as 12h."),
	}),
})

var notifying = keys{
	"email": shortOr(list(scalar), object("Addresses to write to.", keys{
		"to":      texts("The addresses."),
		"subject": text("The subject line, in which {date} is the as-of day."),
	})),
	"webhook": shortOr(scalar, object("An environment variable that holds a URL, such as ${SLACK_URL}.", keys{"url": text("The variable.")})),
}

var alerts = list(object("Where to send word.", notifying)).about("Where to send word of trouble.")

var published = keys{
	"schedule": text(`A cron line in the project's time zone, such as "0 8 * * 1".`),
	"deadline": text("How long after its slot a run can wait for data before an alert."),
	"alerts":   alerts,
	"deliver": list(object("A destination.", notifying, keys{
		"file": text("A path, in which {date} is the as-of day. Its ending says the format."),
		"sheets": object("A tab of a Google spreadsheet.", keys{
			"spreadsheet": text("Its id or URL."),
			"tab":         text("The tab to fill."),
			"data_tab":    text("A second tab, for plain rows."),
		}),
	})).about("Where each result goes."),
}
