package configs

import (
	"cmp"
	"fmt"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// DefaultDeadline is how long after its slot a run can wait for data before somebody is told.
const DefaultDeadline = 6 * time.Hour

var publishingKeys = []string{"schedule", "deadline", "deliver", "alerts"}

func (f fields) schedule() (line Text, slots *calendar.Schedule) {
	if line = f.get("schedule").text(); line.IsSet() {
		var err error
		if slots, err = calendar.ParseSchedule(line.Value, f.project.Timezone); err != nil {
			f.get("schedule").invalid(line, "a schedule: "+err.Error(), `write cron's minute, hour, day, month and weekday: "0 8 * * 1" is Mondays at 08:00`)
		}
	}
	return line, slots
}

func (f fields) publishing() Publishing {
	p := Publishing{Deadline: DefaultDeadline, Deliver: f.get("deliver").deliveries("file", "sheets", "email", "webhook")}
	p.Schedule, p.Slots = f.schedule()
	if f.has("deadline") {
		f.need("schedule", "a `deadline` counts from a slot of the `schedule`")
		p.Deadline, _ = f.get("deadline").duration()
	}
	if p.Alerts = f.get("alerts").deliveries("email", "webhook"); !f.has("alerts") {
		p.Alerts = slices.DeleteFunc(slices.Clone(p.Deliver), func(d Delivery) bool { return d.Email == nil && d.Webhook == "" })
	}
	return p
}

func (v value) deliveries(kinds ...string) []Delivery {
	var deliveries []Delivery
	for _, item := range v.items() {
		f := item.fields(v.key+": [{email: {to: [team@example.com]}}]", kinds...)
		d := Delivery{At: v.file.place(item.node)}
		switch kind := f.oneOf("each item of `"+v.key+"` is one destination", kinds...); kind {
		case "file":
			d.File = f.get(kind).outputPath()
		case "sheets":
			sheets := f.get(kind).fields("sheets: {spreadsheet: ID_OR_URL, tab: Weekly}", "spreadsheet", "tab", "data_tab")
			d.Spreadsheet = sheets.need("spreadsheet", "give the spreadsheet's id or URL").text().Value
			d.Tab, d.DataTab = cmp.Or(sheets.get("tab").literal().Value, v.definition.Name), sheets.get("data_tab").literal().Value
		case "email":
			d.Email, d.Subject = f.get(kind).email()
		case "webhook":
			d.Webhook = f.get(kind).secretName("a webhook's URL", "SLACK_URL")
		default:
			continue
		}
		deliveries = append(deliveries, d)
	}
	return deliveries
}

var outputEndings = []string{".xlsx", ".html", ".htm", ".csv", ".json", ".md", ".txt"}

func (v value) outputPath() string {
	path, _ := v.path()
	if path.IsSet() && !slices.Contains(outputEndings, strings.ToLower(filepath.Ext(path.Value))) {
		v.faultAt(path.At, "the file's ending must say its format", "end it in one of "+strings.Join(outputEndings, " "))
	}
	if writer := v.writers[path.Value]; path.IsSet() && writer != nil && writer != v.definition {
		v.faultAt(path.At, fmt.Sprintf("%q is delivered to the same file", writer.Name), "give each its own")
	}
	v.writers[path.Value] = v.definition
	// The project's own data are never written to.
	for _, source := range v.project.Sources.All() {
		if path.IsSet() && source.File.IsSet() && takesIn(source.File.Value, path.Value) {
			v.faultAt(path.At, fmt.Sprintf("the file would be one of source %q", source.Name), "deliver to another folder, such as out/")
		}
	}
	return path.Value
}

// takesIn reports whether a source's file, folder or glob would read a path.
func takesIn(pattern, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if matches, _ := doublestar.PathMatch(pattern, path); matches || pattern == path {
			return true
		}
	}
	return false
}

// email reads {to, subject}, or only the addresses.
func (v value) email() (to []string, subject string) {
	addresses := v
	if v.is(yaml.MappingNode) {
		f := v.fields("email: {to: [team@example.com], subject: Weekly}", "to", "subject")
		addresses, subject = f.need("to", "list the addresses"), f.get("subject").prose()
	}
	if !addresses.given() {
		return nil, ""
	}
	for _, address := range addresses.filledList() {
		if _, err := mail.ParseAddress(address.Value); err != nil {
			v.invalid(address, "an e-mail address", "write one like team@example.com, and several as a list")
		}
		to = append(to, address.Value)
	}
	return to, subject
}

var onlyVariable = regexp.MustCompile(`^\s*\$\{([A-Za-z_]\w*)\}\s*$`)

// secretName returns the variable that holds a secret. The secret is not read here, so that those who
// only ask questions of a project need not have it, and no message can show it.
func (v value) secretName(what, example string) string {
	if v.is(yaml.MappingNode) && len(v.node.Content) == 2 && fold(v.node.Content[0].Value) == "url" {
		v = v.child(v.key, v.keyNode, v.node.Content[1])
	}
	name := onlyVariable.FindStringSubmatch(v.node.Value)
	if name == nil {
		v.refuse(what+" is a secret, so it comes from the environment", fmt.Sprintf(`write %s: "${%s}", and set that variable`, v.key, example))
		return ""
	}
	return name[1]
}
