package campaign

import (
	"context"
	"time"

	"harrow/internal/fuzz/harness"
)

// SpendAll works on each stored harness within an allowance of the given length.
func (c *Campaign) SpendAll(ctx context.Context, length time.Duration) error {
	c.allowance = allowance{length: length, began: time.Now()}
	a := c.newStint(untilWritten)
	return c.each(ctx, func(ctx context.Context, h harness.Harness) error {
		return a.spend(ctx, h, func() error {
			_, err := c.writeNew(ctx, h)
			return err
		})
	})
}
