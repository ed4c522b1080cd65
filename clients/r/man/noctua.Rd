\name{noctua}
\alias{noctua}
\alias{noctua_client}
\alias{noctua_metrics}
\alias{noctua_experiments}
\alias{noctua_reports}
\alias{noctua_query}
\alias{noctua_scorecard}
\alias{noctua_report}
\title{Metrics, scorecards and reports as data frames}
\description{
  Asks a Noctua server. Its notes become warnings of class \code{noctua_note}, and its errors conditions of class
  \code{noctua_error}, with a \code{code}.
}
\usage{
noctua_client(url = Sys.getenv("NOCTUA_URL", "http://localhost:8080"),
  token = Sys.getenv("NOCTUA_TOKEN"), timeout = 960)
noctua_metrics(client)
noctua_experiments(client)
noctua_reports(client)
noctua_query(client, metrics, by = NULL, where = NULL, grain = NULL, from = NULL, to = NULL,
  to_date = NULL, compare = NULL, order = NULL, limit = NULL, week_start = NULL,
  whole_periods = FALSE, no_rollups = FALSE, sample = NULL, allow_incomplete = FALSE)
noctua_scorecard(client, name, as_of = NULL, allow_incomplete = FALSE)
noctua_report(client, name, as_of = NULL, allow_incomplete = FALSE)
}
\arguments{
  \item{url, token, timeout}{The server's address, a token from \code{noctua token create}, and the seconds to wait.}
  \item{client}{What \code{noctua_client} returned.}
  \item{metrics, by, where, grain, from, to, to_date, compare, order, limit, week_start, whole_periods, no_rollups,
    sample}{As in \code{noctua query}.}
  \item{name, as_of}{An experiment or a report, and the last day to count.}
  \item{allow_incomplete}{Warn of a result that lacks a failing source. Otherwise it is an error of class
    \code{noctua_incomplete}, with the \code{failures} and the \code{frame}.}
}
\value{A data frame. A result's attribute \code{noctua} holds the rest of the server's answer.}
