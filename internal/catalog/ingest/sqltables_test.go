package ingest

import (
	"strings"
	"testing"
)

func TestTablesOfAStatement(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT * FROM a.b x, c AS y JOIN "D e"."f" ON x.i = y.i, g WHERE k IN (SELECT k FROM h) ORDER BY 1, z`: `a.b c "D e"."f" g h`,
		`select extract(year from at), substring(s from 2), a is distinct from b, t.from from t`:                `t`,
		`select 'from x', $q$ from y $q$, E'\' from v' -- from z` + "\n" + `/* from w */ from t`:                `t`,
		`with orders as (select * from orders), b (n) as (select 1 from orders) select * from b, orders, c`:     `orders c`,
		`with orders as (select * from raw.orders) select * from orders`:                                        `raw.orders`,
		`with recursive r as (select 1 from seed union all select n from r) select * from r`:                    `seed`,
		`select * from (with x as (select 1) select * from x) s join x using (id)`:                              `x`,
		`select * from t cross join unnest(array[a, b]) with ordinality as u (v, n), lateral (select 1) l`:      `t`,
		`select * from (a join b on a.t = any(array[x, y])) left join only c on c.v = array[p, q]`:              `a b c`,
		`select * from (values (1), (2)) v, generate_series(1, 2), table(f(x)) for update of v`:                 ``,
		`insert into s.t (a, b) select a, b from u on conflict (a) do update set b = 1, c = 2`:                  `s.t< u`,
		`insert overwrite table t select * from u`:                                                              `t< u`,
		`create or replace view v as select * from t`:                                                           `v< t`,
		`create table if not exists h.s.t with (format = 'ORC', x = 1) as with q as (table u) select * from q`:  `h.s.t< u`,
		`create temp table t as select cast(a as timestamp with time zone), b from u`:                           `t?< u`,
		`merge into t using u on t.i = u.i when matched then update set a = 1, b = 2`:                           `t< u`,
		`update t set a = 1, b = 2 from u where t.i = u.i`:                                                      `t< u`,
		`delete from t using u where t.i = u.i`:                                                                 `t< u`,
		`copy (select * from t) to stdout; copy u to stdout; copy v from stdin`:                                 `t; u`,
		"select * from `my-project.Shop.Orders`":                                                                `"my-project"."Shop"."Orders"`,
		`select * from {{ ref('a') }} join s.{{ b }} {% if c %} join d {% endif %}`:                             `d`,
		`show tables from s; revoke all on t from bob; drop table t; explain select * from t`:                   ``,
		`select 'it\'s from ana', 'say \'hi\' from bo', "a \" from cy" from t`:                                  `t`,
		`select 'it\'s from ana' from t`:                                                                        `t`,
		`select """a " from ana""" from t`:                                                                      `t`,
		`select 'C:\' from t where a like 'x' escape '\'`:                                                       `t`,
		`with data as (select * from t), time (n) as (select 1) select * from data, time`:                       `t`,
		`with no as materialized (table t) select * from no`:                                                    `t`,
		`select * from a, unnest(x) with offset as n, b`:                                                        `a b`,
		`select * from unnest(x) with ordinality u (v, n), b`:                                                   `b`,
		`select n * 100. from t`:                                               `t`,
		`select t1.from, 1.5 from t1`:                                          `t1`,
		`select overwrite from t`:                                              `t`,
		`select * from a union all table b except table c`:                     `a b c`,
		`insert into temp.t select * from u; insert into temp select * from u`: `temp.t< u; temp< u`,
		`select * into temp table t from u; select * into temp.t from u`:       `t?< u; temp.t< u`,
		`insert overwrite into t select * from u`:                              `t< u`,
		`insert or replace into t select * from u`:                             `t< u`,
		`insert s.t (a) select a from u`:                                       `s.t< u`,
		`merge s.t a using u on a.i = u.i when not matched then insert row`:    `s.t< u`,
		`with q as (select * from u) insert overwrite t select * from q`:       `t< u`,
		`select insert(a, 1, 2, 'x'), merge from t`:                            `t`,
		`select * from my-project-12.shop.orders o join a - b`:                 `"my-project-12".shop.orders a`,
		`select * from t where a = 'cut sho`:                                   `t`,
	} {
		var found []string
		for _, s := range Statements(sql) {
			if s.IsTemporary {
				s.Writes += "?"
			}
			if s.Writes != "" {
				s.Writes += "< "
			}
			found = append(found, s.Writes+strings.Join(s.Reads, " "))
		}
		if got := strings.Join(found, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}
