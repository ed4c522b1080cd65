package warehouse

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Open connects to nothing, so these hosts are never looked up.

func TestURLsAndTheirDefaults(t *testing.T) {
	t.Setenv("PGSSLMODE", "disable") // which must not weaken the default
	for url, want := range map[string]string{
		"trino://ann@db.example/hive/shop":                                       "trino://ann@db.example:443/hive/shop verified",
		"TRINO://ann:opensesame@db.example:8443/hive/\n":                         "trino://ann@db.example:8443/hive verified",
		"trino://db.example?token=opensesame":                                    "trino://db.example:443 verified",
		"trino://ann@corp.example:opensesame@db.example":                         "trino://ann%40corp.example@db.example:443 verified",
		"trino://ann@db.example?sslmode=require":                                 "trino://ann@db.example:443 unverified",
		"trino://ann@db.example?sslmode=disable":                                 "trino://ann@db.example:8080 clear",
		"trino://ann@localhost":                                                  "trino://ann@localhost:8080 clear",
		"trino://ann@[::1]:9/a":                                                  "trino://ann@[::1]:9/a clear",
		"trino://ann:opensesame@127.0.0.1:8443":                                  "trino://ann@127.0.0.1:8443 verified",
		"trino://ann@localhost.example":                                          "trino://ann@localhost.example:443 verified",
		"postgres://ann:opensesame@db.example/shop":                              "postgres://ann@db.example:5432/shop verified",
		"postgresql://db.example:6432/my%20shop?user=ann":                        "postgres://ann@db.example:6432/my%20shop verified",
		"postgres://ann@db.example/shop?sslmode=disable":                         "postgres://ann@db.example:5432/shop clear",
		"postgres://ann@localhost/shop":                                          "postgres://ann@localhost:5432/shop unverified or clear",
		"postgres://ann@localhost/shop?sslrootcert=system":                       "postgres://ann@localhost:5432/shop verified",
		"postgres://ann@db.example/shop?sslmode=require&channel_binding=require": "postgres://ann@db.example:5432/shop unverified",
	} {
		w, err := Open(url)
		if err != nil {
			t.Errorf("%s: %v", url, err)
		} else if got := w.String() + " " + protection(w); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

// protection reads what the client library has been told.
func protection(w *Warehouse) string {
	if d, ok := w.driver.(*trino); ok {
		switch config := d.transport.TLSClientConfig; {
		case strings.HasPrefix(d.config.ServerURI, "http:"):
			return "clear"
		case config != nil && config.InsecureSkipVerify:
			return "unverified"
		}
		return "verified"
	}
	switch config := w.driver.(*postgres).pool.Config().ConnConfig; {
	case config.TLSConfig == nil:
		return "clear"
	case len(config.Fallbacks) > 0:
		return "unverified or clear"
	case config.TLSConfig.InsecureSkipVerify:
		return "unverified"
	}
	return "verified"
}

func TestLimitsComeFromTheURL(t *testing.T) {
	for options, want := range map[string]string{
		"": "10s 30m0s 4 3",
		"connect_timeout=5&query_timeout=2h&max_queries=16&retries=0": "5s 2h0m0s 16 0",
	} {
		w := open(t, "postgres://ann@db.example/shop?"+options)
		if got := fmt.Sprint(w.address.connectTimeout, w.address.queryTimeout, w.MaxQueries(), w.address.retries); got != want {
			t.Errorf("%q: got %s, want %s", options, got, want)
		}
	}
}

func TestEqualURLsShareABound(t *testing.T) {
	if first, second := open(t, "trino://ann@db.example/a"), open(t, "trino://ann@db.example/a"); first != second {
		t.Error("got two warehouses")
	}
}

func TestBadURLsNameTheFixAndNoSecret(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(notPEM, []byte("opensesame"), 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		"mysql://ann:opensesame@db.example":                         "start it with trino:// or postgres://",
		"ann:opensesame@db.example":                                 "start it with trino:// or postgres://",
		"trino://ann:opensesame%@db.example":                        "% as %25",
		"trino://ann:opensesame/x@db.example":                       "/ as %2F",
		"postgres://ann:12/opensesame@db.example":                   "/ as %2F",
		"postgres://ann:12?opensesame=1@db.example":                 "? as %3F",
		"postgres://ann:12#opensesame@db.example":                   "# as %23",
		"postgres://ann:opensesame":                                 "cannot be read as postgres://user:password@host",
		"postgres://db.example?password=a&opensesame=1":             "an unknown option",
		"postgres://db.example?opensesame":                          "an unknown option",
		"postgres://db.example?password=opensesame%":                "password cannot be read",
		"postgres://db.example?token=opensesame":                    `unknown option "token"; PostgreSQL takes user, password`,
		"trino://ann:opensesame@db.example?SSL=true":                `unknown option "SSL"; Trino takes`,
		"trino://ann:opensesame@db.example?password=opensesame":     "gives password twice",
		"trino://ann:opensesame@db.example?token=opensesame":        "both password and token",
		"trino://ann:opensesame@db.example?sslmode=disable":         "password would be sent in clear",
		"trino://db.example?token_file=x&sslmode=disable":           "token_file would be sent in clear",
		"trino://db.example/hive":                                   "has no user",
		"trino://ann@db.example?token=":                             "token is empty",
		"trino://ann@db.example/a/b/c":                              "too many parts",
		"trino://ann@db.example:70000":                              "port is out of range",
		"postgres:///shop":                                          "needs one host",
		"postgres://a.example,b.example/shop":                       "needs one host",
		"postgres://db.example?sslmode=prefer":                      "not verify-full, verify-ca, require or disable",
		"postgres://db.example?sslmode=disable&sslrootcert=x":       "both sslrootcert and sslmode=disable",
		"postgres://db.example?sslcert=x":                           "give both",
		"postgres://db.example?query_timeout=soon":                  "write it like 30s",
		"postgres://db.example?max_queries=0":                       "from 1 to 256",
		"postgres://db.example?channel_binding=always":              "channel_binding",
		"postgres://ann:opensesame@db.example?sslrootcert=/no/such": "/no/such: no such file",
		"trino://ann:opensesame@db.example?sslrootcert=/no/such":    "/no/such: no such file",
		"trino://ann:opensesame@db.example?sslrootcert=" + notPEM:   "holds no certificate",
		"trino://ann@db.example?sslcert=/no/such&sslkey=" + notPEM:  "/no/such: no such file",
	} {
		if _, err := Open(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "opensesame") {
			t.Errorf("%s: want %q and no secret, got %v", url, want, err)
		}
	}
}
