package configs

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// urlSecrets match the password before a URL's host, and a password or token among its options.
// The first group leads up to the secret, and the second is the secret.
var urlSecrets = []*regexp.Regexp{
	regexp.MustCompile(`(://[^\s:/]*:)(.+)@`),
	regexp.MustCompile(`(?i)([?&][\w.]*(?:password|token)=)([^&\r\n]+)`),
}

// withoutSecrets hides the passwords and tokens of the URLs in a text.
func withoutSecrets(text string) string {
	for _, pattern := range urlSecrets {
		text = replaceGroup(pattern, text, func(string) string { return "(hidden)" })
	}
	return text
}

// HasSecret reports whether a warehouse's URL holds a password or token, which no project's file may.
func HasSecret(url string) bool { return withoutSecrets(url) != url }

var fileOption = regexp.MustCompile(`([?&](?:sslrootcert|sslcert|sslkey|password_file|token_file)=)([^&]+)`)

// engine reads a warehouse's URL. Package warehouse checks its parts.
func (v value) engine() Text {
	t := v.text()
	t = t.with(strings.TrimSpace(t.Value))
	if !t.IsSet() || fold(t.Value) == "duckdb" {
		return Text{}
	}
	if scheme, _, found := strings.Cut(fold(t.Value), "://"); !found || !slices.Contains([]string{"trino", "postgres", "postgresql"}, scheme) {
		v.faultAt(t.At, "`engine` is not a warehouse's URL", "start it with trino:// or postgres://, or leave it out for the embedded DuckDB")
		return t
	}
	written := v.node.Value
	for _, pattern := range urlSecrets {
		written = replaceGroup(pattern, written, func(secret string) string {
			if !onlyVariable.MatchString(secret) {
				v.faultAt(t.At, "a password or token is a secret, so it comes from the environment", "write ${WAREHOUSE_SECRET} in its place in `engine`, and set that variable")
				return secret
			}
			// The variable holds the secret as it is, whatever characters a URL reserves.
			content, _ := v.expand(t.with(secret))
			return escapeInURL(content.Value)
		})
	}
	t, _ = v.expand(t.with(written))
	return t.with(replaceGroup(fileOption, strings.TrimSpace(t.Value), func(path string) string {
		if plain, _ := url.PathUnescape(path); filepath.IsAbs(plain) || path == "system" {
			return path
		}
		return escapeInURL(v.project.Dir+string(filepath.Separator)) + path
	}))
}

// replaceGroup replaces the second group of each match.
func replaceGroup(pattern *regexp.Regexp, text string, replace func(string) string) string {
	for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
		text = text[:at[4]] + replace(text[at[4]:at[5]]) + text[at[5]:]
	}
	return text
}

func escapeInURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
