package garden

func (r Registration) SupportedResources() map[string]*Resource {
	return map[string]*Resource{
		"azurerm_shed":       shed(),
		"azurerm_shed_paint": paint(),
	}
}

func (r Registration) Resources() []Typed {
	return []Typed{Shelf{}}
}
