package deliver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/noctua-metrics/noctua/internal/render"
)

// Email sends one message to all its recipients, through the server in NOCTUA_SMTP_URL.
type Email struct {
	To []string
	// Subject may hold {date}. Empty, it is the edition's title and day.
	Subject string
	Getenv  func(string) string

	roots *x509.CertPool // nil trusts the machine's authorities
}

const (
	fromVariable = "NOCTUA_SMTP_FROM"
	// maxSubject keeps a subject with no spaces within the 998 bytes that a header's line may have.
	maxSubject = 500
)

var attachments = []struct {
	format string
	media  mail.ContentType
}{
	{"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{"html", "text/html; charset=utf-8"},
}

// Send mails the edition as text and as HTML, with the workbook and the full page attached.
func (e Email) Send(ctx context.Context, edition Edition) error {
	to, err := e.envelope()
	if err != nil {
		return err
	}
	subject := cmp.Or(strings.ReplaceAll(e.Subject, "{date}", edition.AsOf.String()), edition.heading())
	message := to.message("edition", edition.ID, subject)
	// These come first because drawing them checks the documents' shape.
	for _, attachment := range attachments {
		content, err := edition.draw(attachment.format)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s-%s.%s", edition.Name, edition.AsOf, attachment.format)
		message.AttachReadSeeker(name, bytes.NewReader(content), mail.WithFileContentType(attachment.media))
	}
	text, page, err := mailBodies(edition)
	if err != nil {
		return finalf("cannot lay out %s for e-mail: %w", edition.Name, err)
	}
	message.SetBodyString(mail.TypeTextPlain, text)
	message.AddAlternativeString(mail.TypeTextHTML, page)
	return to.send(ctx, message)
}

// Alert mails the alert as plain text, with its title as the subject.
func (e Email) Alert(ctx context.Context, alert Alert) error {
	to, err := e.envelope()
	if err != nil {
		return err
	}
	message := to.message("alert", alert.ID, alert.Title)
	message.SetBodyString(mail.TypeTextPlain, strings.Join(printableLines(cmp.Or(alert.Text, alert.Title)), "\n")+"\n")
	return to.send(ctx, message)
}

// Check connects, signs in and names the sender and each recipient, then leaves without a message.
func (e Email) Check(ctx context.Context) error {
	to, err := e.envelope()
	if err != nil {
		return err
	}
	return to.submit(ctx, nil)
}

// HasMailServer reports whether e-mail is set up at all.
func HasMailServer(getenv func(string) string) bool { return getenv(serverVariable) != "" }

// envelope is who writes to whom, and through which server.
type envelope struct {
	server     mailServer
	from       *netmail.Address
	recipients []*netmail.Address
}

func (e Email) envelope() (*envelope, error) {
	address, err := setting(e.Getenv, serverVariable, "a URL such as "+serverExample)
	if err != nil {
		return nil, err
	}
	var out envelope
	if out.server, err = parseMailServer(address); err != nil {
		return nil, err
	}
	out.server.roots = e.roots
	from, err := setting(e.Getenv, fromVariable, "the sender's address")
	if err != nil {
		return nil, err
	}
	// The value is not shown: it may be the server's URL, set here by mistake.
	if out.from, err = netmail.ParseAddress(from); err != nil {
		return nil, finalf("%s is not an e-mail address; write reports@example.com or Reports <reports@example.com>", fromVariable)
	}
	if len(e.To) == 0 {
		return nil, finalf("the e-mail has no recipients; list them under `to`")
	}
	for _, text := range e.To {
		recipient, err := netmail.ParseAddress(text)
		if err != nil {
			return nil, finalf("recipient %q is not an e-mail address; write each as its own entry, such as name@example.com", text)
		}
		if !slices.ContainsFunc(out.recipients, func(a *netmail.Address) bool { return a.Address == recipient.Address }) {
			out.recipients = append(out.recipients, recipient)
		}
	}
	return &out, nil
}

// message starts a message whose Message-ID is the same whenever kind and id are.
func (e *envelope) message(kind, id, subject string) *mail.Msg {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(e.from)
	message.ToMailAddress(e.recipients...)
	message.Subject(literalHeader(shorten(render.Printable(subject), maxSubject)))
	message.SetGenHeader("Auto-Submitted", "auto-generated") // RFC 3834: no out-of-office replies
	if id != "" {
		hash := sha256.Sum256([]byte(id))
		domain := e.from.Address[strings.LastIndexByte(e.from.Address, '@'):]
		message.SetMessageIDWithValue(fmt.Sprintf("%s.%x%s", kind, hash[:16], domain))
	}
	return message
}

func (e *envelope) send(ctx context.Context, message *mail.Msg) error {
	var content bytes.Buffer
	if _, err := message.WriteTo(&content); err != nil {
		return finalf("cannot compose the e-mail: %w", err)
	}
	return e.submit(ctx, content.Bytes())
}

// literalHeader encodes text that looks like an RFC 2047 word. Package mime would pass it through,
// and the reader's client would decode it into something else.
func literalHeader(text string) string {
	if !strings.Contains(text, "=?") {
		return text
	}
	var words []string
	for runes := range slices.Chunk([]rune(text), 11) { // a word has room for 45 bytes
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(runes)))+"?=")
	}
	return strings.Join(words, " ")
}
