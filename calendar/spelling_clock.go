package calendar

import "time"

// clock reads the time of day and the offset that follow a date.
func (c *cursor) clock(s *Spelling) bool {
	// A short cut for the commonest spelling.
	if t := c.text[c.at:]; len(t) == len("T15:04:05") && (t[0] == 'T' || t[0] == ' ') && t[3] == ':' && t[6] == ':' {
		if hour, minute, second := twoDigits(t[1:]), twoDigits(t[4:]), twoDigits(t[7:]); hour|minute|second >= 0 && hour < 24 {
			s.Clock, c.at = time.Duration(hour*3600+minute*60+second)*time.Second, len(c.text)
			return minute < 60 && second < 60
		}
	}
	iso := c.accept("T")
	if !iso {
		c.accept(",")
		if !c.spaces() {
			return false
		}
		c.accept("at ")
	}
	hour, digits := c.number()
	var minute, second int
	bareHour := false
	switch {
	case iso && digits == 6:
		hour, minute, second = hour/10000, hour/100%100, hour%100
		s.Clock = c.fraction()
	case digits < 1 || digits > 2:
		return false
	case c.accept(":"):
		if minute, digits = c.number(); digits == 2 && c.accept(":") {
			second, digits = c.number()
			s.Clock = c.fraction()
		}
		if digits != 2 {
			return false
		}
	default:
		bareHour = true
	}
	if c.spaces(); c.peek()|0x20 == 'a' || c.peek()|0x20 == 'p' {
		pm := c.accept("pm") || c.accept("p.m.")
		if !pm && !c.accept("am") && !c.accept("a.m.") || hour > 12 || pm && hour == 0 {
			return false
		}
		if hour %= 12; pm {
			hour += 12
		}
		c.spaces()
	} else if bareHour {
		return false
	}
	s.Clock += time.Duration(hour*3600+minute*60+second) * time.Second
	return minute < 60 && second < 60 && s.Clock <= 24*time.Hour && (c.done() || c.offset(s))
}

func (c *cursor) fraction() time.Duration {
	if c.peek() != '.' && c.peek() != ',' {
		return 0
	}
	c.at++
	var fraction time.Duration
	for unit := time.Second / 10; c.peek()-'0' <= 9; unit /= 10 {
		fraction += time.Duration(c.peek()-'0') * unit
		c.at++
	}
	return fraction.Truncate(time.Microsecond)
}

// offset reads Z, UTC, +05:30 and the like. Names such as CST mean several zones, so they are refused.
func (c *cursor) offset(s *Spelling) bool {
	s.Zoned = true
	if c.accept("Z") || (c.accept("UTC") || c.accept("GMT")) && c.done() {
		return true
	}
	west := c.accept("-") || c.accept("−")
	if !west && !c.accept("+") {
		return false
	}
	hours, digits := c.number()
	minutes := 0
	switch {
	case digits == 4:
		hours, minutes = hours/100, hours%100
	case digits < 1 || digits > 2:
		return false
	case c.accept(":"):
		if minutes, digits = c.number(); digits != 2 {
			return false
		}
	}
	if s.Offset = time.Duration(hours*60+minutes) * time.Minute; west {
		s.Offset = -s.Offset
	}
	if c.spaces() {
		c.word() // the zone's name adds nothing to its offset: +0100 CET
	}
	return hours <= 14 && minutes < 60
}
