package loopback

import (
	"errors"
	"slices"
)

// Closers ends a gateway and what was started around it. Its zero value is ready.
type Closers struct{ all []func() error }

// AtClose adds something for Close to end.
func (c *Closers) AtClose(closer func() error) { c.all = append(c.all, closer) }

// Close ends everything, the latest first, whatever fails on the way.
func (c *Closers) Close() (err error) {
	for _, closer := range slices.Backward(c.all) {
		err = errors.Join(err, closer())
	}
	return err
}
