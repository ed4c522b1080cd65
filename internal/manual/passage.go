package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	link    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]+))?\)`)
	heading = regexp.MustCompile(`^(#+) (.*)`)
)

// Section returns the part of a page under a heading, given as in a link, and whether there is one.
func (p Page) Section(anchor string) (Page, bool) {
	section, level, inCode := Page{Path: p.Path}, 0, false
	for line := range strings.Lines(p.Text) {
		inCode = inCode != strings.HasPrefix(line, "```")
		if found := heading.FindStringSubmatch(line); found != nil && !inCode {
			if len(found[1]) <= level {
				break
			}
			if level == 0 && strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(found[2]), ""), " ", "-") == anchor {
				level = len(found[1])
			}
		}
		if level > 0 {
			section.Text += line
		}
	}
	return section, level > 0
}

// Links returns the pages and sections that a page's links lead to, and the links that lead nowhere.
func (p Page) Links() (targets []Page, broken []string) {
	for _, found := range link.FindAllStringSubmatch(p.Text, -1) {
		path := p.Path
		if found[1] != "" {
			path = filepath.Join(filepath.Dir(p.Path), found[1])
		}
		content, err := os.ReadFile(path)
		target, exists := Page{path, string(content)}, err == nil
		if found[2] != "" {
			target, exists = target.Section(found[2])
		}
		if exists {
			targets = append(targets, target)
		} else {
			broken = append(broken, found[0])
		}
	}
	return targets, broken
}

// LookUp returns what a reader finds of a term in a page of reference: the lines that match it, and what those link to.
func (p Page) LookUp(term *regexp.Regexp) (found []Page) {
	for line := range strings.Lines(p.Text) {
		if term.MatchString(line) {
			entry := Page{p.Path, line}
			targets, _ := entry.Links()
			found = slices.Concat(found, []Page{entry}, targets)
		}
	}
	return found
}

// Joined returns the text of some pages as one.
func Joined(pages []Page) string {
	var all strings.Builder
	for _, page := range pages {
		all.WriteString(page.Text)
	}
	return all.String()
}
