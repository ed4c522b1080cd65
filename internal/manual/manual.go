// Package manual reads the README and the pages under docs, for the tests that hold them to the product.
package manual

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Page is a Markdown file, or a part of one.
type Page struct{ Path, Text string }

// Block is a block of code that is meant to work as it is written.
type Block struct{ Language, Code string }

// Root returns the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Read returns the page at a path from the root.
func Read(t testing.TB, path string) Page {
	t.Helper()
	path = filepath.Join(Root(), path)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return Page{path, string(content)}
}

// Pages returns the README and the pages under docs.
func Pages(t testing.TB) []Page {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Root(), "docs", "*.md")) // the pattern is sound
	pages := []Page{Read(t, "README.md")}
	for _, path := range paths {
		pages = append(pages, Read(t, filepath.Join("docs", filepath.Base(path))))
	}
	return pages
}

// Name is the file's, without its ending.
func (p Page) Name() string { return strings.TrimSuffix(filepath.Base(p.Path), ".md") }

// Examples returns the page's blocks of code, less those whose language is followed by the mark `output`,
// for what a program prints, or `sketch`, for a diagram or a pattern.
func (p Page) Examples() (blocks []Block) {
	source := []byte(p.Text)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering || node.Kind() != ast.KindFencedCodeBlock && node.Kind() != ast.KindCodeBlock {
			return ast.WalkContinue, nil
		}
		var language, mark string
		if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
			language, mark, _ = strings.Cut(string(fenced.Info.Value(source)), " ")
		}
		if mark != "output" && mark != "sketch" {
			blocks = append(blocks, Block{language, string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return blocks
}
