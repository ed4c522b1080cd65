package sqlport

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// fixedSettings describe the port, and stay as they are whatever a client asks for.
var fixedSettings = map[string]string{
	"server_version": pgsql.Version, "server_version_num": pgsql.VersionNumber, "server_encoding": "UTF8", "client_encoding": "UTF8",
	"datestyle": "ISO, MDY", "intervalstyle": "postgres", "integer_datetimes": "on", "standard_conforming_strings": "on",
	"is_superuser": "off", "in_hot_standby": "off", "max_identifier_length": "63", "max_index_keys": "32", "lc_collate": "C", "lc_ctype": "C",
	"transaction_isolation": "read committed", "default_transaction_isolation": "read committed",
	"transaction_read_only": "on", "default_transaction_read_only": "on", "default_transaction_deferrable": "off",
}

// openSettings are those that clients set. Only timezone and statement_timeout have any effect.
var openSettings = map[string]string{
	"application_name": "", "search_path": `"$user", public`, "timezone": "UTC", "statement_timeout": "0", "extra_float_digits": "1",
	"client_min_messages": "notice", "bytea_output": "hex", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "jit": "off",
}

// reportedSettings are sent to the client whenever they change.
var reportedSettings = strings.Fields(`server_version server_encoding client_encoding DateStyle IntervalStyle TimeZone integer_datetimes
	standard_conforming_strings is_superuser in_hot_standby application_name default_transaction_read_only session_authorization`)

const maxSettingBytes = 1 << 10

// settings are a connection's own. None is the server's or an engine's.
type settings struct {
	// lasting is now, less what was set for this transaction only, and committed is what a rollback leaves.
	now, lasting, committed, initial, reported map[string]string
	location                                   *time.Location
}

func (s *settings) reset()    { s.now, s.lasting = maps.Clone(s.initial), maps.Clone(s.initial) }
func (s *settings) rollBack() { s.lasting = maps.Clone(s.committed) }
func (s *settings) commit()   { s.now, s.committed = maps.Clone(s.lasting), maps.Clone(s.lasting) }

func (s *settings) unreported() map[string]string {
	changed := map[string]string{}
	for _, name := range reportedSettings {
		if told, ok := s.reported[name]; !ok || told != s.now[strings.ToLower(name)] {
			changed[name] = s.now[strings.ToLower(name)]
		}
	}
	maps.Copy(s.reported, changed)
	return changed
}

// zone is the clock that instants are put on, before they are compared with days.
func (s *settings) zone() *time.Location {
	if name := s.now["timezone"]; name != s.location.String() {
		s.location, _ = parseZone(name) // set checked it
	}
	return s.location
}

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "utc") {
		return time.FixedZone(name, 0), nil
	}
	if offset, err := time.Parse("GMT-07:00", name); err == nil {
		_, east := offset.Zone()
		return time.FixedZone(name, -east), nil // as in POSIX, the sign is that of the west
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, pgsql.Errorf(pgsql.BadParameter, "unknown time zone %q; write it like 'Europe/Berlin'", name)
	}
	return zone, nil
}

func (s *settings) timeout() time.Duration {
	timeout, _ := parseTimeout(s.now["statement_timeout"]) // set checked it
	return timeout
}

func parseTimeout(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	timeout, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(text))
	if err != nil {
		return 0, pgsql.Errorf(pgsql.BadParameter, "%q is not a time-out; write it like '30s'", text)
	}
	return timeout, nil
}

func (s *settings) apply(n *pg.VariableSetStmt) (string, error) {
	name := strings.ToLower(n.Name)
	switch n.Kind {
	case pg.VariableSetKind_VAR_SET_MULTI: // the characteristics of transactions
		return "SET", nil
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.reset()
		return "RESET", nil
	case pg.VariableSetKind_VAR_RESET, pg.VariableSetKind_VAR_SET_DEFAULT:
		if name == "role" || name == "session_authorization" {
			return "RESET", nil
		}
		return "RESET", s.set(name, s.initial[name], n.IsLocal)
	}
	var values []string
	for _, arg := range n.Args {
		constant := arg.GetAConst()
		if number := constant.GetIval(); number != nil {
			values = append(values, strconv.Itoa(int(number.Ival)))
		} else {
			values = append(values, constant.GetSval().GetSval()+constant.GetFval().GetFval())
		}
	}
	return "SET", s.set(name, strings.Join(values, ", "), n.IsLocal)
}

func (s *settings) set(name, value string, local bool) (err error) {
	_, isFixed := fixedSettings[name]
	_, isOpen := openSettings[name]
	switch lower := strings.ToLower(value); {
	case name == "role" || name == "session_authorization":
		return pgsql.Errorf(pgsql.Forbidden, "the token decides who you are; connect with another")
	case name == "client_encoding" && !slices.Contains([]string{"utf8", "utf-8", "unicode"}, lower),
		name == "datestyle" && !strings.Contains(lower, "iso"),
		name == "standard_conforming_strings" && lower != "on":
		return pgsql.Errorf(pgsql.NotSupported, "%s can only be %s here", name, fixedSettings[name])
	case isFixed:
		return nil
	case !isOpen:
		return unknownSetting(name)
	case len(value) > maxSettingBytes:
		return pgsql.Errorf(pgsql.OverLimit, "a setting can have %d bytes", maxSettingBytes)
	case name == "timezone":
		_, err = parseZone(value)
	case name == "statement_timeout":
		_, err = parseTimeout(value)
	}
	if err == nil {
		if s.now[name] = value; !local {
			s.lasting[name] = value
		}
	}
	return err
}

func unknownSetting(name string) error {
	return pgsql.Errorf(pgsql.UndefinedObject, "unrecognized configuration parameter %q; SHOW ALL lists this connection's", name)
}

func (s *settings) show(name string) (*pgsql.Prepared, error) {
	headers, rows := []string{name}, [][]any{}
	if value, ok := s.now[strings.ToLower(name)]; ok {
		rows = append(rows, []any{value})
	} else if name == "all" {
		headers = []string{"name", "setting", "description"}
		for _, name := range slices.Sorted(maps.Keys(s.now)) {
			rows = append(rows, []any{name, s.now[name], ""})
		}
	} else {
		return nil, unknownSetting(name)
	}
	prepared := &pgsql.Prepared{Run: func(context.Context, []any) pgsql.Rows {
		return func(yield func([]any, error) bool) {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}}
	for _, header := range headers {
		prepared.Columns = append(prepared.Columns, pgsql.Column{Name: header, Type: pgsql.Text})
	}
	return prepared, nil
}
