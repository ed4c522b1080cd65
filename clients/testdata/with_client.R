# Prints what the R client gives.
library(noctua)

say <- function(...) writeLines(paste(..., sep = "|"))
show <- function(kind, frame, ...) {
  fields <- lapply(frame[c(...)], function(values) {
    ifelse(is.na(values), "", if (is.numeric(values)) sprintf("%.17g", values) else as.character(values))
  })
  do.call(say, c(kind, unname(fields)))
}

client <- noctua_client()
show("metric", noctua_metrics(client), "name")
show("experiment", noctua_experiments(client), "name", "start")
show("report", noctua_reports(client), "name")

rows <- noctua_query(client, "price_per_night", "country", "channel = 'web'", grain = "month", from = "2026-02-01")
show("row", rows, "date", "country", "price_per_night")
for (frame in list(rows, noctua_query(client, "gbv", by = "country", grain = "month", where = "channel = 'né'"))) {
  say("types", paste(vapply(frame, class, ""), collapse = "|"))
}

scorecard <- noctua_scorecard(client, "checkout")
show("result", scorecard, "metric", "segment", "subjects", "lift", "p_value")
say("decision", attr(scorecard, "noctua")$decision)
report <- noctua_report(client, "weekly", as_of = as.Date("2026-06-14"))
show("cell", report, "metric", "segment_country", "from", "value", "wow_growth")

invisible(withCallingHandlers(
  noctua_query(client, "gbv", grain = "month", from = as.Date("2026-02-10")),
  noctua_note = function(note) say("note", conditionMessage(note))
))

refused <- function(attempt) tryCatch(attempt, noctua_error = function(e) say("error", e$code, e$status))
refused(noctua_query(client, "payroll_cost"))
refused(noctua_report(client, "a b?"))
refused(noctua_metrics(noctua_client(token = "")))

tryCatch(noctua_query(client, c("gbv", "refunded")), noctua_incomplete = function(e) {
  show(paste0("incomplete|", e$failures[[1]]$source), e$frame, "gbv", "refunded")
})
tryCatch(noctua_query(client, c("gbv", "refunded"), allow_incomplete = TRUE), noctua_note = function(note) {
  say("allowed", sub(":.*", "", conditionMessage(note)))
})
