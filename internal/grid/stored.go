package grid

import "encoding/json"

// Documents are kept as JSON with each published result, so these forms, and the numbers of the kinds
// and tones, can only be added to.

type storedCell struct {
	Label     string    `json:"label,omitempty"`
	Kind      Kind      `json:"kind,omitempty"`
	Text      string    `json:"text,omitempty"`
	Number    Float     `json:"number,omitzero"`
	Format    Format    `json:"format,omitzero"`
	Bar       *[4]Float `json:"bar,omitempty"`
	Tone      Tone      `json:"tone,omitempty"`
	Footnotes []int     `json:"footnotes,omitempty"`
}

// MarshalJSON writes the cell, with null for what is undefined.
func (c Cell) MarshalJSON() ([]byte, error) { return Labelled{Cell: c}.MarshalJSON() }

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Cell) UnmarshalJSON(text []byte) error {
	var l Labelled
	err := l.UnmarshalJSON(text)
	*c = l.Cell
	return err
}

// MarshalJSON writes the cell with its label.
func (l Labelled) MarshalJSON() ([]byte, error) {
	s := storedCell{l.Label, l.Kind, l.Text, Float(l.Number), l.Format, nil, l.Tone, l.Footnotes}
	if l.Kind == KindBar {
		s.Bar = &[4]Float{Float(l.Bar.Low), Float(l.Bar.Value), Float(l.Bar.High), Float(l.Bar.Reach)}
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (l *Labelled) UnmarshalJSON(text []byte) error {
	var s storedCell
	err := json.Unmarshal(text, &s)
	*l = Labelled{s.Label, Cell{Kind: s.Kind, Text: s.Text, Number: float64(s.Number), Format: s.Format, Tone: s.Tone, Footnotes: s.Footnotes}}
	if s.Bar != nil {
		l.Bar = Bar{float64(s.Bar[0]), float64(s.Bar[1]), float64(s.Bar[2]), float64(s.Bar[3])}
	}
	return err
}

type storedFormat struct {
	Affixes    [4]string `json:"affixes"`
	Zero       string    `json:"zero,omitempty"`
	Decimals   [2]int    `json:"decimals"`
	Groups     bool      `json:"groups,omitempty"`
	Scientific bool      `json:"scientific,omitempty"`
	Thousands  int       `json:"thousands,omitempty"`
	Percent    bool      `json:"percent,omitempty"`
}

// IsZero reports whether no format was given.
func (f Format) IsZero() bool { return !f.set }

// MarshalJSON writes the format's parts. A spreadsheet's notation cannot hold them all.
func (f Format) MarshalJSON() ([]byte, error) {
	t := f.texts()
	return json.Marshal(storedFormat{
		[4]string{t.positive.prefix, t.positive.suffix, t.negative.prefix, t.negative.suffix}, t.zero,
		[2]int{f.minDecimals, f.decimals}, f.groups, f.scientific, f.thousands, f.percent,
	})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Format) UnmarshalJSON(text []byte) error {
	var s storedFormat
	err := json.Unmarshal(text, &s)
	*f = Format{
		set: true, minDecimals: s.Decimals[0], decimals: s.Decimals[1], groups: s.Groups, scientific: s.Scientific, thousands: s.Thousands, percent: s.Percent,
	}.with(texts{affixes{s.Affixes[0], s.Affixes[1]}, affixes{s.Affixes[2], s.Affixes[3]}, s.Zero})
	return err
}
