package demo

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

// catalogDir holds what the demo imports: made-up people, teams, dashboards, usage, posts and jobs.
const catalogDir = "catalog"

//go:embed catalog
var catalogTemplates embed.FS

// catalogFiles returns those files by their paths in the project.
func catalogFiles(today calendar.Date) (map[string][]byte, error) {
	random := rand.New(rand.NewPCG(10, 10))
	files := map[string][]byte{catalogDir + "/lists/usage.csv": usage(today, random), catalogDir + "/lineage.jsonl": lineageEvents(today)}
	for _, name := range []string{"revenue", "funnel", "search", "markets", "tracker"} {
		files[catalogDir+"/lists/"+name+".png"] = thumbnail(random)
	}
	functions := template.FuncMap{"day": func(back int) calendar.Date { return today - calendar.Date(back) }}
	return files, fs.WalkDir(catalogTemplates, catalogDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var text bytes.Buffer
		parsed, err := template.New(entry.Name()).Funcs(functions).ParseFS(catalogTemplates, path)
		if err == nil {
			err = parsed.Execute(&text, nil)
		}
		files[path] = text.Bytes()
		return err
	})
}

// habits say who looks at what on most working days. Others do now and then.
var habits = []struct{ resources, people string }{
	{"report:weekly_business,metric:gbv,source:bookings,table:bookings.parquet", "fay gus ada bo jo lena"},
	{"dashboard:Revenue against plan,report:board,metric:planned_gbv,metric:price_per_night,source:plan,table:plan.parquet", "fay gus"},
	{"metric:bookings,metric:bookers,dashboard:Booking funnel,dimension:channel,dimension:country,source:users,table:users.parquet", "ada bo cleo lena"},
	{"metric:searches,metric:search_to_book,dashboard:Search health,dimension:platform,source:searches,table:searches.parquet", "dev eli hana"},
	{"experiment:new_checkout,post:Why the full price wins,source:exposures,table:exposures.parquet", "lena cleo max"},
	{"experiment:map_search,experiment:bigger_photos,post:What went wrong with the map test,report:launches", "eli max"},
	{"report:markets,dashboard:Markets at a glance,metric:nights,dimension:market,source:listings,table:listings.parquet,source:cities,table:cities.parquet", "jo ada"},
	{"metric:cancellation_rate,metric:cancellations,post:Who cancels", "kai"},
}

func usage(today calendar.Date, random *rand.Rand) []byte {
	text := bytes.NewBufferString("date,person,resource,count\n")
	for day := today - 28; day < today; day++ {
		if weekday := day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			continue
		}
		for _, habit := range habits {
			for person := range strings.FieldsSeq("ada bo cleo dev eli fay gus hana ivo jo kai lena max") {
				chance := 0.01
				if strings.Contains(" "+habit.people+" ", " "+person+" ") {
					chance = 0.4
				}
				for resource := range strings.SplitSeq(habit.resources, ",") {
					if random.Float64() < chance {
						fmt.Fprintf(text, "%s,%s@example.com,%s,%d\n", day, person, resource, 1+random.IntN(3))
					}
				}
			}
		}
	}
	fmt.Fprintf(text, "%s,nia@example.com,dashboard:Old revenue tracker,1\n", today-150)
	return text.Bytes()
}

// lineageEvents are last night's runs of the jobs that would write the demo's files, as OpenLineage has them.
func lineageEvents(today calendar.Date) []byte {
	type object = map[string]any
	var text bytes.Buffer
	for i, job := range []struct{ output, inputs, owner, sql string }{
		{"bookings", "reservations payments", "Payments data team", "SELECT r.id AS booking_id, r.created_at AS booked_at, r.guest_id, r.host_id, r.listing_id,\n       r.channel, r.platform, r.nights, p.amount, r.state = 'cancelled' AS cancelled\nFROM app.reservations AS r\nJOIN app.payments AS p ON p.reservation_id = r.id"},
		{"searches", "events", "Search data team", "SELECT at AS searched_at, account_id AS guest_id, channel, platform\nFROM app.events\nWHERE name = 'search'"},
		{"exposures", "events", "Experimentation team", "SELECT at AS exposed_at, account_id AS guest_id, experiment, variant, platform\nFROM app.events\nWHERE name = 'exposure'"},
		{"users", "accounts", "Accounts team", "SELECT id AS user_id, country, CAST(created_at AS date) AS joined_on\nFROM app.accounts"},
		{"listings", "homes", "Supply team", "SELECT id AS listing_id, host_id, city_id, room_type, nightly_price, listed_on\nFROM app.homes"},
	} {
		var inputs []object
		for name := range strings.FieldsSeq(job.inputs) {
			var fields []object
			for column := range strings.SplitSeq(rawTables[name].columns, ",") {
				name, kind, _ := strings.Cut(column, " ")
				fields = append(fields, object{"name": name, "type": kind})
			}
			inputs = append(inputs, object{"namespace": "postgres://db.example.com:5432", "name": "marketplace.app." + name, "facets": object{
				"documentation": object{"description": rawTables[name].description}, "schema": object{"fields": fields},
			}})
		}
		_ = json.NewEncoder(&text).Encode(object{ // texts and maps always can be
			"eventType": "COMPLETE", "eventTime": today.Start(time.UTC).Add(time.Duration(i) * time.Minute), "run": object{"runId": fmt.Sprintf("00000000-0000-4000-8000-%012d", i)},
			"job": object{"namespace": "nightly", "name": "export_" + job.output, "facets": object{
				"sql": object{"query": job.sql}, "documentation": object{"description": "Writes the " + job.output + " out each night"},
				"ownership": object{"owners": []object{{"name": "team:" + job.owner}}}, "jobType": object{"integration": "AIRFLOW"},
			}},
			"inputs": inputs, "outputs": []object{{"namespace": "file", "name": dataDir + "/" + job.output + tableEnding}},
		})
	}
	return text.Bytes()
}

var rawTables = map[string]struct{ description, columns string }{
	"reservations": {"The app's own record of each reservation", "id bigint,created_at timestamptz,guest_id bigint,host_id bigint,listing_id bigint,channel text,platform text,nights integer,state text"},
	"payments":     {"What was charged for each reservation", "reservation_id bigint,amount numeric"},
	"events":       {"All that the apps and the site log", "at timestamptz,account_id bigint,name text,channel text,platform text,experiment text,variant text"},
	"accounts":     {"Everybody who has signed up", "id bigint,country text,created_at timestamptz"},
	"homes":        {"Homes as their hosts describe them", "id bigint,host_id bigint,city_id bigint,room_type text,nightly_price numeric,listed_on date"},
}

// thumbnail draws something like a dashboard: three tiles over a bar chart.
func thumbnail(random *rand.Rand) []byte {
	ink := color.RGBA{uint8(40 + random.IntN(80)), uint8(90 + random.IntN(60)), uint8(140 + random.IntN(80)), 255}
	paper, tile := color.RGBA{238, 241, 245, 255}, color.RGBA{255, 255, 255, 255}
	picture := image.NewPaletted(image.Rect(0, 0, 320, 180), color.Palette{paper, tile, ink})
	fill := func(c color.Color, x, y, width, height int) {
		draw.Draw(picture, image.Rect(x, y, x+width, y+height), image.NewUniform(c), image.Point{}, draw.Src)
	}
	for i := range 3 {
		fill(tile, 10+102*i, 10, 96, 38)
		fill(paper, 18+102*i, 17, 50, 6)
		fill(ink, 18+102*i, 29, 25+random.IntN(35), 11)
	}
	fill(tile, 10, 54, 300, 116)
	for i := range 14 {
		height := 25 + 3*i + random.IntN(32)
		fill(ink, 22+20*i, 162-height, 14, height)
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // it is written to memory
	return encoded.Bytes()
}
