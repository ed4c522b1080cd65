package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/web"
)

const defaultAddress = "127.0.0.1:8080"

func (in *invocation) serveCommand() *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Serve the pages and the API, and run the schedules, until stopped", Args: cobra.NoArgs}
	address := command.Flags().String("listen", defaultAddress, "the `address` to serve on")
	command.Flags().StringVar(&in.sqlAddress, "sql-listen", "", "also answer PostgreSQL clients at this `address`, such as "+exampleSQLAddress)
	command.Flags().StringVar(&in.tls.certificate, "tls-cert", "", "serve HTTPS, and TLS on the SQL port, with the certificates in this PEM `file`")
	command.Flags().StringVar(&in.tls.key, "tls-key", "", "the PEM `file` with the certificate's key")
	format, level := "text", "info"
	command.Flags().Var(choiceFlag{&format, []string{"text", "json"}}, "log-format", "the form of the log on standard error")
	command.Flags().Var(choiceFlag{&level, []string{"info", "warn", "error"}}, "log-level", "the least that is logged; each request is info")
	command.RunE = func(command *cobra.Command, _ []string) error {
		in.setLog(format, level)
		return in.serve(command.Context(), in.dir, func(string) {}, *address)
	}
	return command
}

func (in *invocation) setLog(format, level string) {
	var least slog.Level
	_ = least.UnmarshalText([]byte(level)) // each choice is one of slog's
	w, options := in.progress.above(in.stderr), &slog.HandlerOptions{Level: least}
	if in.options.Log = slog.New(slog.NewTextHandler(w, options)); format == "json" {
		in.options.Log = slog.New(slog.NewJSONHandler(w, options))
	}
}

// serve listens on the first of the addresses that is free, tells ready its URL, and runs until ctx ends.
func (in *invocation) serve(ctx context.Context, dir string, ready func(url string), addresses ...string) (err error) {
	if program != "" {
		in.options.FillApart = in.fillApart
	}
	service, err := app.NewService(ctx, dir, in.options, app.DefaultLimits)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	listener, url, err := in.listen(service, addresses[0])
	for i := 1; i < len(addresses) && errors.Is(err, syscall.EADDRINUSE); i++ {
		listener, url, err = in.listen(service, addresses[i])
	}
	if err != nil {
		return err
	}
	serveSQL, sqlAddress, err := in.listenForSQL(service)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	in.options.Log.Info("serving", append([]any{"url", url, "address", listener.Addr().String()}, sqlAddress...)...)
	ready(url)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return web.Serve(ctx, listener, web.Handler(service, web.Options{Log: in.options.Log})) })
	group.Go(func() error { return serveSQL(ctx) })
	group.Go(func() error {
		service.RunSchedules(ctx)
		return nil
	})
	return group.Wait()
}

type tlsFiles struct{ certificate, key string }

// config returns nil where no certificate was given.
func (f tlsFiles) config(protocols ...string) (*tls.Config, error) {
	if f.key == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: protocols}, nil
}

// listen opens an address that the service allows, and returns the URL to visit.
func (in *invocation) listen(service *app.Service, address string) (listener net.Listener, url string, err error) {
	if (in.tls.certificate == "") != (in.tls.key == "") {
		return nil, "", usagef("--tls-cert and --tls-key go together")
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, "", usagef("--listen: %w; write it like %s", err, defaultAddress)
	}
	if err := service.CheckAddress(resolved); err != nil {
		return nil, "", err
	}
	secure, err := in.tls.config("h2", "http/1.1")
	if err != nil {
		return nil, "", err
	}
	if listener, err = net.ListenTCP("tcp", resolved); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if url = "http://" + listener.Addr().String(); in.tls.key != "" {
		url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, secure)
	}
	if settings := service.Server(); settings != nil {
		url = settings.URL.String()
	}
	return listener, url, nil
}
