// Package app is an open project: the use cases that every door calls.
package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// StateDir is the folder, inside a project, for everything that Noctua writes by itself.
const StateDir = ".noctua"

// Options say how to open a project.
type Options struct {
	// Now is the moment that results are for. Clock runs on from it, for work that lasts.
	Now      time.Time
	Clock    func() time.Time
	Log      *slog.Logger
	Progress engine.Progress
	// Memory is the most bytes to hold before spilling to disk, and 0 for all that the machine has.
	Memory int64
	// NoCache reads every file anew, and so no rollup or copy.
	NoCache bool
	// NoRollups has the sources themselves read.
	NoRollups bool
	// FillApart, if set, has another process call FillPart, so that a large import's memory is not this one's.
	FillApart func(ctx context.Context, dir, part string) error

	opening func(engine.Files, string)
	failing func()
	spare   *engine.Spare
}

// App is a project and the engine over its data.
type App struct {
	model   *metrics.Model
	options Options
	scratch string // a cache folder to remove on closing
	// isOwnReader is set where its results go straight to the person who opened it.
	isOwnReader bool
}

// Open loads the project in dir, or in the nearest folder above it that has one.
func Open(ctx context.Context, dir string, options Options) (*App, error) {
	project, err := load(dir)
	if err != nil {
		return nil, err
	}
	a, err := open(ctx, project, options)
	if err == nil {
		a.isOwnReader = true
	}
	return a, err
}

func load(dir string) (*configs.Project, error) {
	dir, err := configs.Find(dir)
	if err != nil {
		return nil, err
	}
	return configs.Load(dir)
}

func makeStateDir(projectDir string) (string, error) {
	state := filepath.Join(projectDir, StateDir)
	if err := os.Mkdir(state, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return state, err
	}
	// It holds copies of the data, which must not end up in a repository. A full disk may have left this empty.
	if ignore := filepath.Join(state, ".gitignore"); cache.StampOf(ignore).Size == 0 && cache.IsWritable(state) {
		return state, os.WriteFile(ignore, []byte("*\n"), 0o666)
	}
	return state, nil
}

func open(ctx context.Context, project *configs.Project, options Options) (*App, error) {
	state, err := makeStateDir(project.Dir)
	cacheDir := filepath.Join(state, "cache")
	if err != nil || os.MkdirAll(cacheDir, 0o777) != nil {
		// A project that cannot be written to can still be read.
		return openInScratch(ctx, project, options)
	}
	return openWithCache(ctx, project, cacheDir, options)
}

// openInScratch opens a project whose cache goes when it closes.
func openInScratch(ctx context.Context, project *configs.Project, options Options) (*App, error) {
	scratch, err := os.MkdirTemp("", "noctua-")
	if err != nil {
		return nil, fmt.Errorf("no cache can be made in %s, nor in the temporary folder; name one that can be written with TMPDIR: %w", project.Dir, err)
	}
	a, err := openWithCache(ctx, project, scratch, options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	a.scratch = scratch
	return a, nil
}

func openWithCache(ctx context.Context, project *configs.Project, cacheDir string, options Options) (*App, error) {
	if project.Engine.IsSet() {
		if _, err := warehouse.Open(project.Engine.Value); err != nil {
			message, hint, _ := strings.Cut(err.Error(), "; ")
			return nil, project.Engine.Problem(-1, message, hint)
		}
	}
	settings := engine.Options{Warehouse: project.Engine.Value, Dir: project.Dir, CacheDir: cacheDir, Zone: project.Timezone, Progress: options.Progress, Memory: options.Memory, NoCache: options.NoCache, Opening: options.opening, Failing: options.failing, Spare: options.spare}
	for _, source := range project.Sources.All() {
		if source.File.IsSet() {
			settings.Readable = append(settings.Readable, metrics.Files(source))
		}
	}
	e, err := engine.Open(ctx, settings)
	if err != nil {
		return nil, err
	}
	a := &App{model: metrics.NewModel(project, e, options.Now), options: options}
	a.model.Heard = a.logUse
	if options.NoRollups || options.NoCache {
		a.model = a.model.WithoutRollups()
	}
	return a, nil
}

// Close frees the engine.
func (a *App) Close() {
	a.model.Engine.Close()
	if a.scratch != "" {
		_ = os.RemoveAll(a.scratch) // the system clears its temporary folder anyway
	}
}

// Project returns the definitions.
func (a *App) Project() *configs.Project { return a.model.Project }

func unknown(kind, name string, known []string) error {
	return Errorf(NotFound, "unknown %s %q; %s", kind, name, configs.Suggest(name, kind+"s", known))
}

// experiments finds experiments by name. No name means all.
func (a *App) experiments(names []string) ([]*configs.Experiment, error) {
	defined := &a.model.Project.Experiments
	if len(defined.All()) == 0 {
		return nil, fmt.Errorf("the project has no experiments; add one under `experiments` in %s", configs.FileName)
	}
	if len(names) == 0 {
		return defined.All(), nil
	}
	var chosen configs.Set[*configs.Experiment]
	for _, name := range names {
		experiment, ok := defined.Get(name)
		if !ok {
			return nil, unknown("experiment", name, defined.Names())
		}
		chosen.Add(experiment)
	}
	return chosen.All(), nil
}

// Scorecards works out the named experiments, or all, in one pass. Those that can be scored are
// returned even with an error for the others. A scorecard's Failures list what it lacks.
func (a *App) Scorecards(ctx context.Context, names []string, options scorecard.Options) ([]*scorecard.Scorecard, error) {
	experiments, err := a.experiments(names)
	if err != nil {
		return nil, err
	}
	scorecards, err := scorecard.Run(ctx, a.model.Sparing(), experiments, options)
	for _, s := range scorecards {
		a.noteVisit(ctx, nil, catalog.NewID(catalog.Experiment, s.Experiment))
	}
	return scorecards, err
}

// ExplainScorecards returns the SQL that gives the same moments as Scorecards works from.
func (a *App) ExplainScorecards(ctx context.Context, names []string, options scorecard.Options) (string, error) {
	experiments, err := a.experiments(names)
	if err != nil {
		return "", err
	}
	return scorecard.Explain(ctx, a.model, experiments, options)
}

// report finds a report by name. With no name, the project must have exactly one.
func (a *App) report(name string) (*configs.Report, error) {
	defined := &a.model.Project.Reports
	definition, ok := defined.Get(name)
	switch {
	case len(defined.All()) == 0:
		return nil, fmt.Errorf("the project has no reports; add one under `reports` in %s", configs.FileName)
	case name == "" && len(defined.All()) == 1:
		definition = defined.All()[0]
	case name == "":
		return nil, fmt.Errorf("name a report; %s", configs.Suggest("", "reports", defined.Names()))
	case !ok:
		return nil, unknown("report", name, defined.Names())
	}
	return definition, nil
}

// Report works out the named report. Its Failures list what it lacks.
func (a *App) Report(ctx context.Context, name string, asOf *calendar.Date) (*reports.Report, error) {
	definition, err := a.report(name)
	if err != nil {
		return nil, err
	}
	report, err := reports.Build(ctx, a.model.Sparing(), definition, asOf)
	a.noteVisit(ctx, err, catalog.NewID(catalog.Report, definition.Name))
	return report, err
}

// ExplainReport returns what the named report would ask of each source.
func (a *App) ExplainReport(ctx context.Context, name string, asOf *calendar.Date) ([]metrics.Statement, error) {
	definition, err := a.report(name)
	if err != nil {
		return nil, err
	}
	return reports.Explain(ctx, a.model, definition, asOf)
}
