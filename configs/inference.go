package configs

import (
	"strings"
	"time"
)

// Inference is how an experiment's results are judged.
type Inference struct {
	// Alpha is the share of experiments with no real effect that may show one.
	Alpha float64
	// PrePeriod is how long before its exposure a subject's covariates reach. At 0, CUPED is off.
	PrePeriod time.Duration
	// Prior is nil unless the Bayesian view was asked for.
	Prior *Prior
	// MDE, if set, is the smallest lift worth finding.
	MDE float64
}

// DefaultInference is what an experiment gets that says nothing else.
var DefaultInference = Inference{Alpha: 0.05, PrePeriod: 14 * day}

// MaxAlpha keeps a level of confidence, such as 95%, from being taken for an error rate.
const MaxAlpha = 0.5

// Prior is a normal prior on the lift. A Deviation of 0 makes it flat.
type Prior struct{ Mean, Deviation float64 }

const maxPrePeriod = 366 * day

func (f fields) inference() Inference {
	in := DefaultInference
	if faults := len(f.problems); f.has("alpha") {
		if in.Alpha = f.get("alpha").fraction("a level", "5%"); len(f.problems) == faults && (in.Alpha == 0 || in.Alpha > MaxAlpha) {
			f.fault(f.get("alpha").text(), 0, "`alpha` must be above 0 and at most 50%", "for 95% intervals, write 5%")
		}
	}
	switch cuped := f.get("cuped"); fold(cuped.text().Value) {
	case "", "true", "yes", "on":
	case "false", "no", "off":
		in.PrePeriod = 0
	default:
		t := cuped.text()
		isDuration := durationForm.MatchString(fold(t.Value))
		if isDuration {
			in.PrePeriod, _ = cuped.duration()
		}
		if !isDuration || in.PrePeriod%day != 0 || in.PrePeriod > maxPrePeriod {
			f.invalid(t, "a pre-period", "write up to 366 whole days, such as 28d, or `off`")
		}
	}
	in.MDE = f.get("mde").fraction("a lift", "2%")
	if f.has("prior") {
		in.Prior = f.get("prior").prior()
	}
	return in
}

func (v value) prior() *Prior {
	if v.node.Value != "" && fold(v.text().Value) == "flat" {
		return &Prior{}
	}
	f := v.fields("{mean: 0%, sd: 5%}, or flat", "mean", "sd")
	faults := len(f.problems)
	p := &Prior{Deviation: f.need("sd", "say how large lifts usually are: {sd: 5%}").fraction("a standard deviation", "5%")}
	if f.has("sd") && p.Deviation == 0 && len(f.problems) == faults {
		f.fault(f.get("sd").text(), 0, "a prior's `sd` must be above 0", "for no prior, write `prior: flat`")
	}
	mean := f.get("mean").text()
	size, negative := strings.CutPrefix(strings.TrimPrefix(mean.Value, "+"), "-")
	if p.Mean = f.fractionOf(mean.with(size), "a lift", "1%"); negative {
		p.Mean = -p.Mean
	}
	return p
}
