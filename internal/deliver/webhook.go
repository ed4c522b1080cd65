package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

// Webhook posts a summary to a Slack incoming webhook, or to a service that takes the same JSON.
type Webhook struct {
	// Variable names the environment variable that holds the URL.
	Variable string
	Getenv   func(string) string
}

// A redirect could lead off https, and turns a POST into a GET that succeeds and posts nothing.
var webhookClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

const renewWebhook = "make a new webhook, and put its URL in the variable"

// slackErrors holds the only answers that errors repeat, with their fixes. Any other may echo the URL.
var slackErrors = map[string]string{
	"no_service":          renewWebhook,
	"no_service_id":       renewWebhook,
	"no_active_hooks":     renewWebhook,
	"no_team":             renewWebhook,
	"team_disabled":       renewWebhook,
	"invalid_token":       renewWebhook,
	"channel_not_found":   renewWebhook,
	"channel_is_archived": "unarchive the channel, or make a webhook for another",
	"action_prohibited":   "ask the workspace's admin to let the webhook post there",
	"invalid_payload":     "the service could not read the message",
	"invalid_blocks":      "the service could not read the message's blocks",
}

// Send posts the edition's summary.
func (w Webhook) Send(ctx context.Context, edition Edition) error {
	return w.post(ctx, editionMessage(edition), isSuccess)
}

// Alert posts the alert.
func (w Webhook) Alert(ctx context.Context, alert Alert) error {
	return w.post(ctx, alertMessage(alert), isSuccess)
}

// Check posts an empty object, which has nothing to show. Slack answers 400 for a webhook that
// exists, and 403 or 404 for one that does not. That does not prove that the channel takes posts.
func (w Webhook) Check(ctx context.Context) error {
	return w.post(ctx, struct{}{}, func(status int) bool { return isSuccess(status) || status == http.StatusBadRequest })
}

func isSuccess(status int) bool { return status/100 == 2 }

func (w Webhook) post(ctx context.Context, message any, expected func(status int) bool) error {
	request, err := w.request(ctx, message)
	if err != nil {
		return err
	}
	response, err := webhookClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the webhook in %s: %w", w.Variable, networkFault(ctx, err))
	}
	defer func() { _ = response.Body.Close() }()
	status := response.StatusCode
	if expected(status) {
		return nil
	}
	answer := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	body, _ := io.ReadAll(io.LimitReader(response.Body, 256)) // the status is enough to go on
	if code := strings.TrimSpace(string(body)); slackErrors[code] != "" {
		answer += " (" + code + "); " + slackErrors[code]
	} else if status/100 == 3 {
		answer += "; redirects are not followed, so check that the variable holds the whole, current URL"
	}
	return finalIf(status < 500 && status != http.StatusTooManyRequests, fmt.Errorf("the webhook in %s answered %s", w.Variable, answer))
}

func (w Webhook) request(ctx context.Context, message any) (*http.Request, error) {
	address, err := setting(w.Getenv, w.Variable, "the webhook's URL")
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(message)
	if err != nil {
		return nil, finalError{err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || !isPrivateURL(request.URL) {
		return nil, finalf("%s does not hold a URL that starts with https://; http:// is for loopback only", w.Variable)
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "Noctua")
	request.Close = true // net/http logs whatever a server sends on an idle connection
	return request, nil
}

// isPrivateURL reports whether a request to u is safe from others on the network.
func isPrivateURL(u *url.URL) bool {
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && loopback.Is(u.Hostname())
}
