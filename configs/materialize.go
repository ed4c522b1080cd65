package configs

import (
	"fmt"

	"go.yaml.in/yaml/v4"
)

// Materialize says how a copy of a `sql:` source's rows is kept.
type Materialize struct {
	// ByDay promises that a day's rows follow from the inputs' rows of that day, of Back days before it and of Ahead after.
	ByDay       bool
	Back, Ahead int
	// DaysOf names the inputs that the promise is about. With none, they are all that hold events.
	DaysOf []Text
}

const maxLookDays = 1000

func (v value) materialize() *Materialize {
	const hint = "write `whole`, `day` or `{by: day, look_back: 7d}`"
	if !v.is(yaml.MappingNode) {
		t := v.text()
		switch fold(t.Value) {
		case "whole", "true":
			return &Materialize{}
		case "day":
			return &Materialize{ByDay: true}
		case "", "false":
		default:
			v.invalid(t, "a way to materialize", hint)
		}
		return nil
	}
	f := v.fields(hint, "by", "look_back", "look_ahead", "days_of")
	f.need("by", hint).keyword("way to materialize", "day")
	days := func(key string) int {
		if !f.has(key) {
			return 0
		}
		days := f.get(key).wholeDays()
		if days > maxLookDays {
			f.get(key).refuse(fmt.Sprintf("`%s` is at most %d days", key, maxLookDays), "write `materialize: whole`")
		}
		return days
	}
	return &Materialize{ByDay: true, Back: days("look_back"), Ahead: days("look_ahead"), DaysOf: f.get("days_of").texts()}
}
