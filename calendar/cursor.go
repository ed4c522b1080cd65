package calendar

import "strings"

// cursor is a place in the text of a date.
type cursor struct {
	text string
	at   int
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

// accept passes over want, in any letter case, if it comes next.
func (c *cursor) accept(want string) bool {
	end := c.at + len(want)
	if end > len(c.text) || c.text[c.at]|0x20 != want[0]|0x20 || !strings.EqualFold(c.text[c.at:end], want) {
		return false
	}
	c.at = end
	return true
}

// spaces also passes over the no-break spaces that newer systems put before AM and PM.
func (c *cursor) spaces() bool {
	start := c.at
	for {
		switch next := c.peek(); {
		case next == ' ':
			c.at++
		case next < 0x80 || !c.accept("\u00a0") && !c.accept("\u202f"):
			return c.at > start
		}
	}
}

// number reads a run of digits. Its value means nothing if there are more than 18.
func (c *cursor) number() (value, digits int) {
	for ; c.peek()-'0' <= 9; c.at++ {
		value = value*10 + int(c.peek()-'0')
		digits++
	}
	return value, digits
}

func (c *cursor) word() string {
	start := c.at
	for (c.peek()|0x20)-'a' < 26 {
		c.at++
	}
	return c.text[start:c.at]
}
