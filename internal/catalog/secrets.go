package catalog

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	secretName = `[\w.-]*(?:password|passwd|pwd|secret|secret_?key|access_?key|account_?key|api_?key|private_?key|token|signature|credentials?)`
	masked     = "***"
)

var (
	// urlPassword may hold a slash or an @, but is not a port with a path or options after it.
	urlPassword = regexp.MustCompile(`(://[^\s/:@'"]*:)\d*(?:[^\s\d/?#;,)'"][^\s'"]*)?@`)
	// settingSecret is in a URL's query or a connection string, and sqlSecret in the options of COPY, a stage or a server.
	settingSecret = regexp.MustCompile(`(?i)((?:[?&;'"]|\w=[^\s=]+ )(?:` + secretName + `|sig)=)[^\s&;'")]+`)
	sqlSecret     = regexp.MustCompile(`(?i)(\b(?:(?:password|secret|secret_access_key|session_token|credentials|identified\s+by)\s+|(?:password|aws_secret_key|aws_token|azure_sas_token)['"]?\s*=>?\s*)')(?:[^']|'')+'`)
	secretOption  = regexp.MustCompile(`(?i)^(?:` + secretName + `|sig)$`)
	// secretSigns spare most texts the patterns, which are slow over a whole warehouse.
	secretSigns = []string{"passw", "pwd", "secret", "key=", "token", "sig=", "signature=", "credential", "identified"}
)

// WithoutSecrets masks the passwords and keys in a text's URLs, connection strings and SQL options.
func WithoutSecrets(text string) string {
	if strings.Contains(text, "://") && strings.Contains(text, "@") {
		text = urlPassword.ReplaceAllString(text, "${1}"+masked+"@")
	}
	if !strings.ContainsAny(text, "='") {
		return text
	}
	if lower := strings.ToLower(text); slices.ContainsFunc(secretSigns, func(sign string) bool { return strings.Contains(lower, sign) }) {
		text = sqlSecret.ReplaceAllString(settingSecret.ReplaceAllString(text, "${1}"+masked), "${1}"+masked+"'")
	}
	return text
}

// linkWithoutSecrets leaves them out, so that the link still leads somewhere. A user's name can be a token.
func linkWithoutSecrets(link string) string {
	if !strings.ContainsAny(link, "@?") {
		return link
	}
	address, err := url.Parse(link)
	if err != nil {
		return ""
	}
	address.User, address.RawQuery = nil, strings.Join(slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return secretOption.MatchString(name)
	}), "&")
	return address.String()
}

// scrubbed is for what an origin says. It was written for a tool's few users, and the catalog shows it to everybody.
func scrubbed(n Node) Node {
	n.URL = linkWithoutSecrets(n.URL)
	for _, text := range []*string{&n.Description, &n.Body, &n.Definition, &n.StatusNote} {
		*text = WithoutSecrets(*text)
	}
	properties := make(map[string]string, len(n.Properties))
	for name, value := range n.Properties {
		properties[name] = WithoutSecrets(value)
	}
	if len(properties) > 0 {
		n.Properties = properties
	}
	isOwn := false
	for i, column := range n.Columns {
		if description := WithoutSecrets(column.Description); description != column.Description {
			if !isOwn {
				n.Columns, isOwn = slices.Clone(n.Columns), true
			}
			n.Columns[i].Description = description
		}
	}
	return n
}
