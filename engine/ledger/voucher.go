package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

// Voucher says that a node's days, all together, are right for its inputs as a whole. Any change of the
// parts voids it.
type Voucher struct {
	Input string
	// Audited is when all days were last held against their definition. Partly is set if some have changed since.
	Audited time.Time
	Partly  bool
}

// Days returns all the days that the node has, in order.
func (s *State) Days() (days []calendar.Date) {
	for _, part := range s.Parts {
		days = append(days, part.Live()...)
	}
	slices.Sort(days)
	return days
}

// vouch saves the voucher of a node that has all its days. changed are those built or dropped since the earlier one.
func (u *update) vouch(earlier *Voucher, changed []calendar.Date) error {
	if u.Vouch == nil || !slices.Equal(u.State.Days(), slices.Sorted(maps.Keys(u.Days))) || len(u.Failed) > 0 {
		return nil
	}
	if u.Full {
		earlier = nil
	}
	slices.Sort(changed)
	voucher, err := u.Vouch(u.ctx, u.State, earlier, changed)
	if voucher == u.State.Voucher {
		return err
	}
	u.State.Voucher = voucher
	if saveErr := u.save(); err == nil {
		err = saveErr
	}
	return err
}
