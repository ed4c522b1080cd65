package web

import (
	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/reports"
)

type reportList struct {
	Reports []app.Publication `json:"reports"`
}

func reportEndpoints() []endpoint {
	return []endpoint{
		get("/reports", "listReports", "The reports, with their schedules and last runs", func(r *request) (reportList, error) {
			found, err := r.view.Reports(r.ctx)
			return reportList{listed(found)}, err
		}),
		get("/reports/:name", "getReport", "A report", asOf(func(r *request, day *calendar.Date) (*reports.Report, error) {
			r.view.NoRollups = r.isTrue("no_rollups")
			return valueOf(r.view.Report(r.ctx, r.Param("name"), day))
		}), asOfParameter, parameter{"no_rollups", "boolean", "With true, read the sources themselves"}),
		lineageEndpoint("report", "getReportLineage"),
	}
}
