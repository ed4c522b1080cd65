// Noctua turns metrics that are defined once, in YAML, into experiment scorecards and executive reports.
package main

import "github.com/noctua-metrics/noctua/internal/cli"

func main() { cli.Main(cli.Run) }
