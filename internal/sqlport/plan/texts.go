package plan

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

var likeParts = regexp.MustCompile(`(?s)\\.|.`)

// match is LIKE (~~) or a regular expression (~), either of which ignores case with a * after it.
func (p *planner) match(symbol string, at int32, text, pattern *expr) *expr {
	var compiled *regexp.Regexp
	var last any
	var steps int
	return strict(symbol, pgsql.Bool, at, func(v []any) any {
		written := v[1].(string)
		if v[1] != last {
			source, flags := bounded(written, at), map[bool]string{true: "(?si)", false: "(?s)"}[strings.HasSuffix(symbol, "*")]
			if strings.HasPrefix(symbol, "~~") {
				source = "^" + likeParts.ReplaceAllStringFunc(source, func(part string) string {
					if wild, ok := map[string]string{"%": ".*", "_": "."}[part]; ok {
						return wild
					}
					return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
				}) + "$"
			}
			var err error
			if compiled, err = regexp.Compile(flags + source); err != nil {
				fail(pgsql.BadParameter, at, "%.200s", err)
			}
			last, steps = v[1], stepsOf(compiled)
			p.spend(100 * steps)
		}
		p.spend(len(v[0].(string)) * steps / 2)
		return compiled.MatchString(v[0].(string))
	}, p.coerce(text, pgsql.Text), p.coerce(pattern, pgsql.Text))
}

// stepsOf returns the most that matching can do for one character. A short pattern that repeats can do much.
func stepsOf(compiled *regexp.Regexp) int {
	tree, _ := syntax.Parse(compiled.String(), syntax.Perl) // it has compiled once
	program, _ := syntax.Compile(tree.Simplify())
	return len(program.Inst)
}

func (p *planner) joined(a, b string, at int32) string {
	p.spend((len(a) + len(b)) / bytesPerWork)
	return bounded(a+b, at)
}

func bounded(text string, at int32) string {
	checkLength(len(text), at)
	return text
}

func checkLength(bytes int, at int32) {
	if bytes > maxTextBytes {
		fail(pgsql.OverLimit, at, "this text is too long; the limit is %d bytes", maxTextBytes)
	}
}
