package demo

import (
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"

	"github.com/noctua-metrics/noctua/internal/demo/tabular"
)

// Each kind of id has its own range, so that none can be taken for another.
const (
	firstCityID    = 1
	firstListingID = 50_001
	firstUserID    = 100_001
	firstBookingID = 7_000_001
)

// views gives each file of the data folder, by name.
var views = map[string]func(*world) tabular.Table{
	"users": (*world).userTable, "cities": (*world).cityTable, "listings": (*world).listingTable,
	"searches": (*world).searchTable, "bookings": (*world).bookingTable, "exposures": (*world).exposureTable,
	"plan": (*world).planTable,
}

func userID(index int32) int64 { return firstUserID + int64(index) }

func (w *world) userTable() tabular.Table {
	return tabular.Table{Rows: len(w.users), Columns: []tabular.Column{
		tabular.Integers("user_id", func(i int) int64 { return userID(int32(i)) }),
		tabular.Texts("country", func(i int) string { return countries[w.users[i].country].name }),
		tabular.Dates("joined_on", func(i int) calendar.Date { return w.users[i].joined }),
	}}
}

func (w *world) cityTable() tabular.Table {
	return tabular.Table{Rows: len(cities), Columns: []tabular.Column{
		tabular.Integers("city_id", func(i int) int64 { return firstCityID + int64(i) }),
		tabular.Texts("city", func(i int) string { return cities[i].name }),
		tabular.Texts("market", func(i int) string { return cities[i].market }),
	}}
}

func (w *world) listingTable() tabular.Table {
	return tabular.Table{Rows: len(w.listings), Columns: []tabular.Column{
		tabular.Integers("listing_id", func(i int) int64 { return firstListingID + int64(i) }),
		tabular.Integers("host_id", func(i int) int64 { return userID(w.listings[i].host) }),
		tabular.Integers("city_id", func(i int) int64 { return firstCityID + int64(w.listings[i].city) }),
		tabular.Texts("room_type", func(i int) string { return roomTypes[w.listings[i].roomType].name }),
		tabular.Numbers("nightly_price", func(i int) float64 { return w.listings[i].price }),
		tabular.Dates("listed_on", func(i int) calendar.Date { return w.listings[i].listed }),
	}}
}

func (w *world) searchTable() tabular.Table {
	type search struct{ visit, nth int32 }
	searches := make([]search, 0, 2*len(w.visits))
	for i, v := range w.visits {
		for nth := range int32(v.searches) {
			searches = append(searches, search{int32(i), nth})
		}
	}
	of := func(i int) *visit { return &w.visits[searches[i].visit] }
	return tabular.Table{Rows: len(searches), Columns: []tabular.Column{
		tabular.Timestamps("searched_at", func(i int) int64 { return of(i).micros(int(searches[i].nth) * searchSeconds) }),
		tabular.Integers("guest_id", func(i int) int64 { return userID(of(i).guest) }),
		tabular.Texts("channel", func(i int) string { return channels[of(i).channel].name }),
		tabular.Texts("platform", func(i int) string { return platforms[of(i).platform].name }),
	}}
}

func (w *world) bookingTable() tabular.Table {
	var booked []*visit
	for i := range w.visits {
		if w.visits[i].booked() {
			booked = append(booked, &w.visits[i])
		}
	}
	return tabular.Table{Rows: len(booked), Columns: []tabular.Column{
		tabular.Integers("booking_id", func(i int) int64 { return firstBookingID + int64(i) }),
		tabular.Timestamps("booked_at", func(i int) int64 {
			return booked[i].micros(int(booked[i].searches-1)*searchSeconds + checkoutSeconds)
		}),
		tabular.Integers("guest_id", func(i int) int64 { return userID(booked[i].guest) }),
		tabular.Integers("host_id", func(i int) int64 { return userID(w.listings[booked[i].listing].host) }),
		tabular.Integers("listing_id", func(i int) int64 { return firstListingID + int64(booked[i].listing) }),
		tabular.Texts("channel", func(i int) string { return channels[booked[i].channel].name }),
		tabular.Texts("platform", func(i int) string { return platforms[booked[i].platform].name }),
		tabular.Integers("nights", func(i int) int64 { return int64(booked[i].nights) }),
		tabular.Numbers("amount", func(i int) float64 { return float64(booked[i].cents) / 100 }),
		tabular.Booleans("cancelled", func(i int) bool { return booked[i].cancelled }),
	}}
}

func (w *world) exposureTable() tabular.Table {
	variants := map[bool]string{false: "control", true: "treatment"}
	return tabular.Table{Rows: len(w.exposures), Columns: []tabular.Column{
		tabular.Timestamps("exposed_at", func(i int) int64 { return w.exposures[i].visit.micros(0) }),
		tabular.Integers("guest_id", func(i int) int64 { return userID(w.exposures[i].visit.guest) }),
		tabular.Texts("experiment", func(i int) string { return w.exposures[i].experiment }),
		tabular.Texts("variant", func(i int) string { return variants[w.exposures[i].treated] }),
		tabular.Texts("platform", func(i int) string { return platforms[w.exposures[i].visit.platform].name }),
	}}
}

// planTable is a budget by month: the year before, and a quarter more.
func (w *world) planTable() tabular.Table {
	const ambition = 1.25
	var firstDays []calendar.Date
	for day := calendar.Default.Containing(calendar.Month, w.days.From).To + 1; day.AddMonths(12) <= w.days.To+120; day = day.AddMonths(1) {
		firstDays = append(firstDays, day)
	}
	earned := make([]float64, len(firstDays))
	for i := range w.visits {
		v := &w.visits[i]
		if month, _ := slices.BinarySearch(firstDays, v.day+1); v.booked() && month > 0 && v.day < firstDays[month-1].AddMonths(1) {
			earned[month-1] += float64(v.cents) / 100
		}
	}
	return tabular.Table{Rows: len(earned), Columns: []tabular.Column{
		tabular.Dates("month", func(i int) calendar.Date { return firstDays[i].AddMonths(12) }),
		tabular.Numbers("booking_value", func(i int) float64 { return math.Round(earned[i]*ambition/1000) * 1000 }),
	}}
}
