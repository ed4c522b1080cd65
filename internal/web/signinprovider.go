package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
)

// provider speaks OpenID Connect. It is looked up at the first sign-in, so its being down stops no schedule.
type provider struct {
	*configs.OIDC
	callback   string
	discovered atomic.Pointer[oidc.Provider]
}

var providerClient = &http.Client{Timeout: 15 * time.Second}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	found := p.discovered.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), p.Issuer); err != nil {
			return nil, nil, err
		}
		p.discovered.Store(found)
	}
	return found, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: os.Getenv(p.ClientSecret), Endpoint: found.Endpoint(), RedirectURL: p.callback,
		Scopes: slices.Concat([]string{oidc.ScopeOpenID, "email"}, p.Scopes),
	}, nil
}

func (p *provider) signInURL(ctx context.Context, state, nonce, verifier string) (string, error) {
	_, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

// person trades the code that a browser brought back for who it stands for.
func (p *provider) person(ctx context.Context, code, nonce, verifier string) (app.Person, error) {
	found, client, err := p.discover(ctx)
	if err != nil {
		return app.Person{}, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return app.Person{}, err
	}
	signed, _ := token.Extra("id_token").(string)
	id, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if err != nil {
		return app.Person{}, err
	}
	if nonce == "" || id.Nonce != nonce {
		return app.Person{}, errors.New("the ID token is for another sign-in")
	}
	var claims map[string]any
	if err := id.Claims(&claims); err != nil {
		return app.Person{}, err
	}
	// A provider may keep the claims of a scope out of the ID token, and give them only on request.
	if (claims["email_verified"] == nil || claims[p.GroupsClaim] == nil) && found.UserInfoEndpoint() != "" {
		if claims, err = withUserInfo(ctx, found, token, id.Subject, claims); err != nil {
			return app.Person{}, err
		}
	}
	return p.personOf(claims)
}

func withUserInfo(ctx context.Context, found *oidc.Provider, token *oauth2.Token, subject string, signed map[string]any) (claims map[string]any, err error) {
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != subject {
		return nil, fmt.Errorf("the user info is about %q, but the ID token about %q", info.Subject, subject)
	}
	if err := info.Claims(&claims); err != nil {
		return nil, err
	}
	// An address and its verification must come from the same place.
	if signed["email_verified"] == nil {
		delete(signed, "email")
	} else {
		delete(claims, "email")
	}
	maps.Copy(claims, signed)
	return claims, nil
}

const googleIssuer = "https://accounts.google.com"

func (p *provider) personOf(claims map[string]any) (app.Person, error) {
	person := app.Person{Verified: claims["email_verified"] == true || claims["email_verified"] == "true"}
	person.Email, _ = claims["email"].(string)
	groups, isList := claims[p.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[p.GroupsClaim]}
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			person.Groups = append(person.Groups, name)
		}
	}
	// Anybody who once had a company's address can keep a private Google account under it. Only those that
	// the company manages have `hd`.
	if p.Issuer == googleIssuer && claims["hd"] == nil && !strings.HasSuffix(person.Email, "@gmail.com") {
		return person, app.Errorf(app.Forbidden, "%s is a private Google account; sign in with the one that your organisation manages", person.Email)
	}
	return person, nil
}
