package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

const maxPostBytes = 1 << 20

// extractPosts reads Markdown files. Their front matter is also other tools', so an unknown key is passed over.
func extractPosts(b *batch) error {
	paths, err := b.files(".md", ".markdown", ".rmd", ".qmd")
	b.usualName = filepath.Base(b.request.Path)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = b.open(paths[i], func(s *stream) error {
			data, err := readWhole(s, 16*maxPostBytes)
			if err == nil && !utf8.Valid(data) {
				err = errors.New("it is not UTF-8; save it as that")
			}
			if err != nil {
				return &Fault{s.label, err}
			}
			return b.addPost(paths[i], lineEnds.Replace(string(data)))
		})
	}
	return err
}

var (
	frontMatter  = regexp.MustCompile(`(?s)\A(\s*---[ \t]*\n(?:.*?\n)??)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	firstHeading = regexp.MustCompile(`\A\s*# +(.+)`)
	inlineImage  = regexp.MustCompile(`data:image/[^\s)"']+`)
)

// subjectKeys say what a post or a dashboard rests on.
var subjectKeys = []struct {
	key  string
	kind catalog.Kind
}{{"uses", ""}, {"tables", catalog.Table}, {"sources", catalog.Source}, {"metrics", catalog.Metric}, {"experiments", catalog.Experiment}, {"reports", catalog.Report}, {"dashboards", catalog.Dashboard}, {"charts", catalog.Chart}}

func (b *batch) addPost(path, body string) error {
	label, h := b.label(path), header{}
	if found := frontMatter.FindStringSubmatch(body); found != nil {
		var written header
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(found[1], "\u00a0", " ")), &written); err != nil {
			return &Fault{label, fmt.Errorf("its front matter cannot be read: %w; put a value that holds a colon in quotes", err)}
		}
		for key, value := range written {
			h[strings.ToLower(key)] = value
		}
		body = body[len(found[0]):]
	} else if strings.HasPrefix(strings.TrimSpace(body), "---\n") {
		return &Fault{label + ":1", errors.New("its front matter never ends; close it with a line of ---")}
	} else if strings.HasPrefix(strings.TrimSpace(body), "+++\n") { // which may say that it is a draft
		return &Fault{label + ":1", errors.New("its front matter is TOML; write it as YAML, between lines of ---")}
	}
	if isYes(h.text("draft")) || isYes(h.text("private")) {
		b.found["drafts and private posts, left out"]++
		return nil
	}
	for _, key := range []string{"draft", "private"} {
		if value := h.text(key); value != "" && !isNo(value) || !h.isText(key) {
			return &Fault{fmt.Sprintf("%s:%d", label, h[key].Line), fmt.Errorf("`%s` must be true or false", key)}
		}
	}
	name, err := filepath.Rel(b.request.Path, path)
	if err != nil || name == "." {
		name = filepath.Base(path)
	}
	name = filepath.ToSlash(strings.TrimSuffix(name, filepath.Ext(name)))
	node := catalog.Node{
		ID: catalog.NewID(catalog.Post, cmp.Or(b.request.Name, b.usualName), name), Name: h.text("title"), Description: h.text("tldr", "summary", "description"), URL: h.text("url"), File: label,
	}
	if heading := firstHeading.FindStringSubmatch(body); heading != nil && (node.Name == "" || node.Name == heading[1]) {
		node.Name, body = strings.TrimSpace(heading[1]), body[len(heading[0]):]
	}
	// A notebook's export holds its figures, which no page would show.
	if node.Name, node.Body = cmp.Or(node.Name, filepath.Base(name)), strings.TrimSpace(inlineImage.ReplaceAllString(body, "")); len(node.Body) > maxPostBytes {
		return &Fault{label, fmt.Errorf("its text is longer than %d MB, %w", maxPostBytes>>20, ErrTooLarge)}
	}
	if node.URL == "" && b.request.URL != "" {
		node.URL = strings.TrimSuffix(b.request.URL, "/") + "/" + name
	}
	if dates, line := h.list("updated_at", "updated", "date", "created_at"); dates != nil {
		if node.Updated, err = moment(dates[0], b.Zone); err != nil {
			return &Fault{fmt.Sprintf("%s:%d", label, line), err}
		}
	}
	authors, _ := h.items("authors", "author")
	owners, _ := h.items("owners", "owner")
	node.Tags, _ = h.items("tags", "categories")
	node.Owners = people(filled(owners, authors)...)
	for _, author := range people(authors...) {
		b.edge(node.ID, catalog.CreatedBy, author)
	}
	for _, subject := range subjectKeys {
		names, line := h.items(subject.key)
		place := fmt.Sprintf("%s:%d", label, line)
		if !h.isText(subject.key) { // to pass over it would show the post to everybody
			return &Fault{place, fmt.Errorf("`%s` must hold only names, as in [orders, metric:gbv], with no space after a colon", subject.key)}
		}
		for _, name := range names {
			b.links = append(b.links, link{node.ID, catalog.DerivedFrom, refer(subject.kind, name), place})
		}
	}
	b.found["posts"]++
	return b.add(node)
}
