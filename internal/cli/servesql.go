package cli

import (
	"context"
	"fmt"
	"net"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport"
)

const exampleSQLAddress = "127.0.0.1:5433"

// listenForSQL opens the SQL port, if one was asked for. It returns what serves it, and what the log says of it.
func (in *invocation) listenForSQL(service *app.Service) (serve func(context.Context) error, logged []any, err error) {
	if in.sqlAddress == "" {
		return func(context.Context) error { return nil }, nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", in.sqlAddress)
	if err != nil {
		return nil, nil, usagef("--sql-listen: %w; write it like %s", err, exampleSQLAddress)
	}
	if err := service.CheckAddress(address); err != nil {
		return nil, nil, err
	}
	secure, err := in.tls.config("postgresql")
	if err != nil {
		return nil, nil, err
	}
	if secure == nil && !address.IP.IsLoopback() {
		return nil, nil, fmt.Errorf("tokens would reach %s in the clear; give --tls-cert and --tls-key, or listen on 127.0.0.1", address)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --sql-listen", err)
	}
	options := sqlport.Options{Log: in.options.Log, TLS: secure, Limits: sqlport.DefaultLimits}
	return func(ctx context.Context) error { return sqlport.Serve(ctx, listener, service, options) }, []any{"sql", listener.Addr().String()}, nil
}
