package jinja

// Builtins has the names of the filters, the tests and the methods, each with those of its optional parameters.
func Builtins() (filterNames, testNames, methodNames map[string][]string) {
	describe := func(tables ...builtins) map[string][]string {
		described := map[string][]string{}
		for _, all := range tables {
			for name, b := range all {
				described[name] = b.parameters[b.required:]
			}
		}
		return described
	}
	return describe(filters()), describe(tests()), describe(textMethods(), listMethods(), mappingMethods())
}
