package resourceproviders

func Core() Set {
	return Set{
		"Contoso.Garden": {},
		// "Contoso.Retired": {},
	}
}

func Extended() Set { return Core().Merge(Set{}) }

func All() Set {
	return Extended().Merge(Set{
		"contoso.pond": {},
	})
}

func Legacy() Set { return Set{} }
