package web

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/manual"
)

var placeholder = regexp.MustCompile(`:\w+|\{\w+\}|\b[A-Z]{2,}\b`)

func routeName(method, path string) string {
	return strings.ToUpper(method) + " " + placeholder.ReplaceAllString(path, "X")
}

// documentedRoutes returns the rows of the manual's tables of requests, by their routes. A path with no method has the last one's.
func documentedRoutes(t *testing.T) map[string]string {
	rows := map[string]string{}
	for _, page := range manual.Pages(t) {
		for _, row := range regexp.MustCompile("(?m)^\\| (`(?:GET|POST) [^|]*).*").FindAllStringSubmatch(page.Text, -1) {
			var method string
			for _, request := range regexp.MustCompile("`(?:(\\w+) )?(/[^`?]*)").FindAllStringSubmatch(row[1], -1) {
				if request[1] != "" {
					method = request[1]
				}
				if page.Name() == "api" && !strings.HasPrefix(request[2], "/-/") {
					request[2] = apiRoot + request[2]
				}
				rows[routeName(method, request[2])] = row[0]
			}
		}
	}
	return rows
}

func TestTheReferenceHasEveryRouteAndParameter(t *testing.T) {
	t.Parallel()
	s, rows := newSite(t, "-- noctua.yaml --\ntimezone: UTC\n"), documentedRoutes(t)
	common, _ := manual.Read(t, "docs/api.md").Section("common-parameters")
	for path, operations := range gjson.Get(s.get(apiRoot+"/openapi.json"), "paths").Map() {
		for method, operation := range operations.Map() {
			row := rows[routeName(method, path)]
			for _, name := range operation.Get(`parameters.#(in=="query")#.name`).Array() {
				if !regexp.MustCompile("[`?]" + name.Str + "[`=]").MatchString(row + common.Text) {
					t.Errorf("the row for %s lacks %s", path, name.Str)
				}
			}
			if hasFiles := operation.Get(`parameters.#(name=="format")`).Exists(); hasFiles && !strings.Contains(row, "†") {
				t.Errorf("the row for %s does not say that it comes as files", path)
			}
		}
	}
	signIn := gin.RoutesInfo{{Method: http.MethodGet, Path: signInPath}, {Method: http.MethodGet, Path: callbackPath}, {Method: http.MethodPost, Path: signOutPath}}
	for _, route := range append(s.handler.(*gin.Engine).Routes(), signIn...) {
		name := routeName(route.Method, route.Path)
		if rows[name] == "" {
			t.Errorf("no table has %s %s", route.Method, route.Path)
		}
		delete(rows, name)
	}
	for name := range rows {
		t.Errorf("the server has no %s", name)
	}
}
