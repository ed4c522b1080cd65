package sqlport

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"maps"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// greet settles encryption, and returns the client's first real message. A request to cancel has none.
func (c *session) greet(ctx context.Context) (*pgproto3.StartupMessage, error) {
	encrypted := false
	for range 3 {
		// A new reader drops whatever was sent in the clear behind a request for TLS.
		c.wire = pgproto3.NewBackend(c.conn, c.conn)
		message, err := c.wire.ReceiveStartupMessage()
		if err != nil {
			return nil, err
		}
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			if local, ok := c.conn.LocalAddr().(*net.TCPAddr); !encrypted && (!ok || !local.IP.IsLoopback()) {
				return nil, pgsql.Errorf(pgsql.BadAuthorization, "the token would cross the network in the clear; connect with sslmode=verify-full")
			}
			return message, nil
		case *pgproto3.CancelRequest:
			if other, ok := c.sessions.Load(message.ProcessID); ok && subtle.ConstantTimeCompare(other.(*session).secret, message.SecretKey) == 1 {
				other.(*session).interrupt()
			}
			return nil, nil
		}
		if _, wantsTLS := message.(*pgproto3.SSLRequest); !wantsTLS || c.TLS == nil || encrypted {
			_, err = c.conn.Write([]byte("N"))
		} else if _, err = c.conn.Write([]byte("S")); err == nil {
			secured := tls.Server(c.conn, c.TLS)
			c.conn, encrypted, err = secured, true, secured.HandshakeContext(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// signIn asks for a token wherever the web app would. Only tokens' hashes are kept, so it has to come as it is.
func (c *session) signIn(ctx context.Context, startup *pgproto3.StartupMessage) error {
	c.wire.SetMaxBodyLen(maxSecretBytes)
	if options := protocolOptions(startup); startup.ProtocolVersion != pgproto3.ProtocolVersion30 || options != nil {
		c.wire.Send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: options})
	}
	if c.service.Server() != nil {
		c.wire.Send(&pgproto3.AuthenticationCleartextPassword{})
		if err := c.wire.Flush(); err != nil {
			return err
		}
		message, err := c.wire.Receive()
		if err != nil {
			return err
		}
		password, ok := message.(*pgproto3.PasswordMessage)
		if !ok || password.Password == "" {
			return pgsql.Errorf(pgsql.BadPassword, "give a token as the password; `noctua token create` makes one")
		}
		c.token = password.Password
	}
	c.wire.SetMaxBodyLen(maxMessageBytes)
	_ = c.conn.SetDeadline(time.Time{}) // working out what the visitor may see can take longer
	view, err := c.view(ctx)
	if err != nil {
		c.Log.Info("sql sign-in refused", "address", c.conn.RemoteAddr().String())
		return c.explain(err)
	}
	return c.start(startup.Parameters, view.Project.Timezone)
}

func protocolOptions(startup *pgproto3.StartupMessage) (names []string) {
	for name := range startup.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			names = append(names, name)
		}
	}
	return names
}

// start takes the settings that the client connected with.
func (c *session) start(parameters map[string]string, zone *time.Location) error {
	c.user, c.database = cmp.Or(c.visitor, parameters["user"]), cmp.Or(parameters["database"], pgsql.Database)
	s := &c.settings
	s.now, s.lasting, s.reported, s.location = maps.Clone(fixedSettings), map[string]string{}, map[string]string{}, zone
	maps.Copy(s.now, openSettings)
	s.now["timezone"], s.now["session_authorization"] = zone.String(), c.user
	for word := range strings.FieldsSeq(parameters["options"]) {
		if name, value, ok := strings.Cut(strings.TrimLeft(strings.TrimPrefix(word, "-c"), "-"), "="); ok {
			parameters[name] = value
		}
	}
	for name, value := range parameters {
		if _, ok := openSettings[strings.ToLower(name)]; ok {
			if err := s.set(strings.ToLower(name), value, false); err != nil {
				return err
			}
		}
	}
	s.initial = maps.Clone(s.now)
	s.reset()
	s.commit()
	return nil
}
