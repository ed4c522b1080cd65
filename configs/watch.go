package configs

import (
	"net/mail"

	"go.yaml.in/yaml/v4"
)

// Watch says how to look for a metric's anomalies, and whom to tell.
type Watch struct {
	// By holds the dimensions of each cut whose segments are watched beside the total.
	By [][]Text
	// Only is "drops", "rises" or, for both, empty.
	Only      string
	MinChange float64
	// Alerts is nil where nobody could be found to tell, and empty where nobody is to be told.
	Alerts []Delivery
}

func (v value) watch() *Watch {
	if !v.is(yaml.MappingNode) {
		if !v.isTrue() {
			return nil
		}
		return &Watch{Alerts: v.ownersAlerts()}
	}
	f := v.fields("watch: {by: [country], only: drops}", "by", "only", "min_change", "alerts")
	w := &Watch{
		By: f.get("by").cuts(), Only: f.get("only").keyword("direction", "drops", "rises").Value,
		MinChange: v.fractionOf(f.get("min_change").text(), "a change", "10%"), Alerts: v.ownersAlerts(),
	}
	if f.has("alerts") {
		w.Alerts = append([]Delivery{}, f.get("alerts").deliveries("email", "webhook")...)
	}
	return w
}

// ownersAlerts returns where the definition's owner is reached: as `owners` says, or at the address that it is.
func (v value) ownersAlerts() []Delivery {
	if listed, ok := v.owners[fold(v.definition.Owner)]; ok {
		return listed
	}
	if _, err := mail.ParseAddress(v.definition.Owner); err == nil {
		return []Delivery{{At: v.keyPlace(), Email: []string{v.definition.Owner}}}
	}
	return nil
}

func (l *loader) readOwners() {
	entries, _ := l.setting("owners").entries("owners: {Growth team: [{email: growth@example.com}]}")
	l.owners = map[string][]Delivery{}
	seen := firstPlaces{}
	for _, entry := range entries {
		if name := entry.keyText(); seen.add(entry.scope, name, "the owner %q is given twice") {
			l.owners[fold(name.Value)] = entry.deliveries("email", "webhook")
		}
	}
}
