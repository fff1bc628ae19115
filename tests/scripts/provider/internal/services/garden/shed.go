package garden

import (
	"github.com/hashicorp/go-azure-sdk/resource-manager/garden/2025-01-01/sheds"
)

func shed() *Resource {
	return &Resource{
		Create: build,
		Update: extend,
		Delete: demolish,
	}
}

func build(d *Data) error {
	group := d.Get("resource_group_name").(string)
	id := sheds.NewShedID(subscription, group, d.Get("name").(string))
	return client.CreateOrUpdateThenPoll(ctx, id)
}

func extend(d *Data) error {
	changed := false
	if d.HasChanges(
		"size",
		"tags",
	) {
		changed = true
	}
	if d.HasChange("note") {
		client.Get(ctx, id)
	}
	if changed {
		return client.Update(ctx, id)
	}
	return nil
}

func demolish(d *Data) error {
	if err := retry(func() error {
		return client.DeleteThenPoll(ctx, id)
	}); err != nil {
		return err
	}
	return nil
}

func paint() *Resource {
	return &Resource{
		Create: applyPaint,
		Update: applyPaint,
		Delete: stripPaint,
	}
}

func applyPaint(d *Data) error {
	id, _ := sheds.ParseShedID(d.Get("shed_id").(string))
	if d.IsNewResource() {
		return client.Paint(ctx, id)
	} else {
		return client.Repaint(ctx, id)
	}
}

func stripPaint(d *Data) error {
	// client.Delete(ctx, id) would remove the whole shed.
	if d.Get("strip").(bool) {
		return applyPaint(d)
	}
	return nil
}
