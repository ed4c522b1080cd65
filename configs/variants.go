package configs

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"
)

// arm is a variant as written. Its weight is unset where no split was planned.
type arm struct{ name, weight Text }

// ParseSplit reads the planned split of the --split flag, such as A=50,B=50. Its error is Problems.
func ParseSplit(text string) ([]Variant, error) {
	s := NewFlags().scope
	flag := Place{File: "--split"}
	var arms []arm
	offset := 0
	for item := range strings.SplitSeq(text, ",") {
		equals := strings.LastIndexByte(item, '=')
		if equals < 0 || strings.TrimSpace(item[equals+1:]) == "" {
			return nil, Problems{Text{Value: text, At: flag}.Problem(offset, "each variant needs a name and a weight", "for example: A=50,B=50")}
		}
		name := strings.TrimSpace(item[:equals])
		arms = append(arms, arm{Text{Value: name, At: flag}, Text{Value: strings.TrimSpace(item[equals+1:]), At: flag, Key: name}})
		offset += len(item) + 1
	}
	variants := s.variants(flag, arms, "A=50,B=50")
	if err := s.problems.Err(); err != nil {
		return nil, err
	}
	return variants, nil
}

// variants reads a map of weights, or a list of names or of one-key maps. It returns none if any is faulty.
func (v value) variants() (variants []Variant, planned bool) {
	const example = "{control: 50, treatment: 50}, or [control, treatment] where the split is unknown"
	if !v.given() {
		return nil, false
	}
	var arms []arm
	for _, item := range v.items() {
		if !item.is(yaml.MappingNode) {
			arms = append(arms, arm{name: item.literal()})
			continue
		}
		planned = true
		entries, _ := item.entries(example)
		for _, entry := range entries {
			var a arm
			if entry.isNull() {
				v.refuse("a variant in a map needs a weight", "write "+example)
			} else if weight := entry.text(); weight.IsSet() {
				a = arm{entry.keyText(), weight}
			}
			arms = append(arms, a)
		}
	}
	if slices.ContainsFunc(arms, func(a arm) bool { return a.name == Text{} }) {
		return nil, planned
	}
	return v.scope.variants(v.keyPlace(), arms, example), planned
}

// variants checks the arms and scales their weights to a sum of 1. It returns none if any is faulty.
func (s *scope) variants(at Place, arms []arm, example string) []Variant {
	if len(arms) < 2 {
		s.faultAt(at, "an experiment needs at least two variants", "write "+example)
		return nil
	}
	var variants []Variant
	var total float64
	seen := firstPlaces{}
	for _, a := range arms {
		named := s.checkName("variant", a.name) && seen.add(s, a.name, "the variant %q is given twice")
		if weight, ok := s.weight(a, arms[0]); ok && named {
			variants = append(variants, Variant{asLogged(a.name.Value), weight})
			total += weight
		}
	}
	if len(variants) < len(arms) {
		return nil
	}
	for i := range variants {
		if variants[i].Weight /= total; variants[i].Weight == 0 {
			s.faultAt(at, "the weights are too large or too far apart to compute with", "write "+example)
			return nil
		}
	}
	return variants
}

// asLogged composes a name's accents, which some editors save apart from their letters and no text file is read with.
func asLogged(name string) string { return norm.NFC.String(name) }

// weight reads an arm's weight, which must be written in the way that the first arm's is.
func (s *scope) weight(a, first arm) (float64, bool) {
	weight, percent, ok := parseShare(a.weight.Value)
	_, firstPercent, firstOK := parseShare(first.weight.Value)
	switch {
	case a.weight.IsSet() != first.weight.IsSet():
		s.fault(a.name, -1, "only some variants have a weight", "give one to all of them, or to none")
	case !a.weight.IsSet():
		return 1, true
	case !ok || weight == 0:
		s.fault(a.weight, 0, fmt.Sprintf("the weight of %q must be a number above 0", a.name.Value), "write its planned share in any scale: 50, 0.5 or 50%")
	case firstOK && percent != firstPercent:
		s.fault(a.weight, 0, "only some weights are percentages", "write % on all of them, or on none")
	default:
		return weight, true
	}
	return 0, false
}
