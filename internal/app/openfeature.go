package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/assign"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/metrics"
)

// Evaluation is what a subject gets in one experiment.
type Evaluation struct {
	Experiment *configs.Experiment
	assign.Assignment
	// Err says why the server cannot assign the experiment. Only Prefetch sets it.
	Err error
}

// Expose gives a subject its variant as it meets an experiment. If that is an exposure, it is on the
// disk, where the experiment's scorecard reads it. It takes no place in a pool, so it never waits for analyses.
func (v *View) Expose(name, id string) (Evaluation, error) {
	experiment, err := v.Experiment(name)
	if err != nil {
		return Evaluation{}, err
	}
	if v.Visitor.Role != Editor {
		return Evaluation{}, Errorf(Forbidden, "an evaluation logs an exposure, which only an editor may do")
	}
	if err := assign.CheckID(id); err != nil {
		return Evaluation{}, &Error{Invalid, err}
	}
	f, err := v.service.flags.get(v.Project.Whole(), experiment.Name)
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Experiment: experiment, Assignment: f.Assign(id, v.Now)}
	if result.Reason != assign.Assigned && result.Reason != assign.HeldOut {
		return result, nil
	}
	log, err := v.service.logs.open(f)
	if err != nil {
		return Evaluation{}, err
	}
	return result, log.expose(f.Experiment, id, v.Now)
}

// Prefetch returns what a subject would get in each experiment. It logs nothing: the subject has met none of them yet.
func (v *View) Prefetch(id string) ([]Evaluation, error) {
	if err := assign.CheckID(id); err != nil {
		return nil, &Error{Invalid, err}
	}
	var all []Evaluation
	for _, experiment := range v.Project.Experiments.All() {
		f, err := v.service.flags.get(v.Project.Whole(), experiment.Name)
		result := Evaluation{Experiment: experiment, Err: err}
		if err == nil {
			result.Assignment = f.Assign(id, v.Now)
		}
		all = append(all, result)
	}
	return all, nil
}

// servedFlag is an experiment that the server can assign, and where its exposures go.
type servedFlag struct {
	*assign.Experiment
	source engine.Files
	folder string
}

// flags holds those of the definitions in force, each made when it is first asked for.
type flags struct {
	mutex   sync.Mutex
	project *configs.Project
	made    map[string]func() (*servedFlag, error)
}

// get takes the whole project, since a variant must not depend on whether who asks can see the holdout.
func (f *flags) get(project *configs.Project, name string) (*servedFlag, error) {
	f.mutex.Lock()
	if f.project != project {
		f.project, f.made = project, map[string]func() (*servedFlag, error){}
	}
	made := f.made[name]
	if made == nil {
		made = sync.OnceValues(func() (*servedFlag, error) { return newFlag(project, name) })
		f.made[name] = made
	}
	f.mutex.Unlock()
	return made()
}

func newFlag(project *configs.Project, name string) (*servedFlag, error) {
	e, _ := project.Experiments.Get(name) // the view has it
	f := &servedFlag{}
	var err error
	if f.source, f.folder, err = logOf(project, e); err != nil {
		return nil, err
	}
	if h := project.Holdout; h != nil && h.Subject == e.Subject && (h.Start == nil || e.Start != nil && *e.Start >= *h.Start) {
		if _, folder, err := logOf(project, h); err != nil || folder != f.folder {
			return nil, fmt.Errorf("experiment %q logs exposures to the holdout with its own, so give both the same `assignments`", e.Name)
		}
	}
	config, err := project.Allocation([]*configs.Experiment{e})
	if err != nil {
		return nil, err
	}
	assigner, err := assign.New(config)
	if err != nil {
		return nil, err
	}
	f.Experiment, err = assigner.Experiment(e.Key)
	return f, err
}

// logOf returns an experiment's source and its folder. It fails unless a scorecard would count what is
// logged there, since variants that are served and never counted would spoil the experiment unseen.
func logOf(project *configs.Project, e *configs.Experiment) (engine.Files, string, error) {
	if project.Engine.IsSet() {
		return engine.Files{}, "", fmt.Errorf("experiment %q: this server logs exposures to files, which would outgrow what a warehouse can be sent; "+
			"assign in your own program, as docs/assignment.md shows, and load its log into a table", e.Name)
	}
	source, _ := project.Sources.Get(e.Assignments.Value) // the definitions are sound
	if key := slices.IndexFunc(source.Subjects, func(k configs.Key) bool { return k.Subject == e.Subject }); key >= 0 && source.File.IsSet() {
		columns := []configs.Text{source.Time, source.Assignments.Experiment, source.Assignments.Variant, source.Subjects[key].Column}
		isColumn := func(written configs.Text, name string) bool {
			return strings.EqualFold(strings.Trim(written.Value, `" `), name)
		}
		files := metrics.Files(source)
		if folder, ok := files.LogFolder(); ok && slices.EqualFunc(columns, assign.LogColumns(), isColumn) {
			return files, folder, nil
		}
	}
	return engine.Files{}, "", fmt.Errorf("experiment %q: source %q would not read the exposures that this server logs; define it as "+
		"{file: exposures/*.jsonl, time: time, subjects: {%s: id}, assignments: {experiment: experiment, variant: variant}}", e.Name, source.Name, cmp.Or(e.Subject, "user"))
}
