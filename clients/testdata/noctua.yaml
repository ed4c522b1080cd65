server: {url: "http://localhost"}
sources:
  stays:
    file: stays.csv
    description: Each stay's nights and price
    time: day
    subjects: {guest: guest}
    assignments: {variant: arm}
    dimensions: [country, channel]
    complete: all
  guests: {file: guests.csv, describes: {guest: id}, dimensions: [tier]}
  refunds: {file: refunds.csv, time: day, complete: all}
  payroll: {file: payroll.csv, time: day, dimensions: [payroll_grade], access: [finance], complete: all}
metrics:
  gbv: {source: stays, agg: sum, of: price, description: "Gross booking value, in 100% of cases"}
  nights: {source: stays, agg: sum, of: nights}
  price_per_night: {formula: gbv / nights}
  refunded: {source: refunds, agg: sum, of: amount}
  payroll_cost: {source: payroll, agg: sum, of: amount}
experiments:
  checkout: {assignments: stays, variants: [control, new], start: 2026-01-01, goals: [gbv, price_per_night], dimensions: [channel]}
reports:
  weekly: {metrics: [gbv, price_per_night], by: [country]}
