package garden

import (
	"github.com/hashicorp/go-azure-sdk/resource-manager/garden/2025-01-01/sheds"
)

type ShelfModel struct {
	Name   string `tfschema:"name"`
	ShedId string `tfschema:"shed_id"`
}

func (Shelf) ResourceType() string {
	return "azurerm_shed_shelf"
}

func (r Shelf) Create() error {
	shedId, _ := sheds.ParseShedID(model.ShedId)
	id := sheds.NewShelfID(shedId.SubscriptionId, shedId.ResourceGroupName, shedId.ShedName, model.Name)
	return client.ShelvesCreate(ctx, id)
}

func (r Shelf) Delete() error {
	return client.ShelvesDelete(ctx, id)
}
