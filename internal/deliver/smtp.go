package deliver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"github.com/noctua-metrics/noctua/internal/loopback"
	"github.com/noctua-metrics/noctua/internal/render"
)

// quitWait is how long a server gets to say goodbye, when the outcome is already known.
const quitWait = 2 * time.Second

var (
	enhancedCode = regexp.MustCompile(`^[45]\.\d{1,3}\.\d{1,3}\b`)
	domainName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
)

// submit holds one SMTP conversation. With no content it stops short of the message.
func (e *envelope) submit(ctx context.Context, content []byte) error {
	s := e.server
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return s.failed(ctx, "connect", err)
	}
	hangUp := func() { _ = connection.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	client, err := s.greet(ctx, connection)
	if err != nil {
		return err
	}
	defer func() {
		defer time.AfterFunc(quitWait, hangUp).Stop()
		_ = client.Quit() // an accepted message must not be sent again over a failed goodbye
	}()
	if err := s.signIn(ctx, client); err != nil {
		return err
	}
	if err := client.Mail(mailbox(e.from)); err != nil {
		return s.failed(ctx, "send from "+e.from.Address, err)
	}
	refusals, err := e.nameRecipients(ctx, client)
	if err != nil {
		return err
	}
	refused := strings.Join(refusals, "; ")
	if content != nil && len(refusals) < len(e.recipients) {
		if err := writeMessage(client, content); err != nil {
			return s.failed(ctx, "send the message", err)
		}
		refused += "; the other recipients were sent the message"
	}
	if len(refusals) > 0 {
		return finalf("%s", refused)
	}
	return nil
}

// nameRecipients returns the refusals that are for good. One that may pass is an error, and holds
// the message back from everyone: the retry goes to them all, and would be a second copy.
func (e *envelope) nameRecipients(ctx context.Context, client *smtp.Client) (refusals []string, err error) {
	for _, recipient := range e.recipients {
		if err := client.Rcpt(mailbox(recipient)); err != nil {
			err = e.server.failed(ctx, "send to "+recipient.Address, err)
			if !errors.As(err, new(finalError)) {
				return nil, fmt.Errorf("%w; nothing was sent to anyone", err)
			}
			refusals = append(refusals, err.Error())
		}
	}
	return refusals, nil
}

func (s mailServer) greet(ctx context.Context, connection net.Conn) (*smtp.Client, error) {
	config := &tls.Config{ServerName: s.host, RootCAs: s.roots}
	if s.encryption == implicitTLS {
		connection = tls.Client(connection, config)
	}
	client, err := smtp.NewClient(connection, s.host)
	if err != nil {
		return nil, s.failed(ctx, "connect", err)
	}
	// Some relays turn away a client that calls itself localhost.
	name, err := os.Hostname()
	if err != nil || !domainName.MatchString(name) {
		name = "localhost"
	}
	if err := client.Hello(name); err != nil {
		return nil, s.failed(ctx, "connect", err)
	}
	if s.encryption != startTLS {
		return client, nil
	}
	if offered, _ := client.Extension("STARTTLS"); !offered {
		return nil, finalf("the mail server in %s does not offer STARTTLS; use smtps://, or add ?tls=none for a relay that needs no password", serverVariable)
	}
	if err := client.StartTLS(config); err != nil {
		return nil, s.failed(ctx, "start TLS", err)
	}
	return client, nil
}

func (s mailServer) signIn(ctx context.Context, client *smtp.Client) error {
	if s.user == "" {
		return nil
	}
	_, offer := client.Extension("AUTH")
	var auth smtp.Auth
	switch methods := strings.Fields(strings.ToUpper(offer)); {
	case slices.Contains(methods, "PLAIN"):
		auth = smtp.PlainAuth("", s.user, s.password, s.host, loopback.Is(s.host))
	case slices.Contains(methods, "LOGIN"):
		auth = smtp.LoginAuth(s.user, s.password, s.host, loopback.Is(s.host))
	default:
		return finalf("the mail server in %s offers no PLAIN or LOGIN sign-in; remove the user and the password, or check the port and the TLS option", serverVariable)
	}
	err := client.Auth(auth)
	if err == nil {
		return nil
	}
	// This is the reply most likely to repeat the password, or a part of it, so only its codes are kept.
	var reply *textproto.Error
	if errors.As(err, &reply) {
		err = &textproto.Error{Code: reply.Code, Msg: enhancedCode.FindString(reply.Msg)}
	}
	if err = s.failed(ctx, "sign in", err); errors.As(err, new(finalError)) {
		return fmt.Errorf("%w; check the user and the password", err)
	}
	return err
}

func writeMessage(client *smtp.Client, content []byte) error {
	w, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := w.Write(content); err != nil {
		return err
	}
	return w.Close()
}

// mailbox writes an address as SMTP's commands take it: in angle brackets, with no name.
func mailbox(address *netmail.Address) string {
	return (&netmail.Address{Address: address.Address}).String()
}

// failed explains a step's error without the password. A 5xx reply is final.
func (s mailServer) failed(ctx context.Context, step string, err error) error {
	var reply *textproto.Error
	if !errors.As(err, &reply) {
		return fmt.Errorf("cannot %s: the mail server in %s: %w", step, serverVariable, networkFault(ctx, err))
	}
	words := shorten(render.Printable(reply.Msg), 300)
	if reveals(reply.Msg, s.password) {
		words = "(its words are left out, since they hold the password)"
	}
	answer := strings.TrimSpace(fmt.Sprintf("%d %s", reply.Code, words))
	return finalIf(reply.Code/100 == 5, fmt.Errorf("cannot %s: the mail server in %s answered %s", step, serverVariable, answer))
}
