# A made-up travel marketplace, written by `noctua demo`. Change anything, then run `noctua check`.
# Each metric is defined once, so scorecards and reports cannot disagree about what it means.

timezone: UTC                   # decides where a day ends
calendar: {week_start: monday}
key_metrics: [gbv, bookings, searches, search_to_book, price_per_night, cancellation_rate]   # on the home page

# A source is a file and what its columns mean.
sources:
  bookings:
    description: One row for each booking
    owner: Payments data team
    file: data/bookings.parquet
    time: booked_at
    complete: all               # nothing is still loading, so the last day counts
    subjects: {guest: guest_id, host: host_id, listing: listing_id}
    sample_by: guest            # a sample keeps or drops all of a guest's rows
    dimensions: {channel: channel, platform: platform, long_stay: nights >= 7}
    checks:                     # while one fails, nothing that rests on this source is delivered
      rows: {within: 50%}       # of what is usual for the day
      not_null: [guest_id, amount]
      unique: [booking_id]
  searches:
    description: One row for each search
    owner: Search data team
    file: data/searches.parquet
    time: searched_at
    complete: all
    subjects: {guest: guest_id}
    dimensions: [channel, platform]

  # A source that `describes` a subject has one row for each, and lends its dimensions to every
  # source with that subject: bookings can be cut by guest.country, host.country or listing.market.
  users:
    description: Guests and hosts
    owner: Accounts team
    file: data/users.parquet
    describes: {guest: user_id, host: user_id}
    dimensions: [country]
  listings:
    description: Homes on offer
    owner: Supply team
    file: data/listings.parquet
    describes: {listing: listing_id}
    subjects: {city: city_id}
    dimensions: [room_type]
  cities:
    description: Cities and their markets
    owner: Supply team
    file: data/cities.parquet
    describes: {city: city_id}
    dimensions: [city, market]

  # Who saw which variant, and when. A guest's events count from the first exposure on.
  exposures:
    description: Who saw which variant
    owner: Experimentation team
    file: data/exposures.parquet
    time: exposed_at
    complete: all
    subjects: {guest: guest_id}
    assignments: {experiment: experiment, variant: variant}
    dimensions: [platform]

  # Targets, by month.
  plan: {description: Monthly targets, owner: Finance, file: data/plan.parquet, time: month, grain: month}

metrics:
  searches:
    label: Searches
    description: Searches for a place to stay
    owner: Search team
    source: searches
    agg: count
    watch:                      # `noctua anomalies` shows its unusual days
      by: [platform, guest.country]
      alerts: []                # to be told, write [{email: you@example.com}]
  bookings:
    label: Bookings
    description: Bookings made, including those cancelled later
    owner: Growth team
    source: bookings
    agg: count
  nights:
    label: Nights
    description: Nights booked, by the day of booking
    owner: Growth team
    source: bookings
    agg: sum
    of: nights
  gbv:
    label: Booking value
    description: What guests agreed to pay, before cancellations
    owner: Finance
    source: bookings
    agg: sum
    of: amount
    format: "$#,##0"
    target: planned_gbv
  planned_gbv: {description: The target for booking value, owner: Finance, source: plan, agg: sum, of: booking_value, format: "$#,##0"}

  # In a report this is a number of guests. In a scorecard, which is per guest, it is the share who booked.
  bookers:
    label: Bookers
    description: Guests who booked at least once
    owner: Growth team
    source: bookings
    agg: distinct
    of: guest
  cancellations:
    label: Cancellations
    description: Bookings that were cancelled, by the day of booking
    owner: Trust team
    source: bookings
    agg: count
    where: cancelled
    better: lower

  # A formula works on totals, so a ratio is right for every period and segment.
  price_per_night:
    label: Price per night
    description: Booking value over nights booked
    owner: Finance
    formula: gbv / nights
    format: "$#,##0.00"
  cancellation_rate:
    label: Cancellation rate
    description: The share of bookings that were cancelled
    owner: Trust team
    formula: cancellations / bookings
    format: "0.0%"
    better: lower

  # A filter can reach through joins: from a booking to its listing, and on to the listing's city.
  europe_bookings:
    label: Bookings in Europe
    description: Bookings of listings in European cities
    owner: Supply team
    formula: bookings
    where: "listing.market = 'Europe'"

  p90_amount:
    label: 90th percentile booking
    description: Nine in ten bookings are worth no more than this
    owner: Finance
    source: bookings
    agg: percentile
    of: amount
    percentile: 90
    format: "$#,##0"
  bookers_28d:
    label: Bookers in 28 days
    description: Guests who booked in the last 28 days
    owner: Growth team
    formula: bookers
    window: 28d
  search_to_book:
    label: Search to book
    description: The share of searching guests who book within a day
    owner: Search team
    conversion: {from: searches, to: bookings, subject: guest, within: 1d}
    format: "0.0%"

experiments:
  # A winner: more guests book, and cancellations stay within the margin.
  new_checkout:
    description: Show the full price and terms at checkout
    owner: Checkout team
    assignments: exposures
    subject: guest
    variants: {control: 50, treatment: 50}
    start: {{first "new_checkout"}}
    end: {{last "new_checkout"}}
    goals: [bookers]
    guardrails: [{metric: cancellation_rate, margin: 5%}]
    metrics: [gbv]
    dimensions: [platform]

  # Flat, like most experiments.
  bigger_photos:
    description: Larger photos in search results
    owner: Search team
    assignments: exposures
    subject: guest
    variants: {control: 50, treatment: 50}
    start: {{first "bigger_photos"}}
    end: {{last "bigger_photos"}}
    goals: [bookers]
    metrics: [gbv, price_per_night]
    dimensions: [guest.country]

  # Broken: on Android the treatment often crashes before it logs the exposure, so the split is off.
  map_search:
    description: Open search results on a map
    owner: Search team
    assignments: exposures
    subject: guest
    variants: {control: 50, treatment: 50}
    start: {{first "map_search"}}
    end: {{last "map_search"}}
    goals: [bookers]
    metrics: [searches]
    dimensions: [platform]

reports:
  weekly_business:
    title: Weekly business review
    description: Demand, bookings and prices
    owner: Finance
    schedule: "0 8 * * 1"       # Mondays at 08:00, while `noctua serve` runs
    deliver: [{file: "out/weekly-{date}.xlsx"}]
    periods: [week, mtd, ytd]
    compare: [wow, yoy]
    sections:
      - metrics: [searches, bookings, gbv, price_per_night, cancellation_rate]
      - title: By guest's country
        metrics: [gbv]
        by: [guest.country]
        periods: [month, quarter]
        compare: [yoy]
        what_moved: false

  markets:
    title: Markets and channels
    description: Where growth comes from
    owner: Growth team
    metrics: [bookings, gbv, price_per_night]
    by: [listing.market, channel]   # two cuts; [[listing.market, channel]] would cross them
    periods: [month, ytd]
    compare: [mom, yoy]

  # What the finished experiments add up to, before and after the winner's curse.
  launches:
    title: Recent experiments
    description: What the last four weeks of tests add up to
    owner: Experimentation team
    experiments: true
    periods: [28d]

  # Best seen with its charts: noctua report board -o board.html
  board:
    title: Board report
    description: The last whole month, against the plan
    owner: Finance
    schedule: "0 9 2 * *"
    deliver: [{file: "out/board-{date}.html"}]
    as_of: month
    periods: [month, ytd]
    compare: [mom, yoy, target]
    sections:
      - metrics: [gbv, bookings, bookers, price_per_night, cancellation_rate, p90_amount]
        trend: {months: 12}
      - title: Guests
        metrics: [gbv, price_per_night]
        by: [guest.country]
        compare: [yoy]
        top: 4
      - title: Experiments
        experiments: true
        periods: [ytd]

# A rollup holds a source's counts and sums by day and by these dimensions. After `noctua build`,
# queries and reports read it wherever it gives the same answer; --explain shows where.
rollups:
  bookings_by_market:
    source: bookings
    dimensions: [guest.country, listing.market, channel, platform]

# The catalog knows all of the above by itself. These add who is who, and what other tools hold.
# Each is read again when its files change. The people are made up.
imports:
  jobs: {kind: openlineage, path: catalog/lineage.jsonl}
  analyses: {kind: posts, path: catalog/posts}
  lists: {kind: csv, path: catalog/lists}
