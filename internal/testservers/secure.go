//go:build integration

package testservers

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// The account on a Secure server. Its password has characters that a URL reserves.
const (
	User     = "analyst"
	Password = "open@se/same#1"
)

// Secure is a server that also lets User sign in, over TLS. Its URL is still the way in for set-up.
type Secure struct {
	*Server
	// Address is the host and port that have TLS. The certificate is for 127.0.0.1, and not localhost.
	Address string
	// Authority is the path of the certificate that a client must trust.
	Authority string
}

var tokenKey = []byte(rand.Text() + rand.Text())

// Token returns a JWT with which User can sign in to a Secure Trino.
func Token(expires time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, User, expires.Unix()))
	signature := hmac.New(sha256.New, tokenKey)
	signature.Write([]byte(claims))
	return claims + "." + encode(signature.Sum(nil))
}

// StartSecureTrino starts a node that takes a password or a token.
func StartSecureTrino(options TrinoOptions) (*Secure, error) {
	certificate, key, err := selfSigned()
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	const salt, rounds = "salt", 1000
	hash, err := pbkdf2.Key(sha1.New, Password, []byte(salt), rounds, 64)
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"etc/authority.pem": certificate, "etc/server.pem": key + certificate,
		"etc/token.key":                         base64.StdEncoding.EncodeToString(tokenKey),
		"etc/passwords":                         fmt.Sprintf("%s:%d:%x:%x", User, rounds, salt, hash),
		"etc/password-authenticator.properties": "password-authenticator.name=file\nfile.password-file=etc/passwords",
	}
	maps.Copy(files, options.Files)
	options.Files, options.Plugins = files, append(options.Plugins, "password-authenticators")
	options.Config = append(options.Config,
		"http-server.https.enabled=true", fmt.Sprint("http-server.https.port=", port), "http-server.https.keystore.path=etc/server.pem",
		"http-server.authentication.type=PASSWORD,JWT", "http-server.authentication.jwt.key-file=etc/token.key",
		"http-server.authentication.allow-insecure-over-http=true", "internal-communication.shared-secret="+rand.Text())
	server, err := StartTrino(options)
	if err != nil {
		return nil, err
	}
	return &Secure{server, fmt.Sprint("127.0.0.1:", port), filepath.Join(server.Dir, "etc", "authority.pem")}, nil
}

// StartSecurePostgres starts a server that signs User in with SCRAM, and only over TLS.
func StartSecurePostgres(settings ...string) (*Secure, error) {
	certificate, key, err := selfSigned()
	if err != nil {
		return nil, err
	}
	server, err := StartPostgres(settings...)
	if err != nil {
		return nil, err
	}
	data := filepath.Join(server.Dir, "data")
	rules := "host all postgres 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
	if err := writeAsOwner(data, map[string]string{"server.crt": certificate, "server.key": key, "pg_hba.conf": rules}); err != nil {
		return nil, err
	}
	if err := Exec(context.Background(), server.URL,
		fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", User, Password), "ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()"); err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(strings.TrimPrefix(server.URL, "postgres://postgres@"), "/postgres")
	return &Secure{server, address, filepath.Join(data, "server.crt")}, server.await(func(ctx context.Context) error {
		return Exec(ctx, server.URL+"?sslmode=require", "SELECT 1")
	})
}

// writeAsOwner writes files that only the folder's owner can read.
func writeAsOwner(dir string, files map[string]string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
		if err := os.Chown(path, int(info.Sys().(*syscall.Stat_t).Uid), -1); err != nil {
			return err
		}
	}
	return nil
}

func selfSigned() (certificatePEM, keyPEM string, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", "", err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", certificate), encode("PRIVATE KEY", private), err
}
