package deliver

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// setting reads a variable that must be set. A nil getenv reads the process's environment.
func setting(getenv func(string) string, name, holds string) (string, error) {
	if getenv == nil {
		getenv = os.Getenv
	}
	value := strings.TrimSpace(getenv(name))
	if value == "" {
		return "", finalf("the environment variable %s is not set; set it to %s", name, holds)
	}
	return value, nil
}

// reveals reports whether text holds the secret: plain, quoted, escaped, in hex or in base64, in
// any case, and even across lines.
func reveals(text, secret string) bool {
	if secret == "" {
		return false
	}
	fold := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }
	forms := []string{
		secret, strings.Trim(strconv.Quote(secret), `"`), strings.Trim(strconv.QuoteToASCII(secret), `"`),
		html.EscapeString(secret), url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(),
		hex.EncodeToString([]byte(secret)),
	}
	// Inside a longer base64 text the secret starts at one of three offsets, and the characters at
	// its ends share their bits with its neighbours.
	for offset := range 3 {
		padded := append(make([]byte, offset), secret...)
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			forms = append(forms, encoding.EncodeToString(padded)[(8*offset+5)/6:8*len(padded)/6])
		}
	}
	text = fold(text)
	return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, fold(form)) })
}
