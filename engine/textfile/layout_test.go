package textfile

import (
	"strings"
	"testing"
)

const (
	cleanHeader = "day,city,amount\n"
	cleanRows   = "2024-01-01,Paris,100.5\n2024-01-02,Rome,20\n2024-01-03,Oslo,3\n"
	clean       = cleanHeader + cleanRows
	cleanLabels = "day=2024-01-01|2024-01-02|2024-01-03 city=Paris|Rome|Oslo amount=100.5|20|3"
)

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, test := range map[string]struct{ content, notes string }{
		"semicolons":            {with(",", ";", ".", ","), ""},
		"tabs":                  {with(",", "\t"), ""},
		"pipes":                 {with(",", "|"), ""},
		"sep line":              {"sep=;\r\n" + with(",", ";"), ""},
		"byte-order mark":       {"\ufeff" + clean, ""},
		"CRLF":                  {with("\n", "\r\n"), ""},
		"CR":                    {with("\n", "\r"), ""},
		"mixed ends":            {with("5\n", "5\r", "20\n", "20\r\n", "3\n", "3"), ""},
		"spaces and quotes":     {with(",Rome,", `, "Rome" , `), ""},
		"tab, space, quote":     {with(",Rome,", "\t \"Rome\"\t", ",", "\t"), ""},
		"blank rows":            {"\n" + with("20\n", "20\n\n  \n,,\n") + ",,\n", ""},
		"trailing separators":   {with("\n", ",\n"), ""},
		"on the rows only":      {cleanHeader + strings.ReplaceAll(cleanRows, "\n", ",\n"), ""},
		"on the header only":    {"day,city,amount,\n" + cleanRows, ""},
		"code fence":            {"```csv\n" + clean + "```\n", ""},
		"Markdown table":        {"| day | city | amount |\n|---|---|--:|\n|" + strings.NewReplacer(",", "|", "\n", "|\n|").Replace(cleanRows), ""},
		"not at the corner":     {",,,\n," + with("\n", "\n,") + ",,\n", ""},
		"title":                 {"Sales, by city\n\n" + clean, "f.csv:3: took this row as the header…Sales"},
		"padded title":          {"Sales,,\n" + clean, "f.csv:2"},
		"export details":        {"Report,Sales\nExported,2024-02-01\nRows,3\n\n" + clean, "f.csv:5"},
		"comment":               {"# by a, b, c, d\n" + clean, "f.csv:2"},
		"group names":           {"Where,Where,Money\n" + clean, "f.csv:2"},
		"name in the upper row": {"day,Sale,\n,city,amount\n" + cleanRows, "f.csv:2"},
		"units":                 {cleanHeader + ",,EUR\n" + cleanRows, "f.csv:2: left out a row of units"},
		"repeated header":       {with("20\n", "20\n\ufeffDAY,City,Amount\n"), "f.csv:4: left out a repeat of the header"},
		"total":                 {clean + "Total,,123.5\n", "f.csv:5: left out a totals row"},
		"total among labels":    {clean + ",Grand Total:,123.50\n", "totals row"},
		"total on top":          {cleanHeader + "Total,,123.5\n" + cleanRows, "f.csv:2…totals row"},
		"short total":           {clean + "Sum,123.5\n", "totals row"},
		"unlabelled total":      {clean + ",,123.5\n", "totals row"},
		"subtotals":             {with("20\n", "20\n,South Total,120.5\n") + ",North Total,3\n,Total,123.5\n", "f.csv:4…f.csv:6…f.csv:7"},
		"footers":               {clean + "Total,,123.5\n\nSource: the ledger\nPage 1 of 1,,\n", "f.csv:7: left out a footer…f.csv:8"},
		"row count":             {clean + "(3 rows)\n", "footer"},
	} {
		t.Run(name, func(t *testing.T) {
			expectTable(t, Options{}, fileOf(t, "f.csv", test.content), cleanLabels, test.notes)
		})
	}
}

func TestLayouts(t *testing.T) {
	for name, test := range map[string]struct{ content, want, notes string }{
		"one column":              {"x\n1\n2\n", "x=1|2", ""},
		"one column with commas":  {"x\n1,5\n2,25\n", "x=1.5|2.25", ""},
		"one column with a blank": {"x\n1\n\n2\n", "x=1|2", "f.csv:3: passed over this blank row"},
		"header only":             {"a,b\n", "a= b=", ""},
		"header names":            {" A  b ,\"c\nd\"\n1,2\n", "A b=1 c d=2", ""},
		"index column":            {",x\n0,a\n1,b\n", "column_1=0|1 x=a|b", ""},
		"years as names":          {"Plan\nregion,2023,2024\nEast,1,2\n", "region=East 2023=1 2024=2", "f.csv:2"},
		"no header":               {"1,5\n2,6\n", "1=2 5=6", "add a header row"},
		"words after a gap":       {"a,b\nx,1\n\ny,few\nz,2\n", "a=x|y|z b=1|few|2", ""},
		"words in the first row":  {"a,b\nx,few\ny,1\nz,2\n", "a=x|y|z b=few|1|2", "f.csv:2: kept"},
		"pipes in values":         {"a,b\nx|y,1\nz|w,2\n", "a=x|y|z|w b=1|2", ""},
		"stray quotes":            {"a,b\n5\" nail,\"x,\ny\"\n\"Best\" nail,\"say \"\"hi\"\"\"\n", "a=5\" nail|\"Best\" nail b=x,\ny|say \"hi\"", ""},
		"equal duplicates":        {"a,b,A\n1,x,1\n", "a=1 b=x", ""},
		"unequal duplicates": {
			"a,b,A\n1,x,1\n2,y,3\n",
			`a=!f.csv:3: column "a": the name is used twice, with different values; rename one of the two b=x|y`, "",
		},

		"a firm called Total":    {"firm,land,n\nBP,UK,5\nTotal,FR,7\nEni,IT,4\n", "firm=BP|Total|Eni land=UK|FR|IT n=5|7|4", "f.csv:3: kept"},
		"a shop called Total …":  {"shop,n\nAldi,5\nTotal Wine,7\nLidl,2\n", "shop=Aldi|Total Wine|Lidl n=5|7|2", ""},
		"a word among numbers":   {"id,n\n1,5\n2,average\n3,7\n", "id=1|2|3 n=5|average|7", ""},
		"a blank label":          {"a,n\nx,5\ny,7\n,3\n", "a=x|y|∅ n=5|7|3", ""},
		"a chance sum":           {"a,n\nx,1\ny,1\n,2\nz,5\n", "a=x|y|∅|z n=1|1|2|5", ""},
		"ids that add up":        {"id,a,b\n1,x,u\n2,y,v\n3,,\n", "id=1|2|3 a=x|y|∅ b=u|v|∅", "f.csv:4: kept this row"},
		"two-column total":       {"a,n\nx,5\ny,7\nTotal,12\n", "a=x|y n=5|7", "totals row"},
		"total, decimal comma":   {"a;n\nx;1.000,5\ny;2.000\n;3.000,5\n", "a=x|y n=1000.5|2000", "totals row"},
		"unknown label":          {"a,n\nx,500\ny,700\nYhteensä,1200\n", "a=x|y|Yhteensä n=500|700|1200", "f.csv:4: kept this row"},
		"total that is off":      {"a,n\nx,5\ny,7\nTotal,13\n", "!f.csv:4: cannot tell whether…totals row", ""},
		"total of rounded parts": {"a,n\nx,500\ny,700\nz,300\n,1501\n", "!f.csv:5: cannot tell", ""},
		"two-column total first": {"a,n\nTotal,12\nx,5\ny,7\n", "!f.csv:2: cannot tell", ""},
		"numbers alone":          {"a,b\n100,1\n200,2\n300,4\n600,7\n", "!f.csv:5: every number", ""},
		"some totals add up":     {"d,a,n\nm,x,100\nm,y,200\nm,All,300\nt,x,1\nt,y,2\nt,All,9\n", "!f.csv:7: cannot tell", ""},

		"empty":                  {"", "!f.csv is empty", ""},
		"only blanks":            {"\n ,\n", "!f.csv is empty", ""},
		"a total for each group": {"id,g,x\n1,a,5\n2,b,6\n3,a,7\n4,b,5\n5,a,6\n6,b,7\n,a,18\n,b,18\n", "!f.csv:8: cannot tell", ""},
		"a mean for each group":  {"id,g,x\n1,a,5\n2,b,6\n3,a,7\n4,b,8\nAverage,a,6\nAverage,b,7\n", "!f.csv:6: cannot tell", ""},
		"cut short":              {clean + "2024-01-04,Be", "!f.csv:5: the header has 3 fields, but this row has 2…cut short", ""},
		"cut in a first cell":    {"a,b\nNew York City,1\nNew York Ci", "!f.csv:3…has 1", ""},
		"short row":              {"a,b\nx,1\ny\nz,2\n", "!f.csv:3…has 1", ""},
		"long row":               {"a,b\nx,1\ny,1,234\nz,2\n", "!f.csv:3…has 3…quotes", ""},
		"shifted row":            {"a,b,c\n1,x,\n2,y, z,\n3,w,\n", "!f.csv:3…has 4", ""},
		"every row long":         {"a,b\nx,1,5\ny,2,5\n", "!f.csv:2…has 3", ""},
		"unclosed quote":         {"a,b\n1,\"x\n2,y\n", "!f.csv:2: a quote", ""},
		"closed by another":      {"a,b\n1,\"x\n2,\"y\"\n", "!f.csv:2: a quote", ""},
		"not UTF-8":              {"a,b\n1,x\n2,caf\xe9\n", "!f.csv:3…`encoding`", ""},
		"UTF-16 unmarked":        {"a\x00,\x00b\x00\n\x00", "!f.csv:1…`encoding`", ""},
		"too many columns":       {strings.Repeat("a,", maxColumns) + "a\n", "!f.csv:1…limit of 16384", ""},
		"too long a line":        {"a\n" + strings.Repeat("x", maxRecordBytes+1), "!f.csv:2…limit of 32 MB", ""},
	} {
		t.Run(name, func(t *testing.T) { expectTable(t, Options{}, fileOf(t, "f.csv", test.content), test.want, test.notes) })
	}
}

func TestLinesAreCountedThroughBreaksAndBlanks(t *testing.T) {
	c := mustConvert(t, Options{}, fileOf(t, "f.csv", "a,b\r\n1,\"x\r\n\r\ny\"\r\n\r\n2,z\r\n"))
	expect(t, c.show(Reading{Field: LineField}), "2|6")
}

func TestEncodings(t *testing.T) {
	for _, test := range []struct{ encoding, content, want string }{
		{"windows-1252", "a\ncaf\xe9 \x80\n", "a=café €"},
		{"Shift_JIS", "a\n\x93\x8c\x8b\x9e\n", "a=東京"},
		{"", "\xff\xfea\x00\n\x00\xe9\x00", "a=é"},
		{"windows-1252", "\ufeffa\né\n", "a=é"},
		{"", "a\n\ufffd\n", "a=\ufffd"},
		{"shift_jis", "a\nb\n\x93\n", "!f.csv:3…shift_jis…`encoding`"},
		{"klingon", "a\n", "!unknown `encoding`"},
	} {
		expectTable(t, Options{Encoding: test.encoding}, fileOf(t, "f.csv", test.content), test.want, "")
	}
}

func TestJSON(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"keys in any order": {"{\"a\":1,\"b\":\"x\"}\n\n{\"c\":true,\"A\":2.0}\r\n{}", "a=1|2|∅ b=x|∅|∅ c=∅|true|∅"},
		"big integers":      {`{"a": 12345678901234567891}`, "a=12345678901234567891"},
		"escapes":           {`{"a\u00e9": "x\"}\\", "b": null}`, `aé=x"}\ b=∅`},
		"nesting":           {`{"a": {"b": {"c": 1}, "d": [1, {"e": "]"}], "f": {}}}`, `a_b_c=1 a_d=[1, {"e": "]"}]`},
		"array":             {"[\n {\"a\": 1},\n {\n  \"a\": 2\n }\n]\n", "a=1|2"},
		"code fence":        {"```json\n{\"a\": 1}\n```\n", "a=1"},
		"lines, then not":   {"{\"a\": 1}\n{\"a\":\n2} {\"a\": 3}\n{\"a\": 4}\n", "a=1|2|3|4"},
		"lines, then array": {"{\"a\": 1}\n[{\"a\": 2}]\n", "!f.json:2…not an object"},
		"a key twice":       {`{"a": 1, "a": 2}`, `a=!f.json:1: column "a": the name is used twice, with different values; rename one of the two`},
		"cut short":         {"{\"a\": 1}\n{\"a\": ", "!f.json:2…cut short"},
		"cut mid-file":      {"{\"a\": 1\n{\"a\": 2}\n", "!f.json:1…not valid JSON"},
		"array cut short":   {"[{\"a\": 1}\n", "!cut short"},
		"after the array":   {"[{\"a\": 1}]\n[{\"a\": 2}]\n", "!f.json:2…after the array"},
		"stray brace":       {"{\"a\": 1}\n}\n{\"a\": 2}\n", "!f.json:2…not valid JSON"},
		"not an object":     {"{\"a\": 1}\n5\n", "!f.json:2…not an object"},
		"wrapped":           {`{"data": [{"a": 1}, {"a": 2}]}`, "!one object with a list"},
		"too deep":          {strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40), "!limit of 32"},
		"not UTF-8":         {"{\"a\": \"\xe9\"}", "!f.json:1…`encoding`"},
		"empty":             {"\n", "!f.json is empty"},
	} {
		t.Run(name, func(t *testing.T) { expectTable(t, Options{}, fileOf(t, "f.json", test.content), test.want, "") })
	}
	const whole = "\n [{\"a\": 1, \"b\": [true]} ,\n {\"a\": \"x\"}\n]"
	expectTable(t, Options{}, fileOf(t, "f.json", whole), "a=1|x b=[true]|∅", "")
	for end := len("\n ["); end < len(whole); end++ {
		expectTable(t, Options{}, fileOf(t, "f.json", whole[:end]), "!cut short", "")
	}
	c := mustConvert(t, Options{}, fileOf(t, "f.jsonl", "\n{\"a\": 9007199254740993, \"b\": 1e3}\n\n{\"a\": 1, \"b\": 1.2345678901234568e18}"))
	expect(t, c.show(c.column("a").ID), "9007199254740993|1")
	expect(t, c.show(c.column("b").ID), "!f.jsonl:4…lost digits")
	expect(t, c.show(Reading{Field: LineField}), "2|4")
}

// FuzzConvert looks for crashes, and for a difference between the two ways through the second pass.
func FuzzConvert(f *testing.F) {
	for _, seed := range []string{clean, "Title\n\na;b\n\"x\" ;1,5\nTotal;1,5\n\nSource: z\n", `[{"a":{"b":[1]}}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"f.csv", "f.json"} {
			if _, err := tryConvert(t, Options{}, fileOf(t, name, content)); err != nil && !strings.HasPrefix(err.Error(), name) {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
