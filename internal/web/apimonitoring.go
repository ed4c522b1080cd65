package web

import "github.com/noctua-metrics/noctua/internal/monitor"

type checkList struct {
	Checks []monitor.Finding `json:"checks"`
}

func monitoringEndpoints() []endpoint {
	return []endpoint{
		get("/checks", "listChecks", "The sources' data checks, on their latest complete days", func(r *request) (checkList, error) {
			found, err := r.view.Checks(r.ctx)
			return checkList{found.Value}, err
		}),
		get("/metrics/:name/anomalies", "getAnomalies", "A metric's days against their usual range, and its incidents", anomaliesOf,
			parameter{"by", "string", "A dimension whose segments to judge, in place of those that it is watched by"},
			parameter{"from", "date", "The first day; by default 90 days back"}, parameter{"to", "date", "The last day; by default the last that is complete"}),
	}
}
