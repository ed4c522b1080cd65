package render

import (
	"bytes"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// proseFormat is GitHub's Markdown without the two parsers of HTML, which so stays text.
var proseFormat = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough, extension.Linkify),
)

// maxProseMarks bounds the signs that nest or pair up, on which the parser's time is quadratic.
const maxProseMarks = 5000

// Prose draws Markdown that anybody may have written. Its headings start below a card's, an image becomes a
// link, and a link that is not to the web or a mailbox becomes its text.
func Prose(markdown string) (template.HTML, error) {
	marks := 0
	for _, mark := range []string{"[", ">", "*", "~", "- -", "+ +"} {
		marks += strings.Count(markdown, mark)
	}
	if marks > maxProseMarks {
		return template.HTML("<pre>" + template.HTMLEscapeString(markdown) + "</pre>"), nil
	}
	source := []byte(markdown)
	document := proseFormat.Parser().Parse(text.NewReader(source))
	tame(document, source)
	var out bytes.Buffer
	err := proseFormat.Renderer().Render(&out, source, document)
	return template.HTML(out.String()), err
}

func tame(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; {
		next := node.NextSibling()
		tame(node, source)
		switch n := node.(type) {
		case *ast.Heading:
			n.Level = min(n.Level+2, 6)
		case *ast.Image:
			relink(n, n.Destination)
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.AutoLink:
			if n.AutoLinkType != ast.AutoLinkEmail && !isSafeLink(string(n.URL(source))) {
				parent.ReplaceChild(parent, n, ast.NewString(n.Label(source)))
			}
		}
		node = next
	}
}

// relink puts in a node's place a link around its children or, if the destination is unsafe, the children alone.
func relink(node ast.Node, destination []byte) {
	parent, link := node.Parent(), ast.NewLink()
	isSafe := isSafeLink(string(util.URLEscape(destination, true)))
	if !node.HasChildren() {
		node.AppendChild(node, ast.NewString(destination))
	}
	for child := node.FirstChild(); child != nil; child = node.FirstChild() {
		if isSafe {
			link.AppendChild(link, child)
		} else {
			parent.InsertBefore(parent, node, child)
		}
	}
	if link.Destination = destination; isSafe {
		parent.InsertBefore(parent, node, link)
	}
	parent.RemoveChild(parent, node)
}

// isSafeLink reports whether an address is relative, or leads to the web or a mailbox.
func isSafeLink(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && slices.Contains([]string{"", "http", "https", "mailto"}, parsed.Scheme)
}
