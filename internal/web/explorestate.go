package web

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
)

// exploreState is the explorer's state as its URL holds it. Every choice on the page is a link to a changed copy.
type exploreState url.Values

// A filter's key is one of these and its dimension: is.channel=web&is.channel=app.
const (
	includeKey = "is."
	excludeKey = "not."
)

// parameters returns the URL's. A form sends the state in one field, which it cannot garble, under its own fields.
func (r *request) parameters() (url.Values, error) {
	own, err := url.ParseQuery(r.Request.URL.RawQuery)
	if err != nil {
		return nil, app.Errorf(app.Invalid, "the address is damaged (%w); copy all of it again", err)
	}
	all, err := url.ParseQuery(own.Get("state"))
	if err != nil {
		return nil, app.Errorf(app.Invalid, "state: %w", err)
	}
	maps.Copy(all, own)
	return all, nil
}

func (r *request) exploreRequest() (app.ExploreRequest, error) {
	values, err := r.parameters()
	if err != nil {
		return app.ExploreRequest{}, err
	}
	request := app.ExploreRequest{
		Metrics: values["metric"], Range: values.Get("range"), From: values.Get("from"), To: values.Get("to"), Grain: values.Get("grain"),
		Compare: values.Get("compare"), By: values["by"], Sort: values.Get("sort"), ByPeriod: values.Get("rows") == "periods", Sample: values.Get("sample"),
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if dimension, ok := strings.CutPrefix(key, includeKey); ok {
			request.Filters = append(request.Filters, app.Filter{Dimension: dimension, Values: values[key]})
		} else if dimension, ok := strings.CutPrefix(key, excludeKey); ok {
			request.Filters = append(request.Filters, app.Filter{Dimension: dimension, Values: values[key], Exclude: true})
		} else if !slices.Contains(exploreKeys, key) { // a mistyped filter must not pass for no filter
			return request, app.Errorf(app.Invalid, "the address has an unknown field %q; a filter is written %sDIMENSION=VALUE or %sDIMENSION=VALUE", key, includeKey, excludeKey)
		}
	}
	if top := values.Get("top"); top != "" {
		if request.Top, err = strconv.Atoi(top); err != nil {
			return request, app.Errorf(app.Invalid, "top: %q is not a number of groups", top)
		}
	}
	return request, nil
}

var exploreKeys = strings.Fields("metric range from to grain compare by sort rows top sample state q dimension format")

func stateOf(request app.ExploreRequest) exploreState {
	s := exploreState{"metric": request.Metrics, "by": request.By}.Set("range", request.Range).Set("from", request.From).Set("to", request.To).
		Set("grain", request.Grain).Set("compare", request.Compare).Set("sort", request.Sort).Set("sample", request.Sample)
	if request.Top != 0 {
		s["top"] = []string{strconv.Itoa(request.Top)}
	}
	if request.ByPeriod {
		s["rows"] = []string{"periods"}
	}
	for _, filter := range request.Filters {
		key := filterKey(filter.Dimension, filter.Exclude)
		s[key] = slices.Concat(s[key], filter.Values)
	}
	return s
}

func filterKey(dimension string, exclude bool) string {
	if exclude {
		return excludeKey + dimension
	}
	return includeKey + dimension
}

// Query returns the state as the query of a URL.
func (s exploreState) Query() string { return url.Values(s).Encode() }

// At returns the URL of one of the explorer's parts in this state.
func (s exploreState) At(part string) string {
	return strings.TrimSuffix("/explore"+part+"?"+s.Query(), "?")
}

func (s exploreState) Downloads() []link { return downloadLinks("/explore/download", url.Values(s)) }

// URL returns the explorer's in this state.
func (s exploreState) URL() string { return s.At("") }

func (s exploreState) with(key string, values ...string) exploreState {
	changed := maps.Clone(s)
	changed[key] = values
	return changed
}

// Set gives a key one value or, with the empty text, none.
func (s exploreState) Set(key, value string) exploreState {
	if value == "" {
		return s.with(key)
	}
	return s.with(key, value)
}

// Has reports whether a key has a value.
func (s exploreState) Has(key, value string) bool { return slices.Contains(s[key], value) }

// Toggle adds a value to a key's, or removes it.
func (s exploreState) Toggle(key, value string) exploreState {
	if s.Has(key, value) {
		return s.with(key, slices.DeleteFunc(slices.Clone(s[key]), func(have string) bool { return have == value })...)
	}
	return s.with(key, append(slices.Clip(s[key]), value)...)
}

// Unfiltered removes a dimension's filters.
func (s exploreState) Unfiltered(dimension string) exploreState {
	return s.with(includeKey + dimension).with(excludeKey + dimension)
}

// Inverted excludes what a dimension's filter includes, and the other way round.
func (s exploreState) Inverted(dimension string) exploreState {
	return s.with(includeKey+dimension, s[excludeKey+dimension]...).with(excludeKey+dimension, s[includeKey+dimension]...)
}
