package schedule

import (
	"context"
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/store"
)

// HeldError refuses to deliver from sources that fail their checks.
type HeldError struct{ Name, Failures string }

func (e *HeldError) Error() string {
	return fmt.Sprintf("%s was not delivered: %s\nMend the data, or add --force to deliver it anyway. %s", e.Name, e.Failures, exceptHint)
}

const exceptHint = "A day that is right as it is, or cannot be mended, passes once it is under `except` in the source's `checks`."

// failures has a line for each failed check.
func (j *Job) failures(ctx context.Context, asOf calendar.Date) (string, error) {
	if j.FailedChecks == nil {
		return "", nil
	}
	failures, err := j.FailedChecks(ctx, asOf)
	return strings.Join(failures, "\n"), err
}

// hold keeps a run back. Unlike late data, bad data do not mend themselves, so somebody is told at once.
func (t *task) hold(ctx context.Context, failures string) error {
	t.run.DefinitionHash = t.job.Hash
	t.run.Status, t.run.Error, t.run.NextTry.Time = store.Held, failures, t.Now().Add(max(firstPause, t.WaitPause))
	if t.hasWaitedEnough() {
		t.fail()
		return t.trouble(ctx, "abandoned", "It was given up, because its data were never mended: "+failures+"\nLater editions check the same days. "+exceptHint)
	}
	return t.trouble(ctx, "held", "It is held back, and will be published once its data are mended: "+failures+"\n"+exceptHint)
}
