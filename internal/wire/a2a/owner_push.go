package a2a

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// A push config belongs to its task's owner. These entries only serve to end a
// hook with its config.
const (
	kindConfig    = "push-config" // by configKey; its Mark is its hook's ID
	kindEndedHook = "ended-hook"  // by the hook's ID
)

func (t *tenure) configKey(config string) string {
	return t.task.ID + "/" + hex.EncodeToString(digest(cmp.Or(config, t.task.ID)))
}

// tie notes in a new hook what it is for.
func (t *tenure) tie(h *hook, config jsondoc.Value) {
	if t == nil {
		return
	}
	h.ID, h.Task, h.Tenant, h.Set = owner.NewID(), t.task.ID, t.tenant, t.began.UnixMicro()
	h.Config = cmp.Or(t.config, config.Get("id").Str())
	t.hooks = append(t.hooks, *h)
}

func (t *tenure) bindHook(ctx context.Context, h hook, config string) error {
	_, err := t.Own(ctx, kindConfig, message.Owned{PeerID: t.configKey(config), Mark: h.ID}, owner.Always())
	return err
}

// bindSentHooks binds the hooks inside a send, once its task is known.
func (t *tenure) bindSentHooks(ctx context.Context) (err error) {
	for ; t.task.ID != "" && len(t.hooks) > 0 && err == nil; t.hooks = t.hooks[1:] {
		err = t.bindHook(ctx, t.hooks[0], t.hooks[0].Config)
	}
	return err
}

// swapConfigs swaps the ids in the result of a push config method.
func (r *Relay) swapConfigs(ctx context.Context, c *call, result jsondoc.Value, out *owner.Swapped) error {
	t := c.tenure
	if c.op == opDeletePush {
		return t.endHook(ctx)
	}
	for _, config := range pushConfigs(c.op, result) {
		h, sealed := r.openHook(config.Get("url").Str())
		if sealed && h.Caller != c.caller.Name {
			return message.ErrNotOwned // the agent has used the task's id again
		}
		id := config.Get("id").Str()
		if id == t.task.PeerID && id != h.Config {
			id = t.task.ID
			out.Put(config.Get("id"), id)
		}
		if h.ID != "" {
			if err := t.bindHook(ctx, h, id); err != nil {
				return err
			}
		}
	}
	return t.swapMentions(ctx, result, out)
}

// endHook ends the hook of the config that the call has deleted.
func (t *tenure) endHook(ctx context.Context) error {
	config, err := t.Recognize(ctx, kindConfig, t.configKey(t.config))
	if err == nil {
		_, err = t.Own(ctx, kindEndedHook, message.Owned{PeerID: config.Mark}, owner.Always())
	}
	return unlessUnowned(err)
}

func (t *tenure) checkHook(ctx context.Context, h hook) error {
	_, err := t.Recognize(ctx, kindEndedHook, h.ID)
	if err == nil {
		return jsonrpc.Errorf(codeTaskNotFound, "the config of this push notification URL was deleted")
	}
	return unlessUnowned(err)
}

func unlessUnowned(err error) error {
	if errors.Is(err, message.ErrNotOwned) {
		return nil
	}
	return err
}
