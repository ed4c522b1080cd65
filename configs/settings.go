package configs

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a machine that has no database of them

	"github.com/noctua-metrics/noctua/calendar"
)

func (l *loader) readSettings() {
	l.project.Timezone = l.setting("timezone").zone(time.UTC)
	l.project.Engine = l.setting("engine").engine()
	l.project.Scratch = l.setting("scratch").text()
	l.project.CacheFor = l.setting("cache_for").cacheFor()
	l.project.Calendar = l.setting("calendar").calendar()
	l.project.Catalog = l.setting("catalog").catalog()
	l.project.Server = l.setting("server").server()
}

// usualCacheFor spares a warehouse the parts of one page, and those who open a link together.
const usualCacheFor = 5 * time.Minute

func (v value) cacheFor() time.Duration {
	if length, t := v.duration(); t.IsSet() {
		return length
	}
	return usualCacheFor
}

func (l *loader) readKeyMetrics() {
	v := l.setting("key_metrics")
	l.project.KeyMetrics = v.texts()
	for _, name := range l.project.KeyMetrics {
		lookUp(v.scope, &l.project.Metrics, "metric", name.Value, name, 0)
	}
}

var retailPatterns = map[string][3]int{"4-4-5": {4, 4, 5}, "4-5-4": {4, 5, 4}, "5-4-4": {5, 4, 4}}

func (v value) calendar() calendar.Calendar {
	f := v.fields("calendar: {week_start: sunday, year_start: february}", "week_start", "year_start", "retail", "year_end")
	c := calendar.Default
	if pattern := f.get("retail").keyword("retail calendar", "4-4-5", "4-5-4", "5-4-4", "nrf").Value; pattern == "nrf" {
		c = calendar.NRF
	} else {
		c.Retail.Weeks = retailPatterns[pattern]
	}
	if f.has("year_end") {
		f.need("retail", "`year_end` says which week ends a retail year; add `retail: 4-4-5`, or set `year_start`")
		c.Retail.EndsWithin = f.get("year_end").keyword("way to end a year", "nearest", "last").Value == "last"
	}
	if day, ok := named(f.get("week_start"), "day", time.Sunday, time.Saturday); ok {
		c.WeekStart = day
	}
	if month, ok := named(f.get("year_start"), "month", time.January, time.December); ok {
		c.YearStart = month
	}
	return c
}

// setting returns a key that may stand in only one of the main file's documents.
func (l *loader) setting(key string) value {
	values := l.sections[key]
	if len(values) == 0 {
		return value{}
	}
	for _, v := range values[1:] {
		v.repeated(v.keyPlace(), values[0].keyPlace(), fmt.Sprintf("`%s` is given twice", key))
	}
	return values[0]
}

// named reads a weekday or a month by its English name, or the first three letters of that.
func named[T interface {
	~int
	fmt.Stringer
}](v value, noun string, first, last T) (T, bool) {
	t := v.text()
	if !t.IsSet() {
		return 0, false
	}
	var names []string
	for item := first; item <= last; item++ {
		name := fold(item.String())
		if word := fold(t.Value); word == name || word == name[:3] {
			return item, true
		}
		names = append(names, name)
	}
	v.unknownWord(t, noun, names)
	return 0, false
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

func (v value) zone(fallback *time.Location) *time.Location {
	t := v.text()
	name := strings.TrimSpace(t.Value)
	hint := "use a name from the IANA database, such as Europe/Paris, America/New_York or UTC"
	switch fold(name) {
	case "":
		return fallback
	case "utc":
		return time.UTC
	case "local", "localtime":
		v.fault(t, 0, fmt.Sprintf("the time zone %q would give other numbers on another machine", name), hint)
		return fallback
	case "est", "mst":
		v.fault(t, 0, fmt.Sprintf("the time zone %q never changes to summer time", name), hint)
		return fallback
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		return zone
	}
	capitalised := zoneWord.ReplaceAllStringFunc(strings.ReplaceAll(fold(name), " ", "_"), func(word string) string {
		return strings.ToUpper(word[:1]) + word[1:]
	})
	if _, err := time.LoadLocation(capitalised); err == nil {
		hint = didYouMean(capitalised)
	}
	v.fault(t, 0, fmt.Sprintf("unknown time zone %q", shorten(name)), hint)
	return fallback
}
