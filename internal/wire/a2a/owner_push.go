package a2a

import (
	"cmp"
	"context"
	"encoding/hex"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// A hook is the URL that the gateway gives an agent in the place of a caller's
// webhook. These kinds of stored entry make a hook stop working once its push config
// is deleted. They grant nothing: a config belongs to the owner of its task.
const (
	kindConfig    = "push-config" // PeerID is a configKey, and Mark is the ID of the config's hook
	kindEndedHook = "ended-hook"  // PeerID is the hook's ID
)

func (oc *ownerCheck) configKey(config string) string {
	return oc.task.ID + "/" + hex.EncodeToString(digest(cmp.Or(config, oc.task.ID)))
}

// tie gives a new hook an ID, and records in it the task, tenant and config that it serves.
func (oc *ownerCheck) tie(h *hook, config jsondoc.Value) {
	if oc == nil {
		return
	}
	h.ID, h.Task, h.Tenant, h.Set = owner.NewID(), oc.task.ID, oc.tenant, oc.began.UnixMicro()
	h.Config = cmp.Or(oc.config, config.Get("id").Str())
	oc.hooks = append(oc.hooks, *h)
}

func (oc *ownerCheck) bindHook(ctx context.Context, h hook, config string) error {
	_, err := oc.Own(ctx, kindConfig, message.Owned{PeerID: oc.configKey(config), Mark: h.ID}, owner.Always())
	return err
}

// bindSentHooks stores the configs that came with a sent message. That has to wait
// until a reply names the task.
func (oc *ownerCheck) bindSentHooks(ctx context.Context) (err error) {
	for ; oc.task.ID != "" && len(oc.hooks) > 0 && err == nil; oc.hooks = oc.hooks[1:] {
		err = oc.bindHook(ctx, oc.hooks[0], oc.hooks[0].Config)
	}
	return err
}

// swapConfigs swaps the ids in the result of a push config method.
func (r *Relay) swapConfigs(ctx context.Context, c *call, result jsondoc.Value, out *owner.Swapped) error {
	oc := c.ownership
	if c.op == opDeletePush {
		return oc.endHook(ctx)
	}
	for _, config := range pushConfigs(c.op, result) {
		h, sealed := r.openHook(config.Get("url").Str())
		if sealed && h.Caller != c.caller.Name {
			return message.ErrNotOwned // the agent has used the task's id again
		}
		id := config.Get("id").Str()
		if id == oc.task.PeerID && id != h.Config {
			id = oc.task.ID
			out.Put(config.Get("id"), id)
		}
		if h.ID != "" {
			if err := oc.bindHook(ctx, h, id); err != nil {
				return err
			}
		}
	}
	return oc.swapMentions(ctx, result, out)
}

// endHook ends the hook of the config that the call has deleted.
func (oc *ownerCheck) endHook(ctx context.Context) error {
	config, err := oc.Recognize(ctx, kindConfig, oc.configKey(oc.config))
	if err == nil {
		_, err = oc.Own(ctx, kindEndedHook, message.Owned{PeerID: config.Mark}, owner.Always())
	}
	return owner.IfNotOwned(err, nil)
}

func (oc *ownerCheck) checkHook(ctx context.Context, h hook) error {
	_, err := oc.Recognize(ctx, kindEndedHook, h.ID)
	if err == nil {
		return jsonrpc.Errorf(codeTaskNotFound, "the config of this push notification URL was deleted")
	}
	return owner.IfNotOwned(err, nil)
}
