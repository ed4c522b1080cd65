// Package loopback says which hosts are this machine, and so may do without TLS or sign-in.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host's name or address can only mean this machine.
func Is(host string) bool {
	address, _ := netip.ParseAddr(host) // a name gives the zero address
	return strings.EqualFold(host, "localhost") || address.IsLoopback()
}
