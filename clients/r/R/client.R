noctua_client <- function(url = Sys.getenv("NOCTUA_URL", "http://localhost:8080"),
                          token = Sys.getenv("NOCTUA_TOKEN"), timeout = 960) {
  if (!grepl("^https?://", url)) {
    stop("'", url, "' is not a server's address; write it like 'https://metrics.example.com'", call. = FALSE)
  }
  structure(list(url = sub("/+$", "", url), token = trimws(token), timeout = timeout), class = "noctua_client")
}

# The token stays out of consoles and knitted documents.
print.noctua_client <- function(x, ...) {
  cat("Noctua at ", x$url, "\n", sep = "")
  invisible(x)
}

noctua_metrics <- function(client) {
  as_frame(ask(client, "metrics")$metrics, c(
    columns("string", "name label description owner definition"), columns("list", "tags sources dimensions")
  ))
}

noctua_experiments <- function(client) {
  as_frame(ask(client, "experiments?definitions_only=true")$experiments, c(
    columns("string", "name description owner subject state"), columns("date", "start end"),
    columns("list", "tags metrics")
  ))
}

noctua_reports <- function(client) {
  as_frame(ask(client, "reports")$reports, columns("string", "name title description owner schedule"))
}

noctua_query <- function(client, metrics, by = NULL, where = NULL, grain = NULL, from = NULL, to = NULL,
                         to_date = NULL, compare = NULL, order = NULL, limit = NULL, week_start = NULL,
                         whole_periods = FALSE, no_rollups = FALSE, sample = NULL, allow_incomplete = FALSE) {
  as_list <- function(values) as.list(unname(values))
  body <- list(
    metrics = as_list(metrics), by = as_list(by), where = where, grain = grain, from = day(from), to = day(to),
    to_date = to_date, compare = as_list(compare), order = as_list(order), limit = limit, week_start = week_start,
    whole_periods = whole_periods, no_rollups = no_rollups, sample = sample
  )
  document <- ask(client, "query", Filter(Negate(is.null), body))
  finish(query_frame(document, !is.null(grain)), document, "rows", allow_incomplete)
}

noctua_scorecard <- function(client, name, as_of = NULL, allow_incomplete = FALSE) {
  path <- paste0("experiments/", curl::curl_escape(name), "/scorecard", as_of_parameter(as_of))
  document <- ask(client, path)$scorecards[[1]]
  finish(scorecard_frame(document), document, "results", allow_incomplete)
}

noctua_report <- function(client, name, as_of = NULL, allow_incomplete = FALSE) {
  document <- ask(client, paste0("reports/", curl::curl_escape(name), as_of_parameter(as_of)))
  finish(report_frame(document), document, "cells", allow_incomplete)
}

day <- function(value) {
  if (inherits(value, c("Date", "POSIXt"))) format(value, "%Y-%m-%d") else value
}

as_of_parameter <- function(as_of) {
  if (is.null(as_of)) "" else paste0("?as_of=", curl::curl_escape(day(as_of)))
}

fail <- function(message, code, ..., class = NULL) {
  stop(errorCondition(message, code = code, ..., class = c(class, "noctua_error")))
}

ask <- function(client, path, body = NULL) {
  handle <- curl::new_handle(timeout = client$timeout, followlocation = FALSE)
  headers <- list(Accept = "application/json", `Content-Type` = "application/json")
  if (nzchar(client$token)) {
    headers$Authorization <- paste("Bearer", client$token)
  }
  curl::handle_setheaders(handle, .list = headers)
  if (!is.null(body)) {
    json <- jsonlite::toJSON(body, auto_unbox = TRUE, digits = NA, na = "string")
    curl::handle_setopt(handle, copypostfields = charToRaw(enc2utf8(json)))
  }
  response <- tryCatch(
    curl::curl_fetch_memory(paste0(client$url, "/api/v1/", path), handle),
    error = function(e) fail(paste0("no answer from ", client$url, ": ", conditionMessage(e)), "unreachable")
  )
  status <- response$status_code
  document <- tryCatch(parse_document(response$content), error = function(e) NULL)
  if (is.list(document) && status == 200) {
    return(document)
  }
  if (is.list(document) && is.list(document[["error"]])) {
    fail(document$error$message, document$error$code, status = status)
  }
  message <- paste0(client$url, " did not answer as Noctua does (status ", status, "); check the address")
  fail(message, "bad_response", status = status)
}

parse_document <- function(bytes) {
  text <- rawToChar(bytes)
  Encoding(text) <- "UTF-8"
  jsonlite::parse_json(text)
}

finish <- function(frame, document, rows, allow_incomplete) {
  attr(frame, "noctua") <- document[names(document) != rows]
  notes <- caveats(document, rows)
  failures <- document[["failures"]]
  if (length(failures) > 0) {
    causes <- vapply(failures, function(f) paste0("source ", f$source, " failed: ", f$error), "")
    message <- paste("the result is incomplete:", paste(causes, collapse = "; "))
    if (!allow_incomplete) {
      fail(message, "incomplete", failures = failures, frame = frame, class = "noctua_incomplete")
    }
    notes <- c(message, notes)
  }
  for (note in notes) {
    warning(warningCondition(note, class = "noctua_note"))
  }
  frame
}

# The notes on a document and on its rows, and the checks that did not pass.
caveats <- function(document, rows) {
  checks <- lapply(document[["checks"]], function(check) if (check$status %in% c("warn", "fail")) check$message)
  on_rows <- if (rows != "rows") lapply(document[[rows]], `[[`, "notes") # a query's keys are the user's names
  unique(unlist(c(checks, document[["notes"]], on_rows)))
}

# The rest makes data frames, whose types do not depend on the values in them.

# A column has the keys that lead to its value, and a type.
column <- function(name, type, keys = name) {
  structure(list(list(keys = keys, type = type)), names = name)
}

columns <- function(type, names) {
  do.call(c, lapply(strsplit(names, " ")[[1]], column, type))
}

as_frame <- function(records, wanted) {
  vectors <- lapply(wanted, function(one) {
    values <- records
    for (key in one$keys) {
      values <- lapply(values, `[[`, key)
    }
    as_vector(values, one$type)
  })
  list2DF(vectors, nrow = length(records))
}

as_vector <- function(values, type) {
  if (type == "list") {
    return(lapply(values, as.character))
  }
  values[lengths(values) == 0] <- if (type == "flag") FALSE else NA
  values <- unlist(values)
  switch(type,
    string = as.character(values),
    number = as.double(values),
    date = as.Date(as.character(values)),
    flag = as.logical(values)
  )
}

query_frame <- function(document, has_grain) {
  wanted <- do.call(c, lapply(document$columns, function(one) column(one$name, one$type)))
  as_frame(document$rows, c(wanted, if (has_grain) column("partial", "flag")))
}

scorecard_frame <- function(document) {
  as_frame(document$results, c(
    columns("string", "metric role variant dimension segment"),
    columns("number", "control_subjects subjects control_mean mean delta delta_low delta_high std_error"),
    columns("number", "lift lift_low lift_high p_value"),
    columns("string", "verdict guardrail"),
    columns("number", "margin variance_reduction"),
    column("bayes_chance_to_win", "number", c("bayes", "chance_to_win")),
    column("bayes_expected_loss", "number", c("bayes", "expected_loss")),
    column("notes", "list")
  ))
}

report_frame <- function(document) {
  cells <- lapply(document$cells, function(cell) {
    c(cell, if (length(cell$segment) > 0) list(by = paste(names(cell$segment), collapse = ", ")))
  })
  keys_of <- function(field) unique(unlist(lapply(cells, function(cell) names(cell[[field]]))))
  wanted <- c(column("section", "string"), column("where", "list"), columns("string", "metric by"))
  for (dimension in keys_of("segment")) {
    wanted <- c(wanted, column(paste0("segment_", dimension), "string", c("segment", dimension)))
  }
  wanted <- c(wanted, column("other", "flag"), column("period", "string"), columns("date", "from to"))
  wanted <- c(wanted, column("value", "number"))
  for (comparison in keys_of("compare")) {
    for (part in c("base", "change", "growth")) {
      wanted <- c(wanted, column(paste0(comparison, "_", part), "number", c("compare", comparison, part)))
    }
  }
  as_frame(cells, c(wanted, column("notes", "list")))
}
