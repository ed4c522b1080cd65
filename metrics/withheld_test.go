package metrics_test

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// Each metric here rests on the closed source, and is left in on purpose. Most could still give a number.
func TestASlipInWithholdingGivesAnError(t *testing.T) {
	whole := fixture.Model(t, `-- noctua.yaml --
sources:
  orders: {file: orders.csv, subjects: {buyer: id}, dimensions: {tier: buyer.region}}
  closed: {file: closed.csv, describes: {buyer: id}, dimensions: [region], access: [finance]}
  buyers: {file: orders.csv, describes: {buyer: id}, subjects: {city: id}}
  cities: {file: orders.csv, describes: {city: id}, dimensions: {region: tier}}
  twin: {file: closed.csv}
  named: {sql: FROM closed}
  path: {sql: FROM 'closed.csv'}
metrics:
  other_path: {source: orders, agg: count, where: "buyer.region = 'north'"}
  column: {source: orders, agg: count, where: "tier = 'north'"}
  twin: {source: twin, agg: count}
  named: {source: named, agg: count}
  path: {source: path, agg: count}
-- orders.csv --
id,tier
1,south
-- closed.csv --
id,region
1,north
`)
	closed, _ := whole.Project.Sources.Get("closed")
	orders, _ := whole.Project.Sources.Get("orders")
	tier, _ := orders.Dimensions.Get("tier")
	part := metrics.NewModel(whole.Project.Without(configs.Withheld{&closed.Definition: true, &tier.Definition: true}), whole.Engine, whole.Now)
	for _, name := range part.Project.Metrics.Names() {
		if _, err := part.Query(t.Context(), metrics.Query{Metrics: []configs.Text{{Value: name}}}); err == nil || !strings.Contains(err.Error(), "may not see") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
	if _, err := part.Table(t.Context(), closed); err == nil {
		t.Error("the closed source opens")
	}
}

func TestSourcesOfOneTableAreWithheldTogether(t *testing.T) {
	m := fixture.Model(t, `-- noctua.yaml --
sources:
  closed: {table: lake.hr.pay, access: [finance]}
  no_catalog: {table: HR.Pay}
  quoted: {table: '"lake"."hr"."PAY"'}
  direct: {sql: SELECT * FROM hr.pay}
  other_catalog: {table: archive.hr.pay}
  other_schema: {table: shop.pay}
`)
	closed, _ := m.Project.Sources.Get("closed")
	if left := m.Project.Without(m.Withhold(t.Context(), []*configs.Source{closed})).Sources.Names(); strings.Join(left, " ") != "other_catalog other_schema" {
		t.Errorf("%v are left", left)
	}
}
