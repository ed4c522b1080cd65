package deliver

import (
	"cmp"
	"crypto/x509"
	"net/url"
	"strconv"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

const (
	serverVariable = "NOCTUA_SMTP_URL"
	serverExample  = "smtp://user:password@host:587"
)

type encryption int

const (
	startTLS encryption = iota
	implicitTLS
	noTLS
)

var defaultPorts = map[encryption]string{startTLS: "587", implicitTLS: "465", noTLS: "25"}

type mailServer struct {
	host, port     string
	user, password string
	encryption     encryption
	roots          *x509.CertPool
}

// parseMailServer quotes nothing in its errors: in a malformed URL, any part may be the password.
func parseMailServer(address string) (mailServer, error) {
	malformed := finalf("%s is not a URL such as %s or smtps://user:password@host:465; percent-encode any of @ : / ? # %% in the user and the password",
		serverVariable, serverExample)
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || u.Path != "" && u.Path != "/" || u.Fragment != "" {
		return mailServer{}, malformed
	}
	s := mailServer{host: u.Hostname(), user: u.User.Username()}
	s.password, _ = u.User.Password()
	switch {
	case u.Scheme == "smtps" && u.RawQuery == "":
		s.encryption = implicitTLS
	case u.Scheme == "smtps" || u.RawQuery != "" && u.RawQuery != "tls=none" && u.RawQuery != "tls=starttls":
		return mailServer{}, finalf("%s has an unknown option; smtp:// takes ?tls=none or ?tls=starttls, smtps:// takes none, and a ? in a password is written %%3F", serverVariable)
	case u.RawQuery == "tls=none" || u.RawQuery == "" && loopback.Is(s.host):
		s.encryption = noTLS
	}
	s.port = cmp.Or(u.Port(), defaultPorts[s.encryption])
	if _, err := strconv.ParseUint(s.port, 10, 16); err != nil {
		return mailServer{}, malformed
	}
	if (s.user == "") != (s.password == "") {
		return mailServer{}, finalf("%s needs both a user and a password, or neither, as in %s", serverVariable, serverExample)
	}
	if s.encryption == noTLS && s.password != "" && !loopback.Is(s.host) {
		return mailServer{}, finalf("%s would send a password unencrypted; remove ?tls=none, or the user and the password", serverVariable)
	}
	return s, nil
}
