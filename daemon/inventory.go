package daemon

import (
	"github.com/patchtrace/patchtrace/consumers"
	"github.com/patchtrace/patchtrace/internal/output/chat"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// openInventory gives the workers the packages in use, which take over c's watch
// list. It warns of the chat settings that cannot do what they are meant to.
func (d *Daemon) openInventory(c *Config, o *consumers.Options) (err error) {
	c.Tracer.Logger = d.log
	if o.Inventory, err = tracer.OpenInventory(&c.Tracer, c.SBOMs); err != nil {
		return err
	}
	if o.Inventory == nil && c.Chat.Unfixed {
		d.log.Warn("--chat-unfixed does nothing without --sbom, or a package URL in --watch")
	}
	if chat.MalformedSecret(c.Chat.Secret) {
		d.log.Warn("the chat secret starts with whsec_, but the rest is not base64, so Standard Webhooks' libraries will refuse it")
	}
	return nil
}
